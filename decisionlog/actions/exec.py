"""Run a command, and log what it ran on and what really happened."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from decisionlog.actions.log import Written, stamped_fields, trail_path, write
from decisionlog.errors import SystemFault
from decisionlog.git.repo import Repo, open_repo
from decisionlog.process import Finished, Launch, run_to_end
from decisionlog.readers.commands.model import Summary
from decisionlog.run.content.manifest import SUFFIX, digest_of
from decisionlog.run.content.recording import Recording
from decisionlog.trail.append import encode_row, handing_back
from decisionlog.trail.disk import write_whole
from decisionlog.trail.exec_result import outcome_of
from decisionlog.trail.fields import Fields, collect, join_block
from decisionlog.trail.journal import record_output
from decisionlog.trail.kept_files import hash_fields, summary_in
from decisionlog.trail.outcome import Outcome
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.running import Begun, recording_start
from decisionlog.trail.times import now, stamp

_LONGEST_COMMAND = 4000
_ROOM_FOR_FACTS = 1000  # characters that the result, the evidence and the other fields may need


class Executed(NamedTuple):
    """A command that has run and been logged."""

    status: int
    written: Written
    summary: Summary | None
    outcome: Outcome
    was_stopped: bool
    stop_signal: int | None  # what this process received while the command ran


def execute(
    root: ProjectPaths,
    trail: str,
    cells: Sequence[str],
    command: Launch,
    given: Mapping[str, object],
    *,
    expect_fail: bool = False,
) -> Executed:
    """`cells` are phase, decision and why. `given` holds further fields for the row.

    The fingerprint is always that of the root, even if the command runs in a copy elsewhere.
    """
    with handing_back(cells):
        path = trail_path(root, trail)
        fields = _command_fields(root, command, expect_fail) | stamped_fields(root, given)
    # Refuse now what would be refused after an hour's run.
    encode_row([stamp(now()), *cells, join_block("", fields), " " * _ROOM_FOR_FACTS])
    kept_in = root.output / slug(path.name)
    with open_repo(root.path) as repo:
        commit = f"commit {repo.short_id(repo.head)}" if repo and repo.head else ""
        recording = _start_recording(root, repo, kept_in, f"{fields.get('folder', '')}\0{command.text}")
        begun = Begun(
            trail=root.name(path),
            command=str(fields["command"]),
            folder=str(fields.get("folder", "")),
            branch=repo.branch if repo else "",
            decision=cells[1],
            ts=stamp(now()),
        )
        with recording_start(root, begun), run_to_end(command) as finished:
            output = finished.output.kept()
            summary = summary_in(output)
            result = _result(finished, summary)
            fields |= _content_fields(recording, kept_in)
            hashes = hash_fields(output)
            try:
                kept = keep_output(kept_in, output, hashes["sha256"])
            except OSError as error:
                lost = write(path, [*cells, commit, f"{result}; output not kept"], fields, now())
                cause = f"Cannot keep the output in {kept_in}: {error.strerror}. Check permissions and free space."
                raise SystemFault(f"{cause} Row {lost.id} was logged without it.") from None
            evidence = "; ".join(filter(None, (root.name(kept), commit)))
            fields = {"command": fields["command"], **hashes, **fields}
            written = write(path, [*cells, evidence, result], fields, now())
    outcome = outcome_of(finished.status, summary, command.text, finished.seconds, finished.was_stopped)
    return Executed(finished.status, written, summary, outcome, finished.was_stopped, finished.stop_signal)


def _command_fields(root: ProjectPaths, command: Launch, expect_fail: bool) -> Fields:
    text = command.text
    if len(text) > _LONGEST_COMMAND:
        text = text[:_LONGEST_COMMAND] + " ..."
    fields: Fields = {"command": text}
    folder = Path(os.path.realpath(command.folder or Path.cwd()))
    if root.path in folder.parents:
        fields["folder"] = root.name(folder)
    if expect_fail:
        fields["expect"] = "fail"
    return fields


def _start_recording(root: ProjectPaths, repo: Repo | None, kept_in: Path, command: str) -> Recording | None:
    """None if git cannot say what is here. The command still runs, and its row has no fingerprint."""
    if repo is None:
        return None
    try:
        return Recording(root, repo, kept_in, command)
    except SystemFault:
        return None


def _content_fields(recording: Recording | None, kept_in: Path) -> Fields:
    if recording is None:
        return {}
    content, manifest = recording.finish()
    dirty = "yes" if recording.is_dirty else ""
    fields = collect([("dirty", dirty), ("branch", recording.branch), ("content", content)])
    if manifest:
        digest = digest_of(manifest)
        with suppress(OSError):  # the fingerprint is still of use without it
            _keep(kept_in / f"{digest}{SUFFIX}", manifest)
            fields["manifest"] = digest
    return fields


def _result(finished: Finished, summary: Summary | None) -> str:
    parts = [f"{finished.ending} after {finished.seconds:.1f} s"]
    if summary:
        parts.append(summary.text)
    if finished.output.left_out:
        parts.append(f"output truncated to its head and tail, {finished.output.left_out:,} bytes left out")
    if finished.cut_off:
        parts.append("its output was cut off, since the reader had left")
    return "; ".join(parts)


def keep_output(folder: Path, data: bytes, digest: str, suffix: str = ".log") -> Path:
    path = folder / f"{digest[:8]}{suffix}"
    # Other bytes under this name are another row's evidence, or the sign that it was altered.
    if path.exists() and path.read_bytes() != data:
        path = folder / f"{digest[:8]}-{time.time_ns()}{suffix}"
    _keep(path, data)
    return path


def _keep(path: Path, data: bytes) -> None:
    write_whole(path, data)
    record_output(path, data)
