import subprocess
import sys

import pytest
from playground import DECLOG, LOG_SH

import decisionlog
from decisionlog.trail.fields import KNOWN
from decisionlog.trail.outcome import OUTCOMES

WRITERS = {"shell": [LOG_SH], "declog": [*DECLOG, "log"]}
writers = pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)


def write(writer, evidence, *options):
    return subprocess.run([*writer, "t", "p", "d", "w", evidence, "it crashed", *options], capture_output=True)


@pytest.mark.parametrize(
    ("evidence", "options", "stored"),
    [
        ("a.py", ["--outcome", "pass"], "a.py {tags:; outcome: pass}"),
        ("", ["--outcome=pass", "--type", "shortcut"], "{type: shortcut; outcome: pass}"),
        ("a.py {tags: db}", ["--outcome", "pass"], "a.py {tags: db; outcome: pass}"),
        ("f({x: 1})  {y: 2}", ["--outcome", "pass"], "f({x: 1})  {y: 2} {tags:; outcome: pass}"),
        ("é {outcome: pass}", [], "é {tags:; outcome: pass}"),
        ("a.py {Outcome: PASS; tags: db}", [], "a.py {tags:; Outcome: PASS; tags: db}"),
    ],
)
def test_both_writers_store_the_outcome_alike(folder, evidence, options, stored):
    assert write([LOG_SH], evidence, *options).returncode == 0
    folder.run("log", "t", "p", "d", "w", evidence, "it crashed", *options)
    assert [line.split("\t")[4] for line in folder.read(".audit/t.tsv").splitlines()[1:]] == [stored, stored]
    assert [row["outcome"] for row in folder.rows()] == ["pass", "pass"]


def test_the_shell_knows_every_outcome_and_every_field_that_opens_a_block(folder):
    for name, outcome in zip(sorted(KNOWN), OUTCOMES * len(KNOWN), strict=False):
        write([LOG_SH], f"a.py {{{name}: x}}", "--outcome", outcome)
        row = decisionlog.read("t")[-1]
        assert (row.evidence, row.outcome, name in row.fields) == ("a.py", outcome, True)


@writers
@pytest.mark.parametrize("options", [["--outcome", "great"], ["--outcome", "pass|fail"], ["--outcome"]])
def test_a_bad_value_is_refused_and_the_row_handed_back(folder, writer, options):
    done = write(writer, "a.py", *options)
    assert done.returncode == 2 and b"--outcome" in done.stderr and b"it crashed" in done.stderr
    assert not (folder.path / ".audit").exists()


def test_the_shell_refuses_two_outcomes(folder):
    assert b"Give it once" in write([LOG_SH], "a.py {outcome: fail}", "--outcome", "pass").stderr


def test_python_states_an_outcome_only_by_name(folder):
    row = decisionlog.log("t", "p", "d", "w", "got {outcome: fail}", "tests green")
    assert (row.evidence, row.outcome) == ("got {outcome: fail}", "pass")
    assert decisionlog.resolve(row, "tests green", outcome="unverified").outcome == "unverified"
    with pytest.raises(decisionlog.DeclogError, match="not an outcome"):
        decisionlog.log("t", "p", "d", outcome="great")


def test_stored_braces_stay_text_and_a_bad_value_is_ignored(folder):
    folder.row("called the API", "tests green", "it answered {outcome: fail}")
    folder.row("tried it", "2 failed", "a.py {tags: x; outcome: great}")
    text, bad = folder.rows()
    assert (text["evidence"], text["fields"], text["outcome"]) == ("it answered {outcome: fail}", {}, "pass")
    assert bad["outcome"] == "fail"


def test_a_stated_outcome_is_checked_like_any_claim(project):
    id = project.out("log", "t", "p", "moved the cart", "w", "src/a.py", "all fine", "--outcome", "fail")
    assert project.rules() == ["failed"]
    project.run("resolve", id, "bad carts crash early", "--outcome", "pass")
    found = project.json("check")
    assert (found["verdict"]["state"], found["claims"][-1]["basis"]) == ("unconfirmed", "claimed")


def test_a_stated_outcome_never_overrides_what_was_watched(project):
    project.write("test_a.py", "def test_a():\n    assert False\n")
    project.commit()
    project.spawn("exec", "t", "verify", "ran the suite", "gate", "--", sys.executable, "-m", "pytest", "-q")
    project.run("resolve", "t:last", "fine", "--outcome", "pass")
    assert project.json("check")["verdict"]["state"] == "stop"

    project.replace(".audit/t.tsv", "{command:", "{tags:; outcome: pass; command:")
    assert project.rows()[0]["outcome"] == "fail"
