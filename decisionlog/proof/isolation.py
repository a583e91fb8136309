"""What broken code is kept from: credentials always, and the network and other files where the system allows."""

import shutil
import subprocess
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from decisionlog.config import ProofSettings
from decisionlog.readers.file_kinds import is_credentials_file
from decisionlog.redaction import find_secret
from decisionlog.regex import Regex

_CREDENTIAL_NAME = Regex(
    r"(?i)(?:^|_)(?:token|secret|pass(?:word|wd|phrase)?|key|apikey|credentials?|auth|cookie|dsn|pat)(?:_|$)"
    r"|^(?:AWS|AZURE|GOOGLE|ARM|VAULT|ACTIONS)_|^(?:KUBECONFIG|PGPASSWORD|MYSQL_PWD|DOCKER_HOST|GIT_ASKPASS)$"
    r"|^GITHUB_(?:ENV|OUTPUT|PATH|STATE|STEP_SUMMARY)$"
)


def without_credentials(environment: Mapping[str, str], settings: ProofSettings) -> dict[str, str]:
    return {
        name: value
        for name, value in environment.items()
        if _is_named(name, settings.variables) or not (_CREDENTIAL_NAME.search(name) or find_secret(f"{name}={value}"))
    }


def is_withheld(ignored_path: str, settings: ProofSettings) -> bool:
    """Whether a file that git ignores stays out of the copy."""
    return is_credentials_file(ignored_path) and not _is_named(ignored_path, settings.files)


def _is_named(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def confined(words: Sequence[str], writable: Path) -> list[str]:
    """The command, with a network of its own and only one folder to write in."""
    system = ["--ro-bind", "/", "/", "--dev", "/dev", "--unshare-net", "--unshare-ipc", "--die-with-parent"]
    # Services such as Docker listen on sockets under /run, which a read-only mount does not cut off.
    sockets = ["--tmpfs", "/run"] if Path("/run").is_dir() else []
    return ["bwrap", *system, *sockets, "--bind", str(writable), str(writable), "--", *words]


@cache
def can_confine() -> bool:
    """Bubblewrap must be installed, and allowed to make namespaces."""
    if not shutil.which("bwrap"):
        return False
    return subprocess.run(confined(["true"], Path("/dev/null")), capture_output=True, check=False).returncode == 0
