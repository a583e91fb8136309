"""Run the gate that the base sets and the checks that a brief gives, and log what happened."""

import os
import shlex
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from decisionlog.actions.check import open_project
from decisionlog.actions.exec import Executed, execute, keep_output
from decisionlog.actions.log import Written, stamped_fields, trail_path, write
from decisionlog.actions.suggest_gate import gate_setting, suggest_gate
from decisionlog.config import ProofSettings, parse_config, read_config
from decisionlog.errors import DeclogError, InputError, SystemFault
from decisionlog.git.repo import Repo
from decisionlog.process import Launch
from decisionlog.proof.base_tests import Attempt, run_base_tests
from decisionlog.proof.isolation import without_credentials
from decisionlog.proof.scratch_copy import ScratchCopy
from decisionlog.proof.trials import Progress, try_changes
from decisionlog.run.asks import Check
from decisionlog.run.project import Project
from decisionlog.run.proof import Proof, named, proof_sentence
from decisionlog.text import code, listing
from decisionlog.trail.exec_result import outcome_of, read_result
from decisionlog.trail.fields import Fields
from decisionlog.trail.kept_files import hash_fields, summary_in
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.times import now
from decisionlog.trail.trees import branches_with_trails
from decisionlog.trail.watched import CHECK_OF, PASS_ON_BASE, PROOF_OF, RAN_THE_GATE, BaseTests

_TIMES_THE_GATE = 4  # how long `verify` may take before it plants no more faults


class Gate(NamedTuple):
    """The commands that `verify` runs, and where they come from."""

    commands: tuple[str, ...]
    minutes: float
    source: str  # the base or the default branch, by name
    fork: str | None  # where this branch left it, if the clone has that commit
    base: str | None  # as it was named
    checks: Sequence[Check] = ()  # of the open runs' briefs


class Verification(NamedTuple):
    """What one run of the gate found, and the ids of the rows that it logged."""

    runs: list[tuple[str, Executed]]  # each after its command
    row_ids: list[str]
    proof: Proof | None = None
    base_tests: BaseTests | None = None
    checks: Sequence[tuple[Check, Executed]] = ()
    pass_on_base: Sequence[Check] = ()

    @property
    def failed_checks(self) -> list[Check]:
        return [check for check, run in self.checks if run.status or run.outcome == "fail"]

    @property
    def failed(self) -> bool:
        """Whether a command failed or did not finish. The proof, checks and base's tests have no say in this."""
        return any(run.status or run.outcome == "fail" for _, run in self.runs)


def find_gate(root: ProjectPaths, trail: str | None, base: str | None = None) -> Gate:
    """Runs nothing. Where there is no gate, the `InputError` says how to set one."""
    with closing(open_project(base=base, root=root)) as project:
        repo = project.repo
        if not (repo and repo.head):
            cause = project.no_git or "the repository has no commits"
            raise InputError(f"The gate is read from a commit, but {cause}. Commit `.audit/config.toml` first.")
        if not root.config.is_relative_to(root.path):
            raise InputError("The gate is read from a commit, but DECLOG_DIR is outside the repository. Unset it.")
        named = project.scope.base
        if base and named.tip is None:
            raise InputError(f"The base {base!r} is not in this shallow clone. Run `git fetch --unshallow`.")
        source = base or (named.default_branch and named.default_branch.name)
        if not source:
            raise InputError("There is no default branch here to read the gate from. Name one with --base.")
        if trail is not None:
            _refuse_run_of_another_branch(project, root.name(trail_path(root, trail)))
        config = project.gate
        if not config.commands:
            raise InputError(_how_to_set_a_gate(root, repo, source))
        return Gate(config.commands, config.minutes, source, named.fork, base, project.asks.checks())


def _refuse_run_of_another_branch(project: Project, trail: str) -> None:
    """The gate runs on the files on disk, which say nothing of that run."""
    path = project.root.path / trail
    branches = [run.branch for run in project.runs.all if run.trail == trail and run.is_elsewhere][-1:]
    if any(run.is_on_head for run in project.runs.all if run.trail == trail):
        return
    if not path.exists():
        branches = branches_with_trails(project.root, [path])
    if branches:
        raise run_of_another_branch(trail, branches[0])


