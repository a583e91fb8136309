"""What checking signatures adds."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from unittest import mock

from timing import DECLOG, GIT, Figure, build, in_turns

from decisionlog.actions.decide import LedgerService
from decisionlog.trail.load import load_trailset
from decisionlog.trail.paths import find_root

ROWS = 500


def approve_all(folder: Path) -> None:
    """One at a time, so that each row has a signature of its own."""
    root = find_root(folder)
    for row in load_trailset(root).rows:
        service = LedgerService(root, load_trailset(root), print)
        service.record(service.approval(row, {}), "Bench")


def measure(folder: Path) -> Iterator[Figure]:
    key = folder / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    for name, options in (("plain", []), ("signed", ["--signing"])):
        build(folder / name, ROWS)
        with chdir(folder / name), mock.patch.dict(os.environ, DECLOG_SIGNING_KEY=str(key)):
            for command in ([DECLOG, "init", *options], ["git", "add", "-A"], [*GIT, "commit", "-m", "Init"]):
                subprocess.run(command, check=True, capture_output=True)
            approve_all(folder / name)
    check = ["env", "DECLOG_SEMANTIC=0", DECLOG, "check"]
    signed, plain = in_turns((check, folder / "signed"), (check, folder / "plain"), 5)
    yield Figure(f"check with {ROWS} signed rulings / unsigned ({signed:.2f} / {plain:.2f} s)", signed / plain, None)
    yield Figure("the same, in seconds added", signed - plain, 1)
