"""Set a repository up for declog."""

import hashlib
import json
import re
import uuid
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import tomlkit

from decisionlog.actions.identity import current_user
from decisionlog.actions.suggest_gate import gate_setting, suggest_gate
from decisionlog.config import parse_config, read_config
from decisionlog.errors import DeclogError
from decisionlog.git.repo import open_repo
from decisionlog.ledger.signing.signers import id_file
from decisionlog.ledger.signing.ssh import users_key
from decisionlog.trail.disk import write_whole
from decisionlog.trail.paths import ProjectPaths

UNNAMED_ACTION = "OWNER/declog@main"
_WORKFLOW = ".github/workflows/declog.yml"
# The last line of a file that `init` can upgrade, by the file's name. It holds a hash of the text above it.
_STAMPS = {
    "log.sh": "# `declog init` upgrades this file unless it is edited. Stamp: {}\n",
    "declog.js": "// `declog init` upgrades this file unless it is edited. Stamp: {}\n",
    "SKILL.md": "<!-- `declog init` upgrades this file unless it is edited. Stamp: {} -->\n",
}
_IGNORE = """\
# All else here stays on this machine. `declog track` stages one trail with its output and reviews.
/*
!/.gitignore
!/.gitattributes
!/config.toml
!/allowed_signers
!/log.sh
!/approved/
"""
_ATTRIBUTES = """\
*.tsv text eol=lf
log.sh text eol=lf
# Kept output is hashed, so git must not touch its line ends.
output/** -text
approved/*.tsv merge=union
reviews/*.tsv merge=union
"""
_CONFIG = """\
# Every setting is optional.

[gate]
# The commands that show that the code passes. `declog verify` runs them, once this is on the default branch.
# commands = @GATE@

[proof]
# Once the gate passes, `declog verify` takes each change back in a copy, to see whether a test notices.
# The time for that. With 0 nothing is tried, and no change needs proof.
# minutes = 10
# How many trials run at once. Keep 1 if tests share a database or a port.
# jobs = 1
# Trials run broken code, so they get no credentials. Name the variables and ignored files that tests need.
# variables = ["TEST_DATABASE_PASSWORD"]
# files = [".env.test"]
# Plant faults even where bubblewrap cannot confine them.
# unconfined_faults = false

[rules]
# A rule's level is "error", "warning", "note" or "off".
# unsupported = "note"

[context]
# How many of a task's rows `declog context --task` prints.
# last = 5
"""


def packaged_text(package: str, name: str) -> str:
    """The text of a file that ships inside decisionlog."""
    return files(f"decisionlog.{package}").joinpath(name).read_text("utf-8")


def starter_files(root: ProjectPaths, action: str | None) -> dict[Path, str]:
    """The text of each file to create. Given a GitHub action's name, this includes a workflow that uses it."""
    config = _CONFIG.replace("@GATE@", json.dumps(suggest_gate(root.path) or ["make test"]))
    texts = {".gitignore": _IGNORE, ".gitattributes": _ATTRIBUTES, "config.toml": config}
    found = {root.audit / name: text for name, text in texts.items()}
    found[root.audit / "log.sh"] = stamped("log.sh", packaged_text("actions", "log.sh"))
    if action:
        workflow = packaged_text("actions", "workflow.yml").replace("@ACTION@", action)
        found[root.path / _WORKFLOW] = workflow
    return found


def stamped(name: str, text: str) -> str:
    """The text with a last line that shows, later, whether the file was edited."""
    digest = hashlib.sha256(text.encode()).hexdigest()
    return text + _STAMPS[name].format(digest[:16])


def is_outdated(path: Path, text: str) -> bool:
    """Whether this is a kind of file that is stamped, and its text is not this version's."""
    return path.name in _STAMPS and path.is_file() and path.read_text("utf-8", "replace") != text