def run_of_another_branch(trail: str, branch: str) -> InputError:
    switch = f"git switch {shlex.quote(branch)}"
    return InputError(
        f"The run in {trail} belongs to the branch {branch}, which is not checked out here. "
        f"Run {code(switch, 200)} and verify again, or name another trail."
    )


def run_gate(
    root: ProjectPaths,
    trail: str,
    gate: Gate,
    *,
    base_tests: bool = False,
    say: Callable[[str], None] = lambda message: None,
) -> Verification:
    """Run every command, even after one has failed. If all pass, try each change.

    Call this from the main thread: it handles signals.
    """
    if os.environ.get("GITHUB_EVENT_NAME") == "pull_request_target":
        raise InputError("Under pull_request_target the branch's code would get your secrets. Use `on: pull_request`.")
    runs = []
    attempts = []
    started = time.monotonic()
    deadline = started + gate.minutes * 60
    for command in gate.commands:
        say(f"Running {code(command)}.")
        cells = ["verify", RAN_THE_GATE + command[:200], f"it is the gate of {gate.source}"]
        seconds_left = deadline - time.monotonic()
        run = execute(root, trail, cells, Launch.of_gate(command, root.path, os.environ, seconds_left), {})
        runs.append((command, run))
        attempts.append(Attempt(command, run.status, run.summary))
        if run.was_stopped:
            if time.monotonic() > deadline:
                say(f"The gate did not finish in {gate.minutes:g} min. Raise `[gate] minutes` if it needs more.")
            break
    done = Verification(runs, [run.written.id for _, run in runs])
    if not done.failed:
        faults_until = started + _TIMES_THE_GATE * (time.monotonic() - started)
        done = _prove(root, trail, gate, done, faults_until, partial(_say_progress, say))
    if runs[-1][1].was_stopped:
        return done
    if gate.checks:
        done = _run_checks(root, trail, gate, done, say)
    if not base_tests or any(run.was_stopped for _, run in done.checks):
        return done
    if gate.fork is None:
        answer = BaseTests(gate.source, "not-checked", "this clone lacks the commit where the branch began")
        output = b""
    else:
        with closing(Repo(root.path)) as repo:
            answer, output = run_base_tests(repo, gate.fork, attempts, gate.minutes, say)
    cells = ["ran the base's tests in a copy", f"to see whether this code keeps to the tests of {gate.source}"]
    written = _log_from_copy(root, trail, gate, [*cells, answer.result], answer.fields, output)
    return done._replace(base_tests=answer, row_ids=[*done.row_ids, written.id])


def _run_checks(
    root: ProjectPaths, trail: str, gate: Gate, done: Verification, say: Callable[[str], None]
) -> Verification:
    """Together they get as long as the gate does."""
    with closing(open_project(base=gate.base, root=root)) as project:
        settings = project.gate.proof
        before = _commit_before(project)
    # On a CI service nobody has read them, and a branch may have brought them.
    environment = without_credentials(os.environ, settings) if os.environ.get("GITHUB_ACTIONS") else os.environ
    deadline = time.monotonic() + gate.minutes * 60
    checks = []
    for check in gate.checks:
        say(f"Checking ask {check.number}: {code(check.command)}.")
        cells = ["verify", f"ran the check of ask {check.number}", "the brief gives it"]
        launch = Launch.of_gate(check.command, root.path, environment, deadline - time.monotonic())
        run = execute(root, trail, cells, launch, {CHECK_OF: check.name})
        checks.append((check, run))
        done = done._replace(checks=checks, row_ids=[*done.row_ids, run.written.id])
        if run.was_stopped:
            if time.monotonic() > deadline:
                say(f"The checks did not finish in {gate.minutes:g} min. Raise `[gate] minutes` if they need more.")
            return done
    passed = {check: run for check, run in checks if run.outcome == "pass"}
    also = _passing_at(before, root, passed, settings) if passed and before else []
    if not also:
        return done
    result = f"the base gives the same for ask {listing([str(check.number) for check in also], 10)}"
    cells = ["verify", "ran the brief's checks on the base", "to see whether they tell the two apart", "", result]
    fields = stamped_fields(root, {PASS_ON_BASE: [passed[check].written.id for check in also], "outcome": "unknown"})
    written = write(trail_path(root, trail), cells, fields, now())
    return done._replace(pass_on_base=also, row_ids=[*done.row_ids, written.id])


