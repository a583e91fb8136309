"""The dialogs that act on a whole run: signing it off, and running its gate."""

from contextlib import nullcontext
from functools import partial
from itertools import groupby
from typing import Any

from decisionlog.actions.commit_trail import TrailCommit
from decisionlog.actions.sign_off import SigningOff
from decisionlog.actions.verify import Gate, find_gate, run_gate, run_of_another_branch
from decisionlog.errors import DeclogError
from decisionlog.ledger.marks import SignOffKind
from decisionlog.printable import clean
from decisionlog.review.review import Review
from decisionlog.run.proof import proof_sentence
from decisionlog.text import plural
from decisionlog.tui.messages import RecheckRequested
from decisionlog.tui.screens.base import SnapshotScreen
from decisionlog.tui.screens.dialogs import Confirm

_SIGN_OFF_CHOICES = {"y": "accept the run", "w": "accept it with a note", "r": "reject it, with a note"}
_COMMIT_CHOICES = {"y": "commit them, and quit"}


async def sign_off(screen: SnapshotScreen[Any], review: Review, trail: str) -> None:
    signing_off = SigningOff(review, trail)

    def record(kind: SignOffKind, note: str = "") -> None:
        if not screen.write(partial(signing_off.record, kind, note, screen.snapshot.user_name)):
            return
        said = f"The run is {kind}." + " You sign as you quit." * review.needs_signatures
        if kind == "accepted":
            _offer_commit(screen, TrailCommit(review, trail), said)
        else:
            screen.tell(said)

    async def chosen(key: str | None) -> None:
        if key == "y":
            record("accepted")
        elif key == "w":
            await screen.ask("Accept the run: your note", partial(record, "accepted"))
        elif key == "r":
            await screen.ask("Reject the run: why? The next run will read this", partial(record, "rejected"))

    await screen.app.push_screen(Confirm("Sign off?", signing_off.describe(), _SIGN_OFF_CHOICES), chosen)


def _offer_commit(screen: SnapshotScreen[Any], commit: TrailCommit, said: str) -> None:
    def chosen(key: str | None) -> None:
        if key:
            screen.app.exit(commit)
        else:
            screen.tell(said)

    try:
        if commit.is_offered():
            question = Confirm("Accepted. Commit the trail and the marks?", commit.describe(), _COMMIT_CHOICES)
            screen.app.push_screen(question, chosen)
        else:
            screen.tell(said)
    except (DeclogError, OSError) as error:
        screen.tell(f"{said} {error}")


async def verify(screen: SnapshotScreen[Any], review: Review, trail: str) -> None:
    """The commands that are shown are the ones that run."""
    if review.tree.branch:
        raise run_of_another_branch(trail, review.tree.branch)
    gate = find_gate(screen.root, str(screen.root.path / trail), review.base_name)

    def chosen(key: str | None) -> None:
        if key:
            screen.tell(_run(screen, gate, trail))
            screen.post_message(RecheckRequested())

    lines = [f"The gate of {gate.source}", *(f"  $ {command}" for command in gate.commands)]
    for origin, checks in groupby(gate.checks, key=lambda check: check.origin):
        lines.append(f"The brief's checks. {origin}".rstrip())
        lines += [f"  $ {line}" for check in checks for line in check.command.splitlines()]
    lines.append("It runs this branch's code on your machine, and logs how it ended.")
    if review.project.gate.proof.minutes:
        lines.append("If it passes, each change is then tried in a copy.")
    await screen.app.push_screen(Confirm("Verify?", lines, {"y": "run it"}), chosen)


def _run(screen: SnapshotScreen[Any], gate: Gate, trail: str) -> str:
    """Give the terminal to the gate, and return a sentence on how it ended."""
    app = screen.app
    target = str(screen.root.path / trail) if trail else "verify"
    with nullcontext() if app.is_headless else app.suspend():
        # An error that left this block would leave the screen suspended.
        try:
            done = run_gate(screen.root, target, gate, say=lambda message: print(clean(message), flush=True))
        except (DeclogError, OSError) as error:
            return str(error)
    results = "; ".join(run.written.cells[-1] for _, run in done.runs)
    count = proof_sentence([done.proof], with_names=False) if done.proof else ""
    if done.checks:
        count = f"{len(done.checks) - len(done.failed_checks)} of {plural(len(done.checks), 'check')} passed. {count}"
    return f"The gate {'failed' if done.failed else 'ran'}: {results}. {count}".rstrip()
