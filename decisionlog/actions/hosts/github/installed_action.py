"""The action that belongs to this installation of declog, as a workflow names it."""

import json
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from decisionlog.actions.hosts.github.environment import GitHubEnvironment
from decisionlog.git.branches import default_branch
from decisionlog.git.repo import open_repo
from decisionlog.regex import Regex

_ARCHIVE = Regex(r"(?P<repo>.+)/archive/(?:refs/(?:heads|tags)/)?(?P<ref>[\w./-]+?)\.(?:zip|tar\.gz)")


def installed_action(environment: GitHubEnvironment) -> str:
    """OWNER/REPO@REF, or empty unless declog came from GitHub or from a clone of a repository there."""
    # Installers record where a package came from in this file (PEP 610).
    with suppress(PackageNotFoundError, ValueError, KeyError, TypeError):
        origin = json.loads(distribution("decisionlog").read_text("direct_url.json") or "")
        address, ref = _source(origin["url"], origin.get("vcs_info", {}).get("commit_id", ""))
        name = environment.name_of_remote(address)
        if name and ref:
            return f"{name}@{ref}"
    return ""


def _source(url: str, commit: str) -> tuple[str, str]:
    """A repository's address, and the commit, branch or tag that was installed."""
    if url.startswith("file:"):
        return _source_of_clone(Path(url2pathname(urlsplit(url).path)))
    if archive := _ARCHIVE.fullmatch(url):
        return archive["repo"], archive["ref"]
    return url, commit


def _source_of_clone(folder: Path) -> tuple[str, str]:
    """The commit is the newest of HEAD's that origin's default branch has, since GitHub may lack a later one."""
    with open_repo(folder) as repo:
        if not (repo and repo.head):
            return "", ""
        address = repo.config_value("remote.origin.url")
        default = default_branch(repo)
        pushed = repo.merge_base(repo.head, default.tips[-1]) if default else None
        return address, pushed or repo.head
