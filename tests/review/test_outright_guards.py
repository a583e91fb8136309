"""`declog guard`, which needs no row to rule on."""

import pytest

from decisionlog.caller import AGENT_VARIABLES

LEDGER = ".audit/approved/decisions.tsv"
GUARD = ("guard", "*.txt:(?i)mongo|a_b\\s", "--why", "one database is enough")
WORDS = "no line added to `*.txt` may match `(?i)mongo|a_b\\s`"


def breaches(project):
    return [finding["message"] for finding in project.findings() if finding["rule"] == "guard-broken"]


def test_it_binds_until_it_is_resolved_and_can_be_set_again(project):
    id = project.out(*GUARD, "--yes")
    assert f"declog resolve {id} lifted" in project.run(*GUARD, "--yes", status=2).stderr
    project.commit()
    project.git("checkout", "-qb", "run")
    project.write("deps.txt", "pymongo\n")
    [message] = breaches(project)
    assert f"though {WORDS}. A person set this guard ({id})" in message and "one database is enough" in message
    project.git("checkout", "-q", "main")
    project.run("resolve", id, "lifted", "--yes")
    assert WORDS not in project.out("context")
    project.run(*GUARD, "--yes")
    assert WORDS in project.out("context")


def test_it_is_said_once_and_survives_export_and_import(project):
    project.run(*GUARD, "--yes")
    context = project.out("context")
    assert context.endswith(f"(declog)\n\n## Guards on the diff\n- {WORDS}, because: one database is enough")
    listed = project.out("decisions")
    assert listed.count("no line added") == 1 and "why: one database is enough" in listed
    assert "no line added" not in project.out("overdue", "--as-of", "2099-01-01")
    project.write("log.md", project.out("decisions", "--format", "markdown"))
    (project.path / LEDGER).unlink()
    project.run("import", "log.md", "--yes")
    assert project.out("context") == context


@pytest.mark.parametrize("pattern", ["", " ", "a:", "a:(?=b)", "../a"])
def test_a_bad_pattern_is_refused(project, pattern):
    assert "Cannot use the guard" in project.run("guard", pattern, "--why", "w", "--yes", status=2).stderr
    assert not (project.path / LEDGER).exists()


def test_only_a_person_sets_one(project, monkeypatch):
    assert "add --yes" in project.run(*GUARD, status=2).stderr
    monkeypatch.setenv(next(iter(AGENT_VARIABLES)), "1")
    assert project.run(*GUARD, "--yes", status=None).exit_code != 0
    assert not (project.path / LEDGER).exists()
