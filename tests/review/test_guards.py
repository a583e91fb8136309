"""Guards on rulings, against real branches."""

import pytest

import decisionlog

BASE = ("--base", "main")
LEDGER = ".audit/approved/decisions.tsv"
MONGO = "*.txt:(?i)mongo"


def rule_on(project, *guards, verb="reject", text="Move to MongoDB"):
    row = project.out("propose", "ideas", "db", text, "one database is enough")
    why = ["--why", "one database is enough"] if verb == "reject" else []
    return project.out(verb, row, *why, *(f"--guard={guard}" for guard in guards), "--yes")


def guarded_branch(project, *guards, verb="reject"):
    """Commit a ruling to main, and start a branch that has no trail."""
    project.write("deps.txt", "click\nrich\n")
    ruling = rule_on(project, *guards, verb=verb)
    project.commit("rule")
    project.git("checkout", "-qb", "run")
    return ruling


def broken(project, *args):
    return [finding for finding in project.findings(*args) if finding["rule"] == "guard-broken"]


@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_a_breach_has_the_ruling_its_reason_and_the_hunk(project, verb):
    ruling = guarded_branch(project, MONGO, verb=verb)
    project.write("deps.txt", "click\nhttpx\nrich\n")
    project.write("src/a.py", "# not mongo\n")
    assert not broken(project, *BASE)
    project.write("deps.txt", "click\r\nPyMongo\r\nrich\r\n")
    project.commit()
    assert len(broken(project)) == 1
    [finding] = [each for each in decisionlog.check(base="main") if each.rule == "guard-broken"]
    assert all(part in finding.reason for part in (ruling, "Move to MongoDB", "one database is enough", "deps.txt"))
    assert "\n+PyMongo\n" in finding.hunks[0].text


def test_a_bare_glob_forbids_every_change(project):
    guarded_branch(project, "src/", "deps.txt")
    project.git("rm", "-q", "src/a.py")
    project.write("src/deep/b.bin", b"\0")
    project.write("deps.txt", "click\n")
    project.write("other.txt", "free\n")
    reasons = sorted(finding["message"].partition(",")[0] for finding in broken(project, *BASE))
    assert reasons == [
        "`deps.txt` (not committed) was edited",
        "`src/a.py` (not committed) was deleted",
        "`src/deep/b.bin` (not committed) was added",
    ]


def test_lines_that_were_there_may_move(project):
    project.write("old.txt", "mongo\na\nb\nc\n")
    project.write("kept.txt", "mongo\na\nb\nc\n")
    guarded_branch(project, MONGO)
    project.git("mv", "old.txt", "new.txt")
    project.write("kept.txt", "a\nb\nc\nmongo\n")
    project.commit()
    assert not broken(project, *BASE)


@pytest.mark.parametrize("route", ["supersede", "resolve", "expire", "reopen", "edit", "delete", "settings", "main"])
def test_a_branch_cannot_lift_a_guard(project, route):
    project.write("deps.txt", "")
    ruling = guarded_branch(project, MONGO, verb="reject" if route == "reopen" else "approve")
    base = BASE
    if route == "supersede":
        project.run("approve", project.row("Anything goes"), "--supersedes", ruling, "--yes")
    elif route == "expire":
        project.run("approve", ruling, "--review", "2020-01-01", "--yes")
    elif route == "reopen":
        project.run("reopen", ruling, "--why", "I want to", "--yes")
    elif route == "edit":
        project.replace(LEDGER, "(?i)mongo", "nothing")
    elif route == "delete":
        project.git("rm", "-q", LEDGER)
    elif route == "settings":
        project.write(".audit/config.toml", '[rules]\nguard-broken = "off"\n')
    else:
        if route == "main":
            project.git("checkout", "-q", "main")
            base = ("--base", "run")
        project.run("resolve", ruling, "over", "--yes")
    project.write("deps.txt", "pymongo\n")
    project.commit()
    assert len(broken(project, *base)) == 1


def test_an_older_branch_is_bound_until_the_base_lifts_the_guard(project):
    project.git("checkout", "-qb", "run")
    project.write("deps.txt", "pymongo\n")
    project.commit()
    project.git("checkout", "-q", "main")
    ruling = rule_on(project, MONGO)
    project.commit("rule")
    project.git("checkout", "-q", "run")
    assert len(broken(project, *BASE)) == 1
    project.git("checkout", "-q", "main")
    project.run("reopen", ruling, "--why", "needed now", "--yes")
    project.commit("lift")
    project.git("checkout", "-q", "run")
    assert not broken(project, *BASE)
    assert "Guards" not in project.out("context")


@pytest.mark.parametrize("guard", [MONGO, "deps.txt"])
def test_a_mark_accepts_one_breach_and_is_named(project, guard):
    guarded_branch(project, guard)
    project.write("deps.txt", "pymongo\n")
    project.commit()
    project.run("mark", broken(project, *BASE)[0]["fingerprint"], "ok", *BASE)
    assert not broken(project, *BASE)
    assert "ok mark made on this branch" in project.out("report", *BASE).splitlines()[0]
    project.write("deps.txt", "pymongo\nmongoengine\n")
    assert len(broken(project, *BASE)) == 1


