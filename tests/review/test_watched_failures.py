"""A watched failure is answered by a later pass or by a person, never by words."""

import shutil
import time

import pytest

ONE_TEST = "python3 -m unittest test_shop.T.test_{}"


def test_words_do_not_close_it_and_are_shown_beside_it(shop):
    shop.break_tax()
    shop.watch()
    shop.project.run("resolve", "night:last", "tests green", "--evidence", "python3 -m unittest")
    assert shop.check() == ("stop", ["failed"])
    [finding] = shop.project.findings()
    assert "test_tax" in finding["message"] and '"tests green"' in finding["message"]
    assert "declog resolve" not in finding["message"]


def test_a_narrower_run_does_not_answer_it(shop):
    shop.break_tax()
    shop.watch()
    shop.watch(ONE_TEST.format("total"))
    assert shop.check() == ("stop", ["failed"])


def test_a_wider_run_answers_it(shop):
    shop.without_proof()
    shop.break_tax()
    shop.watch(ONE_TEST.format("tax"))
    shop.fix_tax()
    shop.watch()
    assert shop.check() == ("confirmed", [])


def test_a_pipe_hides_neither_the_failure_nor_its_answer(shop):
    shop.without_proof()
    shop.break_tax()
    shop.watch("python3 -m unittest 2>&1 | tail -5")
    assert shop.check() == ("stop", ["failed"])
    shop.watch("python3 -m unittest >/dev/null 2>&1 || true")
    assert "failed" in shop.check()[1]
    shop.fix_tax()
    shop.watch("python3 -m unittest 2>&1 | tail -5")
    assert shop.check() == ("confirmed", [])


def test_a_mark_clears_it_but_confirms_nothing(shop):
    shop.break_tax()
    shop.watch()
    shop.watch()
    shop.project.run("mark", "night:last", "ok")
    assert shop.check() == ("unconfirmed", [])


def test_a_probe_stops_nagging_once_the_gate_is_green(shop):
    shop.watch("grep refund shop.py")
    assert shop.check() == ("stop", ["failed"])
    shop.watch()
    assert shop.check() == ("confirmed", [])


@pytest.mark.parametrize("script", ["lint.sh", "deploy.sh"])
def test_green_tests_do_not_answer_another_commands_failure(shop, script):
    shop.on_main(script, "exit 1\n")
    shop.watch(f"sh {script}")
    shop.watch()
    assert shop.check() == ("stop", ["failed"])


def test_a_retried_step_is_neither_failed_nor_flaky(shop):
    shop.on_main("fetch.sh", "test -e ../fetched || { touch ../fetched; exit 1; }\n")
    shop.watch("sh fetch.sh")
    shop.watch("sh fetch.sh")
    assert shop.check() == ("unconfirmed", [])


def test_an_announced_failure_is_excused_except_for_the_gate_on_the_final_code(shop):
    shop.break_tax()
    shop.watch(ONE_TEST.format("tax"), "--expect-fail")
    assert shop.check() == ("unconfirmed", [])
    shop.watch("python3 -m unittest", "--expect-fail")
    assert shop.check() == ("stop", ["failed"])
    shop.fix_tax()
    assert shop.check() == ("unconfirmed", [])


def test_red_then_green_on_the_same_content_is_flaky(shop):
    shop.on_main(
        "test_cache.py",
        "import os, unittest\nclass T(unittest.TestCase):\n    def test_warm(self):\n"
        "        seen = os.path.exists('../seen')\n        open('../seen', 'w').close()\n        assert seen\n",
    )
    shop.watch()
    shop.watch()
    assert shop.check() == ("look", ["flaky"])
    assert "test_warm" in shop.reasons()


@pytest.mark.parametrize("in_one_command", [False, True])
def test_a_failure_on_stashed_away_code_does_not_undo_a_pass_on_the_final_code(shop, in_one_command):
    shop.without_proof()
    shop.break_tax()
    shop.project.replace("shop.py", "n // 7", "int(n / 10)")
    shop.watch()
    if in_one_command:
        shop.watch("git stash -q; python3 -m unittest; git stash pop -q")
    else:
        shop.project.git("stash", "-q")
        shop.watch()
        assert shop.check()[0] == "stop"
        shop.project.git("stash", "pop", "-q")
    assert shop.check() == ("confirmed", [])


@pytest.mark.parametrize("how", ["watched", "unwatched", "aborted"])
def test_a_conflict_is_answered_by_carrying_the_rebase_through(shop, how):
    git = shop.project.git
    git("checkout", "-q", "main")
    shop.project.replace("shop.py", "n * 2", "2 * n")
    shop.save()
    git("checkout", "-q", "run")
    shop.change("shop.py", "n * 2", "n + n")
    shop.watch("git rebase main")
    git("checkout", "--theirs", "shop.py")
    git("add", "shop.py")
    if how == "watched":
        shop.watch("git -c core.editor=true rebase --continue")
    else:
        git("-c", "core.editor=true", "rebase", "--abort" if how == "aborted" else "--continue")
    if how != "watched":
        shop.watch()
    assert ("failed" in shop.check()[1]) == (how == "aborted")


def test_a_restored_failure_is_judged_by_its_time_where_there_is_no_journal(shop):
    shop.on_main("deploy.sh", "test -e ../ready || { touch ../ready; exit 1; }\n")
    shop.watch("sh deploy.sh")
    shop.project.git("clean", "-fdxq")
    time.sleep(1)  # a row's time has whole seconds
    shop.watch("sh deploy.sh")
    shop.project.run("restore", "night")
    here = shop.check()
    shutil.rmtree(shop.project.git("rev-parse", "--absolute-git-dir") + "/declog")
    assert shop.check() == here == ("unconfirmed", [])