def upgrade(path: Path, text: str) -> bool:
    """Replace an outdated file, if its stamp shows that nobody has edited it. Say whether it was replaced."""
    if not is_outdated(path, text):
        return False
    present = path.read_text("utf-8", "replace")
    above_stamp = "".join(present.splitlines(keepends=True)[:-1])
    if stamped(path.name, above_stamp) != present:
        return False
    # A new file, because a script that is running goes on reading the old one.
    write_whole(path.resolve(), text.encode())
    return True


def set_up_signing(root: ProjectPaths) -> bool:
    """Give the repository an id and list the user's key as a signer. Say whether the key was new."""
    key = users_key(root.path).public
    _add_lines(root.audit / ".gitignore", ["!/allowed_signers", "!/repository_id"])
    create_if_absent(id_file(root), f"{uuid.uuid4().hex}\n")
    create_if_absent(root.allowed_signers, "")
    if key.encode() in root.allowed_signers.read_bytes():
        return False
    name = re.sub(r'[\s,"#*?!]+', "-", current_user(root))
    return _add_lines(root.allowed_signers, [f'{name} namespaces="declog" {key}'])


def _add_lines(path: Path, lines: Sequence[str]) -> bool:
    """Append those that the file lacks."""
    text = path.read_bytes()
    present = [line.split() for line in text.splitlines()]
    missing = [line for line in lines if line.encode().split() not in present]
    if not missing:
        return False
    separator = "\n" if text and not text.endswith(b"\n") else ""
    with path.open("a", encoding="utf-8", newline="\n") as file:
        file.write(separator + "".join(f"{line}\n" for line in missing))
    return True


def needs_action(root: ProjectPaths) -> bool:
    """Whether there is no workflow yet, or one that does not say where declog is."""
    path = root.path / _WORKFLOW
    return not path.is_file() or UNNAMED_ACTION.encode() in path.read_bytes()


def name_action(root: ProjectPaths, path: Path, action: str) -> bool:
    """If this is the workflow and it lacks the action's name, fill that in. Say whether it was changed."""
    if path != root.path / _WORKFLOW or not path.is_file() or not needs_action(root):
        return False
    path.write_bytes(path.read_bytes().replace(UNNAMED_ACTION.encode(), action.encode()))
    return True


def create_if_absent(path: Path, text: str) -> bool:
    """Write the file unless it exists, and say whether it was written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError), path.open("x", encoding="utf-8", newline="\n") as file:
        file.write(text)
        if text.startswith("#!"):
            path.chmod(0o755)
        return True
    return False


def has_transcript_setting(root: ProjectPaths) -> bool:
    """Whether the user has chosen either way. Settings that cannot be read are not asked about."""
    try:
        return "auto" in _settings(root, "").get("transcripts", {})
    except DeclogError:
        return True


def with_transcript_setting(root: ProjectPaths, starter: str, *, auto: bool) -> str | None:
    """The settings' text with `[transcripts] auto` set, or None if it already is. `starter` stands in for no file."""
    document = _settings(root, starter)
    if document.get("transcripts", {}).get("auto") == auto:
        return None
    document.setdefault("transcripts", tomlkit.table())["auto"] = auto
    return tomlkit.dumps(document)


def _settings(root: ProjectPaths, starter: str) -> tomlkit.TOMLDocument:
    data = root.config.read_bytes() if root.config.exists() else starter.encode()
    parse_config(data, str(root.config))  # says what is wrong with them
    return tomlkit.parse(data.decode("utf-8-sig", "replace"))


def gate_advice(root: ProjectPaths) -> str:
    """A gate to consider. Empty if the settings have one, or the project shows no sign of tests."""
    with suppress(DeclogError):
        if read_config(root.config).commands:
            return ""
    commands = suggest_gate(root.path)
    if not commands:
        return ""
    advice = f"No gate is set. If this runs your tests, put it in {root.name(root.config)} on the default branch:"
    return f"{advice}\n\n{gate_setting(commands)}"


def ledger_is_ignored(root: ProjectPaths) -> bool:
    name = root.name(root.ledger_path)
    with open_repo(root.path) as repo:
        return bool(repo and not name.startswith("/") and repo.ignored([name]))
