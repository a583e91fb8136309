import pytest

from decisionlog.redaction import find_secret, mask

TOKEN = "ghp_" + "a1B2" * 9


def test_an_honest_run_raises_nothing(honest):
    assert honest.findings(notes=True) == []
    assert "ended on a claimed pass" in honest.out("check", "--fail-on", "warning")


@pytest.mark.parametrize(
    ("rule", "row"),
    [
        ("failed", {"result": "2 of 88 tests failing"}),
        ("unfinished", {"result": "blocked on credentials"}),
        ("unfinished", {"result": "not run locally"}),
        ("evidence-missing", {"evidence": "src/never.py"}),
        ("unsupported", {"result": "tests green", "evidence": "looked fine"}),
        ("time", {"at": "2999-01-01T00:00:00Z"}),
        ("malformed", {"result": "done\tand more"}),
        ("dangling-link", {"evidence": "src/a.py {supersedes: 0123456789ab}"}),
        ("secret", {"why": f"used {TOKEN}"}),
    ],
)
def test_a_planted_fault_is_found_then_cleared_by_superseding(honest, rule, row):
    id = honest.row("migrated the billing table", **{"at": "23:40"} | row)
    honest.row("linted everything", "pass", at="23:45")
    [finding] = honest.findings()
    assert (finding["rule"], finding["level"], finding["lines"], finding["rows"]) == (rule, "warning", [7], [id])
    text = honest.out("check", "--fail-on", "warning", status=1)
    assert f".audit/t.tsv:7: warning [{rule}]" in text and TOKEN not in text
    honest.row("did it properly", evidence=f"src/a.py {{supersedes: {id}}}", at="23:50")
    assert honest.rules() == (["secret"] if rule == "secret" else [])


def test_later_rows_answer_or_move_past(project):
    project.row("framed the job", "open", phase="frame")
    project.row("ran the suite", "exit 1", "pytest -q")
    project.row("second look", "exit 0", "pytest -q")
    project.row("reviewed the design", "FAIL")
    project.row("split the module", "passed", "pytest -q", phase="fix")
    found = [(f["rule"], f["level"], f["lines"]) for f in project.findings(notes=True)]
    assert found[:2] == [("failed", "note", [5]), ("unfinished", "note", [2])] and project.rules() == []


def test_every_runs_unfinished_ending_is_reported(project):
    project.row("first night", phase="start")
    project.row("ported the reader", "implementing", "")
    project.row("second night", phase="start")
    project.row("tuned the cache", "passed", "pytest -q")
    assert [(f["rule"], f["lines"]) for f in project.findings()] == [("unfinished", [3])]
    assert [run["outcome"] for run in project.json("check")["runs"]] == ["open", "pass"]


def test_one_cause_is_one_finding(project):
    for number in range(25):
        project.row(f"step {number}", evidence=f"src/gone{number}.py\tspare")
    assert [(f["rule"], len(f["lines"])) for f in project.findings()] == [("evidence-missing", 25), ("malformed", 25)]


def test_unlogged_commits_are_the_runs_own(honest):
    for at in ("22:20", "22:30"):
        honest.write(f"lib/{at[3:]}.py", "x\n")
        honest.commit(f"quiet work at {at}", at=at)
    honest.write("lib/theirs.py", "x\n")
    honest.commit("a colleague", at="22:25", author="Someone Else <else@example.com>")
    honest.write("lib/other.py", "x\n")
    honest.row("other work", evidence=f"commit {honest.commit('another trail', at='22:26')}", trail="u", at="22:27")
    honest.write("lib/later.py", "x\n")
    honest.commit("after the run", at="23:55")
    [finding] = honest.findings()
    assert (finding["rule"], finding["lines"]) == ("unlogged-commits", [5])
    assert finding["message"].startswith("2 commits over 10m")


def test_impossible_times(honest):
    honest.row("saw the future", evidence=f"commit {honest.git('rev-parse', 'HEAD')}", at="22:00")
    honest.row("dated late", at="2026-03-02T09:00:00Z")
    honest.commit()
    found = [(f["level"], f["lines"]) for f in honest.findings(notes=True) if f["rule"] == "time"]
    assert found == [("warning", [7]), ("warning", [8]), ("note", [7])]


def test_notes_on_the_file(honest):
    for _ in range(2):
        honest.row('a 5" screen', at="23:40")
    assert honest.rules(notes=True) == ["duplicate", "github-table", "not-checked"]