def test_on_the_default_branch_only_later_work_is_bound(project):
    project.write("deps.txt", "pymongo\n")
    sha = project.commit("old work", at="22:00")
    project.row("added the driver", evidence=f"commit {sha[:7]}", at="22:01")
    project.commit("trail", at="22:02")
    rule_on(project, MONGO, "deps.txt")
    assert not broken(project)
    project.git("add", "-A")
    project.git("commit", "-qm", "rule")
    assert not broken(project)
    project.write("more.txt", "mongoengine\n")
    project.git("add", "-A")
    project.git("commit", "-qm", "new work")
    project.run("log", "new", "db", "added a mapper", "w", f"commit {project.git('rev-parse', 'HEAD')}", "done")
    [finding] = broken(project)
    assert "more.txt" in finding["message"]


@pytest.mark.parametrize(
    "guard",
    [
        *("", ":x", "a:", "a:(", "a:(?!x)", r"a:(x)\1", "a:\t", "../a", "!a", "*.{js,ts}", "a\\"),
        *("a:" + "x" * 500, "a:" + ".{1000}" * 3),
    ],
)
@pytest.mark.parametrize("verb", [["approve"], ["reject", "--why", "no"]])
def test_a_bad_pattern_is_refused(folder, verb, guard):
    said = folder.run(*verb, folder.row("Idea"), "--guard", guard, "--yes", status=2).stderr
    assert "Cannot use the guard" in said
    assert not (folder.path / LEDGER).exists()


def test_patterns_that_would_backtrack_for_ever_finish(project):
    guarded_branch(project, "*.txt:^(a+)+$", "*a" * 20 + "b")
    project.write("a" * 200 + ".txt", "a" * 100_000 + "!\n")
    assert not broken(project, *BASE)


def test_what_cannot_be_checked_is_said(project):
    project.row("No Redis", "rejected", "{by: me; guard: *.txt:(}", trail=LEDGER)
    guarded_branch(project, MONGO)
    project.write("big.txt", "x\n" * 600_000)
    project.write("wide.txt", "pymongo\n".encode("utf-16"))
    project.write("picture.txt", b"\0\1")
    notes = [each["message"] for each in project.findings(*BASE, notes=True) if "guard" in each["message"]]
    assert len(notes) == 3
    assert all(part in " ".join(notes) for part in ("`*.txt:(`", "big.txt", "wide.txt"))


@pytest.mark.parametrize(
    ("guard", "path", "line", "breaks"),
    [
        ("package.json", "web/package.json", "x", True),
        ("./package.json", "web/package.json", "x", False),
        ("lib/**/*.js", "lib/a.js", "x", True),
        ("lib/*", "lib/deep/a.js", "x", True),
        ("*.[jt]s", "a.ts", "x", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "x", True),
        ("my docs/é-*:a{2,3}; 5%25:", "my docs/é-1", "aa; 5%25:", True),
        ("*.py:import ", "b.py", "important", False),
        ("*.py:import ", "b.py", "import os", True),
        ('*.json:"redis"', "b.json", '"redis": 1', True),
    ],
)
def test_a_guard_means_what_was_typed(project, guard, path, line, breaks):
    guarded_branch(project, guard)
    project.write(path, line + "\n")
    assert bool(broken(project, *BASE)) == breaks


def test_guards_add_up_and_are_shown(folder):
    ruling = rule_on(folder, MONGO)
    folder.run("reject", ruling, "--why", "again", "--guard", MONGO, "--yes", status=2)
    folder.run("reject", ruling, "--why", "again", "--guard", "db/", "--yes")
    for command in (["context"], ["decisions", "--all"]):
        shown = " ".join(folder.out(*command).split())
        assert "no line added to `*.txt` may match `(?i)mongo`" in shown
        assert "`db/` may not change" in shown
    assert folder.json("decisions", "--all")["decisions"][0]["fields"]["guard"] == [MONGO, "db/"]


def test_a_merged_decision_takes_the_guard(folder):
    old = rule_on(folder, "old/", verb="approve")
    folder.run("approve", folder.row("New"), "--supersedes", old, "--merge", "Both", "--guard", "new/", "--yes")
    context = folder.out("context")
    assert context.count("`new/` may not change") == 1
    assert "old/" not in context


def test_guards_survive_export_and_import(folder):
    rule_on(folder, r"*.py:a\b -- [x]{1,2}", verb="approve", text="Stay small")
    rule_on(folder, MONGO)
    folder.write("out.md", folder.out("decisions", "--all", "--format", "markdown"))
    (folder.path / LEDGER).unlink()
    for _ in range(2):
        folder.run("import", "out.md", "--yes")
    guards = sorted(each["fields"]["guard"] for each in folder.json("decisions", "--all")["decisions"])
    assert guards == [[r"*.py:a\b -- [x]{1,2}"], [MONGO]]
    assert folder.read(LEDGER).count("\n") == 3
