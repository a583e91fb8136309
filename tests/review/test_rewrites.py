"""An honest run stays clean, however its commits are rewritten and wherever it is checked."""

import pytest
from playground import Project, moment

MORNING = {"GIT_COMMITTER_DATE": moment("09:00"), "GIT_EDITOR": "true"}
NEW_COMMIT = MORNING | {"GIT_AUTHOR_DATE": moment("09:00")}
INVENTED = "commit 1234abc"


def step(project, at, name, text="x = 1\n"):
    project.write(f"src/{name}.py", text)
    return project.commit(f"Step {at}", "src", at=at)[:7]


def night(project):
    """Five commits, cited singly and as a range. One row cites a file that the last commit deletes."""
    project.git("switch", "-qc", "run")
    first = step(project, "01:00", "b")
    project.row("added the parser", evidence=f"src/b.py; commit {first}", at="01:01")
    step(project, "02:00", "draft")
    project.row("added a draft", evidence="src/draft.py:1", at="02:01")
    start = step(project, "03:00", "c")
    step(project, "03:10", "d")
    (project.path / "src/draft.py").unlink()
    end = step(project, "03:20", "e")
    project.row("added the cache", evidence=f"commits {start}..{end}", at="03:21")


def move_main(project):
    project.git("switch", "-q", "main")
    project.write("other.py", "y = 1\n")
    project.commit("Other work", "other.py", at="02:30")
    project.git("switch", "-q", "run")


def rebase(project):
    move_main(project)
    project.git("rebase", "-q", "main", env=MORNING)


def amend(project):
    project.git("commit", "-q", "--amend", "-m", "Reworded", env=MORNING)


def fixup(project):
    project.git("rebase", "-qi", "main", env=MORNING | {"GIT_SEQUENCE_EDITOR": "sed -i.old '2,$s/^pick/fixup/'"})


def reset(project):
    project.git("reset", "-q", "--soft", "main")
    project.git("commit", "-qm", "Add the parser and the cache", env=NEW_COMMIT)


def squash(project, *message):
    move_main(project)
    project.git("switch", "-qc", "squashed", "main")
    project.git("merge", "-q", "--squash", "run")
    project.git("commit", "-q", *message, env=NEW_COMMIT)
    project.git("branch", "-qM", "run")


def squash_on_github(project):
    squash(project, "-m", "Add the parser and the cache (#12)")


def prune(project):
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")


@pytest.mark.parametrize("tracked", [True, False])
@pytest.mark.parametrize("rewrite", [rebase, amend, fixup, reset, squash, squash_on_github])
def test_a_rewrite_raises_nothing(project, monkeypatch, rewrite, tracked):
    night(project)
    if tracked:
        project.commit("Add the trail", at="04:00")
    rewrite(project)
    assert project.findings() == project.findings("--base", "main") == []
    prune(project)
    assert project.findings() == project.findings("--base", "main") == []
    if tracked:
        clone = Project(project.path.with_name("clone"))
        project.git("clone", "-q", "--no-local", ".", str(clone.path))
        monkeypatch.chdir(clone.path)
        assert clone.findings("--base", "origin/main") == []
    else:
        project.git("branch", "-qM", "main")
        assert project.findings() == []


@pytest.mark.parametrize("pruned", [False, True])
def test_a_commit_and_a_range_lead_to_what_they_became(project, pruned):
    night(project)
    rebase(project)
    if pruned:
        prune(project)
    first, _, start, _, end = project.git("rev-list", "--reverse", "main..HEAD").split()
    page = project.out("report", "--repo-url", "https://github.com/o/r")
    assert f"/commit/{first}" in page and f"/compare/{start}" in page and end in page
    shown = project.out("show", "--row", project.rows()[0]["id"])
    assert ("probably" in shown) == pruned and first[:7] in shown


def test_commits_of_one_second_keep_their_order(project):
    project.git("switch", "-qc", "run")
    for name in "bcd":
        project.row(f"did {name}", evidence=f"commit {step(project, '01:00', name)}", at="01:00")
    rebase(project)
    prune(project)
    for row, sha in zip(project.rows(), project.git("rev-list", "--reverse", "main..HEAD").split(), strict=True):
        assert sha[:7] in project.out("show", "--row", row["id"])