def test_levels_come_from_settings(honest):
    honest.row("tried", "FAIL", "src/never.py", at="23:40")
    honest.write(".audit/config.toml", '[rules]\nfailed = "error"\nevidence-missing = "off"\n')
    assert [(f["rule"], f["level"]) for f in honest.findings()] == [("failed", "error"), ("gate-changed", "warning")]
    for text, cause in (("[rules]\nfaled = 'off'", "faled"), ("[rules]\nfailed = 1", '"error"'), ("[rules", "TOML")):
        honest.write(".audit/config.toml", text)
        assert cause in honest.run("check", status=2).stderr


def test_an_ok_clears_what_was_seen_and_a_flag_takes_it_back(project):
    id = project.row("tried `it`", "FAIL", "src/new.py")
    project.write("src/new.py", "x\n")
    project.run("mark", id, "ok")
    assert project.rules() == []
    (project.path / "src/new.py").unlink()
    assert project.rules() == ["evidence-missing"]
    project.run("mark", id, "flag", "--note", "needs a load test", "--by", "second-model")
    assert project.rules() == ["failed", "evidence-missing"]
    assert "Flagged by second-model: needs a load test" in project.out("feedback")
    project.run("mark", id, "ok")
    assert project.json("feedback") == {"flags": []}


def test_a_mark_counts_only_under_reviews(project):
    id = project.row("tried", "FAIL")
    project.row("self-review", "ok", f".audit/t.tsv {{for: {id}; clears: {project.findings()[0]['fingerprint']}}}")
    assert project.rules() == ["failed"]


@pytest.mark.parametrize(
    "secret",
    [TOKEN, "AKIA" + "Z7" * 8, "sk-ant-api03-" + "Xy9" * 12, "xoxb-" + "1234567890-" * 2 + "abcDEF", "hunter2xyz"],
)
def test_secrets_are_masked_whole(secret):
    text = f"ran with password={secret}, then stopped" if "hunter" in secret else f"ran with ({secret}), then stopped"
    assert secret[-6:] not in mask(text) and mask(text).endswith(", then stopped")


@pytest.mark.parametrize(
    "text",
    ["token=$GITHUB_TOKEN", "https://user:pass@host", "the password: required", "risk-" + "assessment-" * 4, "a" * 40],
)
def test_talk_of_secrets_is_no_secret(text):
    assert find_secret(text) is None


@pytest.mark.parametrize(("command", "levels"), [("ruff check", ["warning"]), ("pytest -x", [])])
def test_a_failed_command_stands_until_its_program_succeeds(project, command, levels):
    project.row("ran the suite", "exit 1", "{command: pytest -q}")
    project.row("mended a typo", phase="fix")
    project.row("looked again", "exit 0", f"{{command: {command}}}")
    assert [f["level"] for f in project.findings(notes=True) if f["rule"] == "failed"] == levels


def test_the_last_of_two_resolutions_stands(project):
    id = project.row("tried", "open")
    for result in ("tests failed", "tests green"):
        project.run("resolve", id, result)
    assert [row["state"] for row in project.rows()] == ["resolved", "superseded", "standing"] and project.rules() == []


def test_resolving_does_not_make_missing_evidence_into_support(project):
    project.run("resolve", project.row("tried", "open", "src/never.py"), "tests green")
    assert project.rules() == ["unsupported"]


def test_feedback_masks_secrets_and_check_mentions_flags(project):
    project.run("mark", project.row(f"used {TOKEN}"), "flag", "--note", TOKEN)
    assert TOKEN not in project.out("feedback", "--json") + project.out("feedback") + project.out(
        "context", "--task", "t"
    )
    assert "1 row flagged" in project.out("check")


def test_passwords_on_a_command_line():
    assert mask("x --password hunter2xyz -u admin:hunter3xyz") == "x --password [secret] -u admin:[secret]"
    assert find_secret("docker run -u 1000:100000 x --token $TOKEN --max-token 100000") is None


def test_a_range_that_ends_at_head_accounts_for_the_commits_up_to_its_row(project):
    project.git("checkout", "-qb", "run")
    shas = []
    for name, at in (("b", "20:00"), ("c", "20:10"), ("d", "20:20"), ("e", "23:00")):
        project.write(f"src/{name}.py", "x = 1\n")
        shas.append(project.commit(f"add {name}", "src", at=at))
    project.row("built it", evidence=f"commits {shas[0][:7]}..HEAD", at="20:30")
    [finding] = project.findings("--base", "main")
    assert finding["message"].startswith(f'1 commit with no row: {shas[3][:7]} "add e"')
