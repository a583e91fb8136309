"""What `exec` records of the files, and how that compares with later content."""

import os

import pytest

from decisionlog.git.repo import open_repo
from decisionlog.run.content.compare import Contents
from decisionlog.trail.load import load_trailset
from decisionlog.trail.paths import find_root


def watch(project, line="true"):
    """Run a command under `exec`. Returns the fingerprint of what it ran on."""
    project.run("exec", "night", "verify", "ran it", "why", "--", "sh", "-c", line)
    return project.rows("night")[-1]["fields"]["content"]


def compare(how):
    root = find_root()
    with open_repo(root.path) as repo:
        return how(Contents(root, repo), load_trailset(root).work[0].rows)


def since(fork=None):
    """How the work tree differs from what the last command ran on."""
    return compare(lambda contents, rows: contents.since(rows[-1], None, fork))


def is_exactly_the_same(difference):
    return difference.same and difference.exact


def test_content_is_compared_and_not_commits(project):
    project.write("src/a.py", "one = 2\n")
    project.write("src/new.py", "new = 1\n")
    before = watch(project)
    project.commit("tested first", "src")
    assert is_exactly_the_same(since())
    project.git("commit", "-q", "--amend", "-m", "reworded")
    assert is_exactly_the_same(since())
    assert watch(project) == before


@pytest.mark.parametrize("name", ["src/a.py", "src/untracked.py", 'src/a "b"\ncafé.py'])
def test_an_edit_is_named(project, name):
    project.write(name, "one = 2\n")
    before = watch(project)
    project.write(name, "one = 3\n")
    assert since().paths == (name,)
    assert watch(project) != before
    assert compare(lambda contents, rows: contents.between(*rows)).paths == (name,)


def test_a_deletion_an_addition_and_a_new_mode_are_named(project):
    project.write("run.sh", "true\n")
    project.commit()
    watch(project)
    (project.path / "src/a.py").unlink()
    (project.path / "run.sh").chmod(0o755)
    project.write("src/b.py", "")
    assert since().paths == ("run.sh", "src/a.py", "src/b.py")


def test_an_edit_that_is_undone_is_no_difference(project):
    watch(project)
    project.write("src/a.py", "broken\n")
    project.commit("break", "src")
    project.git("revert", "--no-edit", "HEAD")
    assert is_exactly_the_same(since())


def test_untracked_code_is_listed_and_ignored_files_do_not_count(project):
    project.write(".gitignore", "local.py\n")
    project.commit()
    project.write("src/helper.py", "")
    project.write("local.py", "a = 1\n")
    watch(project)
    project.write("local.py", "a = 2\n")
    assert compare(lambda contents, rows: contents.untracked(rows[-1])) == ("src/helper.py",)
    assert is_exactly_the_same(since())


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("README.md", False),
        ("docs/guide.rst", False),
        ("docs/guide.adoc", False),
        (".audit/notes.py", False),
        ("requirements.txt", True),
        ("tests/golden/expected.log", True),
        ("data/prices.json", True),
    ],
)
def test_which_committed_files_count(project, name, counts):
    watch(project)
    project.write(name, "text\n")
    project.commit("add it", name)
    assert since().paths == ((name,) if counts else ())


def test_what_the_command_created_does_not_count_until_someone_edits_it(project):
    line = "echo 1 >generated.py; date >coverage.xml"
    first = watch(project, line)
    assert is_exactly_the_same(since())
    assert watch(project, line) == first
    assert compare(lambda contents, rows: contents.untracked(rows[-1])) == ()
    project.write("generated.py", "by hand\n")
    assert watch(project, line) != first


def test_code_that_the_command_rewrote_is_neither_tested_nor_untested(project):
    watch(project, "echo 'one = 1' >src/a.py")
    difference = since()
    assert (difference.paths, difference.unsure, difference.exact) == ((), ("src/a.py",), False)


def test_nothing_in_the_git_folder_is_written_but_the_journal(project):
    project.write("src/staged.py", "a = 1\n")
    project.git("add", "src/staged.py")
    project.write("src/staged.py", "a = 2\n")
    project.write("src/untracked.py", "b = 1\n")
    os.utime(project.path / "src/a.py", (1, 1))  # a plain `git status` would now refresh the index

    def git_files():
        files = (path for path in (project.path / ".git").rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files if not path.is_relative_to(project.path / ".git/declog")}

    before = git_files()
    watch(project)
    assert is_exactly_the_same(since())
    assert git_files() == before