def _commit_before(project: Project) -> str | None:
    """Where the branch began or, on the default branch, the run."""
    diff = next(reversed(project.runs.diffs), None)
    if diff is None:
        return None
    return diff.fork or (diff.repo.first_parent(diff.commits[0].sha) if diff.commits else diff.repo.head)


def _passing_at(commit: str, root: ProjectPaths, passed: dict[Check, Executed], settings: ProofSettings) -> list[Check]:
    """Those that pass in a copy of that commit too. Where no copy can be made, nothing is said."""
    found = []
    with (
        suppress(OSError, SystemFault, ValueError),
        closing(Repo(root.path)) as repo,
        ScratchCopy(repo, code_from=commit, tests_from=commit, for_trials=settings) as copy,
    ):
        for check, run in passed.items():
            # What the run mended may have been a hang.
            result = read_result(run.written.cells[-1])
            finished = copy.run(check.command, 3 * (result.seconds if result else 0) + 10)
            summary = summary_in(finished.output.kept())
            if outcome_of(finished.status, summary, check.command, stopped=finished.was_stopped) == "pass":
                found.append(check)
    return found


def _say_progress(say: Callable[[str], None], what: str, done: int, total: int) -> None:
    """A line for each tenth, which reads as well in a log as on a terminal."""
    if done == 0 or (total >= 20 and done % (total // 10) == 0):
        say(f"{what}: {done + 1} of {total}." if done else f"{what}{f' ({total})' if total > 1 else ''}.")


def _prove(
    root: ProjectPaths, trail: str, gate: Gate, done: Verification, faults_until: float, progress: Progress
) -> Verification:
    with closing(open_project(base=gate.base, root=root)) as project:
        diff = next(reversed(project.runs.diffs), None)
        if not (project.gate.proof.minutes and diff and diff.code_changes):
            return done
        proof = Proof(diff, try_changes(diff, project.gate, faults_until, progress, project.asks.citations()))
        cells = ["tried each change in a copy", "to see whether the tests would notice", proof_sentence([proof])]
    names = {change.key: named(change) for change in proof.changes}
    fields: Fields = {PROOF_OF: done.row_ids[-1], "outcome": "unknown"}
    written = _log_from_copy(root, trail, gate, cells, fields, proof.trials._replace(names=names).encode())
    return done._replace(proof=proof, row_ids=[*done.row_ids, written.id])


def _log_from_copy(
    root: ProjectPaths, trail: str, gate: Gate, cells: Sequence[str], facts: Fields, output: bytes
) -> Written:
    """`cells` are decision, why and result."""
    path = trail_path(root, trail)
    hashes = hash_fields(output)
    kept = keep_output(root.output / slug(path.name), output, hashes["sha256"])
    fields = {"command": "; ".join(gate.commands)[:4000], **hashes} | facts | stamped_fields(root, {})
    decision, why, result = cells
    return write(path, ["verify", decision, why, root.name(kept), result], fields, now())


def _how_to_set_a_gate(root: ProjectPaths, repo: Repo, source: str) -> str:
    name = root.name(root.config)
    missing = f"{source} has no gate, so nothing was run."
    with suppress(DeclogError):
        blob = repo.at(repo.head, name)
        if blob and parse_config(repo.read(blob, 2**20), name).commands:
            return f"{missing} The gate in {name} was added by this branch or run. Merge it into {source} first."
        if read_config(root.config).commands:
            return f"{missing} The gate in {name} is only on disk. Commit it on {source} first."
    example = gate_setting(suggest_gate(root.path) or ["make test"])
    return f"{missing} Add your test commands to {name} like this, and commit it on {source}:\n\n{example}"