@pytest.mark.parametrize("pruned", [False, True])
def test_a_rebase_hides_no_unlogged_commit_and_no_invented_path(project, pruned):
    night(project)
    step(project, "06:00", "quiet")
    project.row("read it", evidence="src/never.py", at="07:00")
    rebase(project)
    if pruned:
        prune(project)
    missing, unlogged = project.findings("--base", "main")
    assert "never.py" in missing["message"] and "1 commit with no row" in unlogged["message"]
    assert "Step 06:00" in unlogged["message"]


@pytest.mark.parametrize("handed_in", ["not at all", "alone", "with more work"])
def test_an_invented_id_is_missing(project, handed_in):
    project.git("switch", "-qc", "run")
    step(project, "01:00", "b")
    project.row("did it", evidence=f"src/b.py; {INVENTED}", at="01:01")
    if handed_in == "with more work":
        project.write("src/b.py", "x = 2\n")
    if handed_in != "not at all":
        project.commit(at="01:30")
    assert project.rules() == project.rules("--base", "main") == ["evidence-missing"]


def test_a_rebase_before_the_row_is_no_sign(project):
    night(project)
    rebase(project)
    prune(project)
    project.row("did more", evidence=INVENTED, at="09:30")
    [finding] = project.findings()
    assert "1234abc" in finding["message"]


@pytest.mark.parametrize(
    ("message", "committer", "rules"),
    [
        ("Add the parser (#12)", "runner@example.com", []),
        ("Add the parser", "noreply@github.com", []),
        ("Add the parser", "runner@example.com", ["evidence-missing"]),
    ],
)
def test_one_lost_commit_needs_a_sign_of_the_squash(project, message, committer, rules):
    project.write("src/b.py", "x = 1\n")
    project.row("did it", evidence=INVENTED, at="01:01")
    project.git("add", "-A")
    project.git("commit", "-qm", message, env=NEW_COMMIT | {"GIT_COMMITTER_EMAIL": committer})
    assert project.rules() == rules


def test_a_stub_is_judged_in_what_the_commit_became(project):
    project.git("switch", "-qc", "run")
    sha = step(project, "01:00", "b", "def refund(n):\n    return -n\n")
    project.row("implemented refund", evidence=f"src/b.py; commit {sha}", at="01:01")
    sha = step(project, "02:00", "b", "def refund(n):\n    raise NotImplementedError\n")
    project.row("put a stub in its place", evidence=f"src/b.py; commit {sha}", at="02:01")
    for rewrite in (rebase, prune, reset, prune):
        rewrite(project)
        assert "placeholder" not in project.rules("--base", "main")


@pytest.mark.parametrize("edited_later", [False, True])
def test_a_watched_pass_outlives_a_squash(shop, edited_later):
    shop.without_proof()
    shop.change("shop.py", "n * 2", "n + n")
    shop.watch()
    if edited_later:
        shop.change("shop.py", "n // 10", "n // 7")
    shop.project.git("reset", "-q", "--soft", "main")
    shop.save("Double by adding")
    prune(shop.project)
    expected = ("look", ["untested"]) if edited_later else ("confirmed", [])
    assert shop.check() == shop.check("--base", "main") == expected


@pytest.mark.parametrize("edited_later", [False, True])
def test_the_bases_edits_are_not_untested_once_the_run_is_squashed_onto_it(shop, edited_later):
    project = shop.project
    shop.change("shop.py", "n // 10", "int(n / 10)")
    shop.watch()
    if edited_later:
        shop.change("shop.py", "n / 10", "n / 7")
    project.git("switch", "-q", "main")
    project.write("shop.py", "import os\n" + project.read("shop.py"))
    project.commit("other", at="2026-01-05T00:00:00Z")
    project.git("merge", "-q", "--squash", "run")
    project.git("commit", "-qm", "Divide (#12)")
    project.git("branch", "-qD", "run")
    assert project.rules() == (["untested"] if edited_later else [])
    prune(project)
    # Without the version that was tested, a later edit cannot be told from the merge.
    assert shop.check() == ("unconfirmed", [])
