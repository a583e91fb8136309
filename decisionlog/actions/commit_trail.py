"""Commit an accepted run's trail with its output and marks, and nothing else."""

import posixpath
from contextlib import closing
from itertools import groupby

from decisionlog.actions.track import files_to_share
from decisionlog.errors import InputError, SystemFault
from decisionlog.git import committing
from decisionlog.git.repo import Repo
from decisionlog.review.review import Review
from decisionlog.text import listing, plural
from decisionlog.trail.paths import ProjectPaths, slug

_MOST_SAID = 2000  # characters, from the end of what git or a hook said


class TrailCommit:
    """A front end asks `is_offered`, shows `describe`, and calls `commit` once the marks are signed."""

    def __init__(self, review: Review, trail: str) -> None:
        self._root = review.project.root
        self._trail = trail
        self._run = review.runs_of(trail)[-1] if review.runs_of(trail) else None
        self._is_in_git = review.project.repo is not None and not trail.startswith("/")
        self._other_branch = review.tree.branch
        self._branch = ""

    def is_offered(self) -> bool:
        """Whether there is something to commit here. Raises `InputError` if there is, and it must not be."""
        if not (self._is_in_git and self._run):
            return False
        with closing(Repo(self._root.path)) as repo:
            if _is_kept_out(self._root, repo, self._trail):
                return False
            if self._other_branch:
                raise InputError(
                    f"To commit its trail and marks, switch to {self._other_branch}, "
                    f"and run `declog track {slug(self._trail)}`."
                )
            self._branch = repo.branch
            # A finished run's branch is gone or merged, and the one that is checked out may be other work.
            is_on_own_branch = self._run.branch in ("", repo.branch) and self._run.branch_status == "open"
            return bool(repo.head and repo.branch and is_on_own_branch and self._uncommitted(repo))

    def describe(self) -> list[str]:
        with closing(Repo(self._root.path)) as repo:
            names = self._uncommitted(repo)
        lines = [f"{plural(len(names), 'file')} to commit on {self._branch}, and nothing else"]
        for folder, inside in groupby(names, key=posixpath.dirname):
            first, *others = inside
            lines.append(f"  {folder}/ ({len(others) + 1:,} files)" if others else f"  {first}")
        return lines

    def commit(self) -> str:
        """Returns a sentence on what was done."""
        try:
            with closing(Repo(self._root.path)) as repo:
                if repo.branch != self._branch:
                    raise InputError(f"The branch {self._branch} is no longer checked out.")
                committing.require_identity(repo)
                names = self._uncommitted(repo)
                if not names:
                    return "The trail and its marks are already committed."
                refusal = committing.commit_only(repo, names, f"Add the trail and the review of {slug(self._trail)}")
            if refusal:
                raise SystemFault(f"Git said: {refusal[-_MOST_SAID:].rstrip('.')}. Fix that.")
        except (InputError, SystemFault) as error:
            raise type(error)(
                f"The run is accepted, but nothing was committed. {error} "
                f"Then run `declog track {slug(self._trail)}`, and commit."
            ) from None
        return f"Committed {plural(len(names), 'file')} of {slug(self._trail)} on {self._branch}."

    def _uncommitted(self, repo: Repo) -> list[str]:
        names, secrets = files_to_share(self._root, self._root.path / self._trail)
        if secrets:
            raise InputError(f"Its trail cannot be committed: there seems to be a secret at {listing(secrets)}.")
        changed = [name for name in names if name in repo.dirty or name not in repo.tracked]
        return [name for name in changed if not _is_kept_out(self._root, repo, name)]


def _is_kept_out(root: ProjectPaths, repo: Repo, name: str) -> bool:
    """Whether a rule of the user's ignores the file. The rule that `init` writes only waits for `track`."""
    if name.startswith("/"):
        return True
    rule = committing.ignoring_rule(repo, name)
    return rule is not None and rule != (root.name(root.audit / ".gitignore"), "/*")