def test_the_manifest_holds_no_contents_and_no_hash_of_an_env_file(project):
    project.write("src/new.py", "PHRASE = 'open sesame'\n")
    project.write(".env", "PIN=1234\n")
    watch(project)
    (manifest,) = project.path.glob(".audit/output/night/*.json")
    assert "sesame" not in manifest.read_text()
    assert project.git("hash-object", ".env")[:12] not in manifest.read_text()


def test_without_its_manifest_a_row_still_knows_its_own_content(project):
    project.write("src/a.py", "one = 2\n")
    watch(project)
    (manifest,) = project.path.glob(".audit/output/night/*.json")
    manifest.write_text(manifest.read_text().replace("src/a.py", "src/b.py"))
    assert is_exactly_the_same(since())
    project.write("src/a.py", "one = 3\n")
    assert since() is None


@pytest.fixture
def rebased(project):
    """A branch that was tested, and then rebased on a base that had changed two files."""
    project.write("src/both.py", "".join(f"line{n} = {n}\n" for n in range(20)))
    project.commit()
    project.git("checkout", "-qb", "run")
    project.replace("src/both.py", "line0 = 0", "line0 = 'ours'")
    project.commit("ours", "src")
    watch(project)
    project.git("checkout", "-q", "main")
    project.replace("src/both.py", "line19 = 19", "line19 = 'theirs'")
    project.write("src/theirs.py", "")
    project.commit("theirs", "src")
    project.git("rebase", "-q", "main", "run")
    return project


def test_what_a_rebase_brought_in_is_the_bases(rebased):
    difference = since(rebased.git("rev-parse", "main"))
    assert (difference.paths, difference.base_paths) == ((), ("src/both.py", "src/theirs.py"))
    assert not difference.same


def test_an_edit_after_a_rebase_is_the_runs_own(rebased):
    rebased.replace("src/both.py", "line10 = 10", "line10 = 'later'")
    rebased.commit("later", "src")
    difference = since(rebased.git("rev-parse", "main"))
    assert (difference.paths, difference.base_paths) == (("src/both.py",), ("src/theirs.py",))


def test_a_submodule_counts_with_its_uncommitted_edits(project, tmp_path):
    project.git("clone", "-q", ".", str(tmp_path / "library"))
    project.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(tmp_path / "library"), "library")
    project.commit()
    watch(project)
    assert is_exactly_the_same(since())
    project.write("library/src/a.py", "one = 2\n")
    assert since().paths == ("library",)
    watch(project)
    assert is_exactly_the_same(since())
    project.write("library/src/a.py", "one = 3\n")
    assert since().paths == ("library",)


def test_line_endings_that_git_converts_are_no_difference(project):
    project.git("config", "core.autocrlf", "true")
    project.write("src/a.py", "one = 1\r\nfour = 4\r\n")
    watch(project)
    project.commit("converted", "src")
    assert is_exactly_the_same(since())


def test_a_link_is_its_target_path_and_a_named_pipe_is_never_opened(project):
    (project.path / "link.py").symlink_to("src/a.py")
    os.mkfifo(project.path / "pipe.py")
    watch(project)
    project.commit("link", "link.py")
    assert is_exactly_the_same(since())
    (project.path / "link.py").unlink()
    (project.path / "link.py").symlink_to("elsewhere.py")
    assert since().paths == ("link.py",)


def test_a_repository_with_no_commits_has_content_too(folder):
    folder.git("init", "-q")
    folder.write("a.py", "a = 1\n")
    watch(folder)
    assert is_exactly_the_same(since())
    folder.write("a.py", "a = 2\n")
    assert since().paths == ("a.py",)


def test_outside_a_repository_the_command_runs_without_a_fingerprint(folder):
    folder.run("exec", "night", "verify", "ran it", "why", "--", "true")
    assert "content" not in folder.rows("night")[0]["fields"]
    assert since() is None
