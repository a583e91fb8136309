"""`declog run`: give a command its task, commit and verify its work, and send it back for what is missing."""

import os
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, chdir, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from decisionlog.actions import second_opinion
from decisionlog.actions.answerable import for_the_agent
from decisionlog.actions.brief import RecordedBrief, record_brief, usable_brief
from decisionlog.actions.check import run_check
from decisionlog.actions.context import gather
from decisionlog.actions.exec import keep_output
from decisionlog.actions.log import stamped_fields, trail_path, write
from decisionlog.actions.night_tree import NightTree, locked_tree, worktree_at
from decisionlog.actions.opinion.command import ask, model_named_by
from decisionlog.actions.opinion.packet import build_packet
from decisionlog.actions.verify import find_gate, run_gate
from decisionlog.errors import DeclogError, InputError
from decisionlog.git.committing import require_identity
from decisionlog.git.repo import Repo
from decisionlog.process import Finished, Launch, handling_stop_requests, run_to_end
from decisionlog.readers.commands.model import INTERRUPTED
from decisionlog.readers.file_kinds import is_code, is_credentials_file
from decisionlog.redaction import mask, redacted_line
from decisionlog.render.agent_context import render
from decisionlog.render.night_prompt import night_prompt
from decisionlog.review.finding import Finding
from decisionlog.review.registry import RULES
from decisionlog.review.review import Review
from decisionlog.review.rules.proof import RUN_VERIFY
from decisionlog.run.diff import key_on_disk
from decisionlog.run.timeline import NO_TRANSCRIPT
from decisionlog.text import code, code_listing, listing, plural, quote
from decisionlog.trail.fields import Fields, collect
from decisionlog.trail.journal import file_or_copy
from decisionlog.trail.journalled import contents, journal_rows_since
from decisionlog.trail.kept_files import hash_fields
from decisionlog.trail.paths import find_root, slug
from decisionlog.trail.reader import read_trail
from decisionlog.trail.row import BEGAN_WITH, Row, brief_of, field, field_items, is_watched, output_of
from decisionlog.trail.running import Begun, abandoned, recording_start, scratch_folder
from decisionlog.trail.times import now, stamp
from decisionlog.trail.watched import ROUND, is_from_run, is_from_verify

PROMPT_VARIABLE = "DECLOG_PROMPT"
_BEGAN = "began round "
_MOST_NOTED = 50  # of the user's own files
_MOST_CITED = 500  # commits in one row


class Request(NamedTuple):
    """What `declog run` was asked to do."""

    trail: str
    command: Sequence[str]
    brief: bytes | None
    brief_file: Path | None
    rounds: int
    hours: float
    worktree: Path | None


class Missing(NamedTuple):
    """Something that another round could mend."""

    kind: tuple[str, str]  # its rule and file, which stay the same while it is not mended
    text: str


@contextmanager
def prepare_night(request: Request, skill: str, say: Callable[[str], None]) -> Iterator["Night"]:
    """Refuse what would waste the night, before anything is changed. The block runs in the night's locked tree."""
    root = find_root()
    program = _find_program(request.command[0])
    reviewer = second_opinion.command_from_environment()
    if reviewer:
        _find_program(reviewer[0])
    if request.brief is not None:
        usable_brief(request.brief)
    path = trail_path(root, request.trail)
    find_gate(root, None)
    with closing(Repo(root.path)) as repo:
        require_identity(repo)
    inputs = [Path(word) for word in (*request.command, request.brief_file or "") if os.path.isfile(word)]
    with ExitStack() as stack:
        if request.worktree:
            subfolder = Path.cwd().resolve().relative_to(root.path)
            root = worktree_at(root, path, request.worktree)
            stack.enter_context(chdir(root.path / subfolder if (root.path / subfolder).is_dir() else root.path))
            path = trail_path(root, request.trail)
            if not shutil.which(request.command[0]):  # a script that only the first tree has
                request = request._replace(command=[program, *request.command[1:]])
        tree = stack.enter_context(locked_tree(root, path))
        tree.refuse_uncommitted(inputs)
        tree.take_branch()
        find_gate(root, request.trail)  # it also refuses a trail whose run is on another branch
        say(f"Working on the branch {tree.branch}, in {root.path}.")
        if tree.users_files:
            say(f"Leaving your own {code_listing(sorted(tree.users_files))} out of the commits.")
        yield Night(request, tree, skill, say)


