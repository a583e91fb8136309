"""Only the gate, passing on exactly the final code, confirms a run."""

import pytest

BASE = ("--base", "main")
GATE = '[gate]\ncommands = ["python3 -m unittest", "sh lint.sh"]\n'


@pytest.mark.parametrize("base", [(), BASE])
def test_a_watched_suite_confirms_until_the_code_changes(shop, base):
    shop.without_proof()
    shop.change("shop.py", "n * 2", "n + n")
    assert shop.check(*base) == ("unconfirmed", [])
    shop.watch()
    assert shop.check(*base) == ("confirmed", [])
    assert "unittest" in shop.reasons(*base) and "2 passed" in shop.reasons(*base)
    shop.project.write("NOTES.md", "notes\n")
    shop.project.run("log", "night", "docs", "notes", "asked", f"commit {shop.save()}", "done")
    assert shop.check(*base) == ("unconfirmed", [])
    assert "before `NOTES.md` changed" in shop.reasons(*base)
    shop.watch()
    assert shop.check(*base) == ("confirmed", [])
    shop.break_tax()
    assert shop.check(*base) == ("look", ["untested"])
    assert "`shop.py` changed after" in shop.reasons(*base)


def test_content_is_compared_and_not_commits(shop):
    shop.without_proof()
    shop.project.replace("shop.py", "n * 2", "n + n")
    shop.watch()
    assert shop.check(*BASE) == ("look", ["uncommitted"])
    assert shop.check() == ("confirmed", [])
    shop.project.run("log", "night", "build", "sum", "asked", f"commit {shop.save()}", "done")
    assert shop.check(*BASE) == ("confirmed", [])


def test_a_pass_that_had_an_untracked_file_is_untested(shop):
    shop.change("shop.py", "def total", "import rates\n\n\ndef total")
    shop.project.write("rates.py", "TAX = 10\n")
    shop.watch()
    assert "untested" in shop.check()[1]
    assert "`rates.py` on disk" in shop.reasons()


@pytest.mark.parametrize(
    "line", ["printf 'Ran 2 tests in 0.1s\\n\\nOK\\n'", "python3 -m unittest -k total", "python3 -m py_compile shop.py"]
)
def test_output_alone_or_a_narrow_run_confirms_nothing(shop, line):
    shop.watch(line)
    assert shop.check() == ("unconfirmed", [])


def test_every_gate_command_must_pass_and_the_branch_cannot_drop_one(shop):
    shop.on_main("lint.sh", "exit 0\n")
    shop.on_main(".audit/config.toml", GATE)
    shop.watch()
    assert shop.check() == ("unconfirmed", [])
    assert "`sh lint.sh` was never seen to run" in shop.reasons()
    shop.watch("sh lint.sh")
    assert shop.check() == ("confirmed", [])
    shop.change(".audit/config.toml", ', "sh lint.sh"', "")
    assert shop.check() == ("look", ["gate-changed"])


def test_a_branchs_own_mark_is_named_and_does_not_confirm(shop):
    shop.project.run("log", "night", "verify", "load test", "why", "", "passed")
    shop.watch()
    shop.project.run("mark", "night:2", "ok", "--by", "the agent")
    assert shop.check() == ("confirmed", [])
    assert shop.check(*BASE) == ("unconfirmed", [])
    assert '"the agent"' in shop.reasons(*BASE)


def test_a_flag_asks_for_a_look(shop):
    shop.watch()
    shop.project.run("mark", "night:last", "flag", "--note", "try it on a clean database")
    assert shop.check() == ("look", [])
    assert "clean database" in shop.reasons()


def test_a_job_that_verified_counts_only_its_own_rows(shop, monkeypatch):
    shop.watch()
    monkeypatch.setenv("DECLOG_VERIFIED_ROWS", "")
    assert shop.check() == ("unconfirmed", [])
    monkeypatch.setenv("DECLOG_VERIFIED_ROWS", shop.project.rows()[-1]["id"])
    assert shop.check() == ("confirmed", [])


def test_a_rebase_makes_it_unconfirmed_and_raises_nothing(shop):
    shop.change("shop.py", "n * 2", "n + n")
    shop.watch()
    shop.project.git("checkout", "-q", "main")
    shop.project.write("other.py", "x = 1\n")
    shop.project.commit("other", at="2026-01-05T00:00:00Z")
    shop.project.git("checkout", "-q", "run")
    shop.project.git("rebase", "-q", "main")
    state, rules = shop.check(*BASE)
    assert state != "confirmed" and "untested" not in rules
    assert "base's newer changes" in shop.reasons(*BASE)


@pytest.mark.parametrize("tracked", [True, False])
def test_a_merged_trail_gains_nothing_as_the_code_moves_on(shop, tracked):
    shop.change("shop.py", "n * 2", "n + n")
    shop.watch()
    if tracked:
        shop.project.run("track", "night")
        shop.save("trail")
    shop.project.git("checkout", "-q", "main")
    shop.project.git("merge", "-q", "run")
    shop.project.replace("test_shop.py", "    def test_tax", "    @unittest.skip('later')\n    def test_tax")
    shop.save("someone else's work")
    assert shop.check() == ("unconfirmed", [])
    shop.project.git("checkout", "-qb", "next")
    shop.project.replace("shop.py", "n // 10", "n // 7")
    shop.save("more")
    assert "untested" not in shop.check()[1]


def test_a_run_on_the_default_branch_answers_for_its_own_commits(shop):
    shop.project.git("checkout", "-q", "main")
    shop.watch()
    shop.change("test_shop.py", "    def test_tax", "    @unittest.skip('later')\n    def test_tax")
    assert shop.check() == ("look", ["tests-weakened", "untested"])


def test_each_run_has_its_own_verdict_and_the_check_has_the_worst(shop):
    shop.watch()
    shop.project.run("log", "other", "verify", "load test", "why", "shop.py", "3 failed")
    found = shop.project.json("check")
    assert [run["verdict"]["state"] for run in found["runs"]] == ["confirmed", "look"]
    assert found["verdict"]["state"] == "look"


def test_the_commit_that_a_command_ran_on_is_still_unlogged(shop):
    shop.project.replace("shop.py", "n * 2", "n + n")
    shop.save("Raise it again")
    shop.watch()
    assert shop.check(*BASE) == ("look", ["unlogged-commits"])
