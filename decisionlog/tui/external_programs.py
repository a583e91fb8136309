"""Hand things to other programs: the editor, the browser and the clipboard."""

import os
import shlex
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from decisionlog.errors import InputError, SystemFault
from decisionlog.run.evidence.preview import PICTURES
from decisionlog.run.evidence.resolver import Evidence
from decisionlog.trail.trees import Tree

# Each clipboard command, and the environment variable that must be set for it to work.
_CLIPBOARDS = {"pbcopy": "", "wl-copy": "WAYLAND_DISPLAY", "xclip -selection clipboard": "DISPLAY"}


def open_evidence(app: App[Any], tree: Tree, evidence: Evidence | None, line: int) -> None:
    """Open a link or a picture in the browser, and any other file in the editor."""
    if evidence and evidence.pointer.kind == "url":
        app.open_url(evidence.pointer.target)
        return
    if not (evidence and evidence.path):
        raise InputError("Only a file or a link opens outside. Tab goes through the row's pointers.")
    if tree.branch and not evidence.is_read_from_disk:
        raise InputError(f"That file is on the branch {tree.branch}, which is not checked out here. Enter scrolls it.")
    path = tree.root.path / (evidence.matches[0] if evidence.matches else evidence.path)
    if not (os.path.isfile(path) or os.path.isdir(path)):
        raise InputError(f"{evidence.path} is not a file on this disk now.")
    if path.suffix.lower() in PICTURES:
        app.open_url(path.as_uri())
        return
    failure = None
    command = editor_command(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi", path, line)
    with suppress(SuspendNotSupported), app.suspend():
        try:
            subprocess.run(command, check=False)
        except OSError as error:
            failure = error  # raising here would leave the screen suspended
    if failure:
        raise SystemFault(f"Cannot run {command[0]}: {failure.strerror}. Set $EDITOR.")


def editor_command(editor: str, path: Path, line: int) -> list[str]:
    try:
        program, *options = shlex.split(editor)
    except ValueError:
        raise InputError(f"Cannot read the editor command {editor!r}. Correct $EDITOR.") from None
    name = Path(program).name
    if name in ("code", "codium", "cursor"):
        return [program, *options, "--goto", f"{path}:{line}"]
    if name in ("subl", "zed", "hx"):
        return [program, *options, f"{path}:{line}"]
    return [program, *options, f"+{line}", str(path)]


def copy_by_program(text: str) -> None:
    """Copy through the desktop's own program, because some terminals ignore a request to set the clipboard."""
    for command, variable in _CLIPBOARDS.items():
        if shutil.which(command.split()[0]) and (not variable or os.environ.get(variable)):
            with suppress(OSError, subprocess.TimeoutExpired):
                quiet = subprocess.DEVNULL
                subprocess.run(command.split(), input=text.encode(), stdout=quiet, stderr=quiet, timeout=2)
            return