def _find_program(name: str) -> str:
    if found := shutil.which(name):
        return os.path.abspath(found)
    if os.path.exists(name):
        raise InputError(f"Cannot run {code(name)}. Make it executable, and give its path, such as `./agent.sh`.")
    raise InputError(f"Cannot find the command {code(name)}. Check its name, and your PATH.")


class Night:
    """The rounds of one call of `declog run`."""

    def __init__(self, request: Request, tree: NightTree, skill: str, say: Callable[[str], None]) -> None:
        self.tree = tree
        self.root = tree.root
        self._request = request
        self._skill = skill
        self._say = say
        self._deadline = time.monotonic() + request.hours * 3600
        self._command = redacted_line(shlex.join(request.command), 4000)
        self._name = shlex.quote(request.trail)
        self._round = 0
        self._brief = ""
        self._is_new_run = True

    def record_brief(self) -> RecordedBrief | None:
        brief = self._request.brief
        self._close_killed_round()
        return None if brief is None else record_brief(self.root, self._request.trail, brief)

    def work(self) -> str:
        """Run the rounds, and say why they ended. Call this from the main thread: it handles signals."""
        try:
            with handling_stop_requests(_interrupt):
                ending = self._run_rounds()
                self._get_second_opinion()
        except (KeyboardInterrupt, SystemExit):
            return "Stopped by a signal. The same command carries on from here."
        except DeclogError as error:
            return f"Stopped early. {error}"
        return ending

    @contextmanager
    def review(self, transcripts: Sequence[str] = ()) -> Iterator[Review]:
        names = [str(self.tree.trail)]
        with run_check(names, transcripts=transcripts, root=self.root, with_worktrees=False) as review:
            yield review

    def _run_rounds(self) -> str:
        missing = self._take_up_run()
        for rounds_done in range(self._request.rounds):
            told = missing
            content = self.tree.content()
            with self._logging_what_is_undone() as undone:
                finished, has_logged = self._run_round(told, undone)
                has_changed = self.tree.content() != content
                # With no brief and no work, a green gate would confirm a command that never got going.
                if self._round == 1 and not (self._brief or has_changed or has_logged or undone):
                    undone.append("The command changed nothing and logged nothing.")
                # An earlier call may have stopped before it verified. A command that only crashed left nothing to try.
                if has_changed or has_logged or not (rounds_done or finished.status):
                    self._verify()
            with self.review() as review:
                if review.verdict.state == "confirmed":
                    return f"Confirmed after round {self._round}."
                missing = self._missing(review)
            if time.monotonic() > self._deadline:
                return f"Stopped at --hours {self._request.hours:g}. The same command carries on from here."
            is_no_nearer = sorted(each.kind for each in missing) == sorted(each.kind for each in told)
            if not has_changed and (not has_logged or (told and is_no_nearer)):
                return f"Stopped, because round {self._round} changed nothing."
            if not missing:
                return f"Stopped after round {self._round}. What is left is for a person to settle."
        return f"Stopped at --rounds {self._request.rounds}. The same command carries on from here."

    def _take_up_run(self) -> list[Missing]:
        """Find the run's brief and last round. If it has had one, this gives what that round left missing."""
        if not self.tree.trail.exists():
            return []
        with self.review() as review:
            name = self.root.name(self.tree.trail)
            run = next((run for run in reversed(review.project.runs.all) if run.trail == name), None)
            if run is None or run.branch != self.tree.branch or review.status_of(run) not in ("open", "rejected"):
                return []
            self._is_new_run = False
            if run.brief_row:
                kept = file_or_copy(self.root.path / brief_of(run.brief_row))
                self._brief = contents(kept).decode("utf-8-sig", "replace")
            self._round = sum(is_from_run(row) and row.decision.startswith(_BEGAN) for row in run.rows)
            return self._missing(review) if self._round else []

    def _close_killed_round(self) -> None:
        last = next(filter(is_from_run, reversed(self._rows())), None)
        if last and last.time and last.decision.startswith(_BEGAN):
            journal_rows_since(self.root, last.time)
            fields: Fields = {ROUND: field(last, ROUND)}
            self._log(f"round {fields[ROUND]} was cut short", "declog was killed", "", "carrying on", fields)
        for path, begun in abandoned(self.root).items():
            if begun.decision.startswith(_BEGAN) and begun.trail == self.root.name(self.tree.trail):
                path.unlink(missing_ok=True)

    @contextmanager
    def _logging_what_is_undone(self) -> Iterator[list[str]]:
        """The row comes after the gate's, which would otherwise read as having moved past it."""
        undone: list[str] = []
        try:
            yield undone
        finally:
            if undone:
                self._log(
                    f"round {self._round} fell short", "it was checked", "", " ".join(undone), {"outcome": "open"}
                )

    def _run_round(self, told: Sequence[Missing], undone: list[str]) -> tuple[Finished, bool]:
        """How the command ended, and whether it logged a row. What no rule could see is added to `undone`."""
        self._round += 1
        self._say(f"Round {self._round}: running {code(self._command)}.")
        for each in told:
            self._say(f"  Sent back: {each.text}")
        context = render(gather(self.root, self._request.trail, None, now()))
        prompt = night_prompt(self._name, self._brief, [each.text for each in told], mask(context), self._skill)
        began = now().replace(microsecond=0)
        head = self._head()
        self.tree.claim_changes()
        why = "sent back: " + " ".join(each.text for each in told) if told else "it was given the task"
        # A `start` row of the command's own then joins this run, and does not open another.
        phase = "start" if self._is_new_run or self._round == 1 else "round"
        self._is_new_run = False
        decision = f"{_BEGAN}{self._round}"
        fields = self._users_files() if phase == "start" else {}
        self._log_with_file(decision, why, mask(prompt).encode(), "started", fields, phase)
        own_rows = {row.id for row in self._rows()}
        begun = Begun(self.root.name(self.tree.trail), self._command, "", self.tree.branch, decision, stamp(began))
        with recording_start(self.root, begun), run_to_end(self._launch(prompt)) as finished:
            journal_rows_since(self.root, began)
            logged = [row for row in self._rows() if row.id not in own_rows]
            self._log_ending(finished)
        if finished.status and not self._brief:  # with a brief, its asks show whether the work is done
            undone.append(f"The command {_ending(finished)}.")
        # The commits of a command that keeps a trail are its own to explain.
        self._commit(head if all(map(is_from_verify, logged)) else self._head(), undone)
        if finished.stop_signal:
            raise KeyboardInterrupt
        return finished, bool(logged)

    def _users_files(self) -> Fields:
        """As they are before the run, so that its own edits to them still count."""
        paths = sorted(self.tree.users_files, key=lambda path: (not is_code(path), path))
        return collect([(BEGAN_WITH, key_on_disk(self.root.path, path)) for path in paths[:_MOST_NOTED]])

    def _launch(self, prompt: str) -> Launch:
        file = scratch_folder(self.root) / "prompt.md"
        file.write_text(prompt, encoding="utf-8")
        environment = {**os.environ, PROMPT_VARIABLE: str(file), "PWD": os.getcwd()}
        if not shutil.which("declog"):
            environment["PATH"] = os.pathsep.join([*os.get_exec_path(), os.path.dirname(sys.executable)])
        seconds = self._deadline - time.monotonic()
        words = self._request.command
        return Launch(
            words, self._command, environment=environment, will_end=True, input=prompt.encode(), seconds=seconds
        )

    def _log_ending(self, finished: Finished) -> None:
        """The row also closes what earlier rounds left undone. If that still stands, it is logged again."""
        self._say(f"Round {self._round} {_ending(finished)}.")
        rows = list(filter(is_from_run, self._rows()))
        closed = {id for row in rows for id in field_items(row, "resolves")}
        fields = collect(("resolves", row.id) for row in rows if row.outcome == "open" and row.id not in closed)
        decision = f"ran {code(self._command)} for round {self._round}"
        self._log_with_file(decision, "its output is kept", finished.output.kept(), _ending(finished), fields)

    def _commit(self, explained: str, undone: list[str]) -> None:
        """Commit what is on disk, and cite the commits since `explained`."""
        with closing(Repo(self.root.path)) as repo:
            if repo.branch != self.tree.branch:
                raise InputError(
                    f"The command left the branch {self.tree.branch}, so nothing was committed. "
                    "Switch back to it, and run the same command again."
                )
        done = self.tree.commit(f"Work on {self.tree.trail.stem}, round {self._round}\n\nCommitted by `declog run`.")
        in_code = [code(path) for path in done.secrets if not is_credentials_file(path)]
        if in_code:
            undone.append(f"What looks like a secret keeps {listing(in_code, 20)} out of the commit.")
        if done.refusal:
            undone.append(f"Git or a hook refused the commit, saying {quote(mask(done.refusal)[-1000:], 1000)}.")
            self._say(undone[-1])
        if not (in_code or done.refusal):
            self.tree.release_changes()
        result = f"Committed {plural(len(done.paths), 'file')}." if done.paths else "Committed nothing more."
        if done.secrets:
            result += f" Left out {code_listing(done.secrets, 20)}, which may hold a secret."
        with closing(Repo(self.root.path)) as repo:
            commits = [f"commit {repo.short_id(sha)}" for sha in repo.ids_between(explained, repo.tip)[:_MOST_CITED]]
        if commits or done.secrets:
            self._say(result)
            self._log(f"kept the work of round {self._round}", "the round ended", "; ".join(commits), result, {})

    def _verify(self) -> None:
        gate = find_gate(self.root, self._request.trail)
        with self.tree.leaving_by_products():
            done = run_gate(self.root, self._request.trail, gate, say=self._say)
        if any(run.stop_signal for _, run in (*done.runs, *done.checks)):
            raise KeyboardInterrupt

    def _missing(self, review: Review) -> list[Missing]:
        missing = []
        for finding in filter(_can_be_mended, review.open):
            rows = [row for id in finding.rows for row in review.trailset.find(id)]
            if finding.rule == "unfinished" and rows and is_from_run(rows[-1]):
                text = f"{rows[-1].result} Mend the cause, and finish the work."
            else:
                text = for_the_agent(finding).text.replace("TRAIL", self._name)
                if rows and is_watched(rows[-1]):
                    text += f" Its output is in {output_of(rows[-1])}."
            missing.append(Missing((finding.rule, finding.path), mask(text)))
        return missing

    def _get_second_opinion(self) -> None:
        """Only a person clears a model's flag, so it is asked once, about the final code."""
        command = second_opinion.command_from_environment()
        if not command:
            return
        self._say("Asking for the second opinion.")
        try:
            with self.review([NO_TRANSCRIPT]) as review:
                material = second_opinion.material_of(review)
                packet = build_packet(material, second_opinion.LARGEST_PACKET)
                answer = ask(command, packet.text, second_opinion.SECONDS)
                second_opinion.take_answer(material, answer, model_named_by(command))
        except DeclogError as error:
            self._say(f"There is no second opinion. {error}")

    def _log_with_file(
        self, decision: str, why: str, data: bytes, result: str, fields: Fields, phase: str = "round"
    ) -> None:
        hashes = hash_fields(data)
        kept = keep_output(self.root.output / slug(self.tree.trail.name), data, hashes["sha256"])
        self._log(decision, why, self.root.name(kept), result, {"command": self._command, **hashes, **fields}, phase)

    def _log(self, decision: str, why: str, evidence: str, result: str, fields: Fields, phase: str = "round") -> None:
        own: Fields = {ROUND: str(self._round), "outcome": "unknown"}
        cells = [phase, decision, redacted_line(why), evidence, result]
        write(self.tree.trail, cells, own | fields | stamped_fields(self.root, {}), now())

    def _rows(self) -> list[Row]:
        path = self.tree.trail
        return read_trail(path, self.root.name(path)).rows if path.exists() else []

    def _head(self) -> str:
        with closing(Repo(self.root.path)) as repo:
            return repo.tip


def _can_be_mended(finding: Finding) -> bool:
    answered_by = RULES[finding.rule].answered_by
    # A change that was not tried is no fault of the work, and `verify` has just run.
    if not finding.awaits_answer or answered_by == "person" or finding.advice == RUN_VERIFY:
        return False
    return answered_by != "editor" or not finding.rows


def _ending(finished: Finished) -> str:
    """It does not begin with "exit", so a row with this result is not taken for a check that must pass."""
    ending = finished.ending.replace(f"{INTERRUPTED}: ", "")
    return f"ended with {ending} after {finished.seconds:.1f} s"


def _interrupt(number: int, frame: object) -> None:
    raise KeyboardInterrupt
