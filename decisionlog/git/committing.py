"""Make a branch, a worktree and commits, as the user's own git would: with their hooks, identity and signing."""

from collections.abc import Collection
from pathlib import Path

from decisionlog.errors import InputError
from decisionlog.git.launcher import Git
from decisionlog.process import Launch, run_to_end

_COMMIT_SECONDS = 30 * 60  # a hook may run the tests
_MOST_HOOK_BYTES = 16 * 1024 * 1024
_FROM_INPUT = ("--pathspec-from-file=-", "--pathspec-file-nul")


def require_identity(git: Git) -> None:
    if git.call("var", "GIT_AUTHOR_IDENT").status or git.call("var", "GIT_COMMITTER_IDENT").status:
        raise InputError(
            "Git does not know who you are, so the work could not be committed. "
            "Set `git config user.name NAME` and `git config user.email ADDRESS`."
        )


def own_git_folder(git: Git) -> Path:
    """Each worktree has its own."""
    return Path(git.run("rev-parse", "--absolute-git-dir").removesuffix("\n"))


def free_branch_name(git: Git, wanted: str) -> str:
    """This name or, if a branch has it, the name with a number."""
    if git.call("check-ref-format", "--branch", wanted).status:
        raise InputError(f"Git allows no branch named {wanted!r}. Name the trail otherwise, or make a branch first.")
    taken = git.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")
    name = wanted
    number = 1
    while name in taken:
        number += 1
        name = f"{wanted}-{number}"
    return name


def switch(git: Git, branch: str, *, create: bool = False) -> None:
    git.run("switch", "--quiet", "--create" if create else "--no-guess", branch)


def add_worktree(git: Git, folder: Path, new_branch: str) -> None:
    git.run("worktree", "add", "--quiet", "-b", new_branch, "--", str(folder))


def ignoring_rule(git: Git, path: str) -> tuple[str, str] | None:
    """The file and the pattern by which git ignores a path. None for a path that is tracked, or is not ignored."""
    answer = git.ask("check-ignore", "-z", "--stdin", "--verbose", lines=[f"./{path}\0"])
    if not answer:
        return None
    file, _, pattern, *_ = answer.split("\0")
    return None if pattern.startswith("!") else (file, pattern)


def commit(git: Git, paths: Collection[str], message: str) -> str:
    """Commit these files as they are on disk, and unstage all else. Returns what git said, if it refused."""
    staged = set(git.run("diff-index", "--cached", "--name-only", "-z", "HEAD", "--").split("\0")) - {""}
    if others := staged.difference(paths):
        git.run("--literal-pathspecs", "reset", "--quiet", "HEAD", *_FROM_INPUT, lines=_separated(others))
    git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", lines=_separated(paths))
    return _run_commit(git, message)


def commit_only(git: Git, paths: Collection[str], message: str) -> str:
    """As `commit`, but all else stays staged, and a refusal leaves the index as it was."""
    new = set(paths).difference(git.run("ls-files", "-z").split("\0"))
    git.run("update-index", "--add", "-z", "--stdin", lines=_separated(new))
    refusal = "interrupted"
    try:
        refusal = _run_commit(git, message, "--only", "--", *(f":(literal){path}" for path in paths))
    finally:
        if refusal:
            git.run("update-index", "--force-remove", "-z", "--stdin", lines=_separated(new))
    return refusal


def _run_commit(git: Git, message: str, *options: str) -> str:
    """A hook gets no input."""
    words = ["git", "commit", "--quiet", "--message", message, *options]
    launch = Launch(words, "git commit", git.root, input=b"", seconds=_COMMIT_SECONDS, answer_limit=_MOST_HOOK_BYTES)
    with run_to_end(launch) as finished:
        if finished.stop_signal:
            raise KeyboardInterrupt
    if not finished.status:
        return ""
    said = (finished.answer + finished.output.kept()).decode(errors="replace").strip()
    return said or finished.ending


def _separated(paths: Collection[str]) -> list[str]:
    return [f"{path}\0" for path in sorted(paths)]
