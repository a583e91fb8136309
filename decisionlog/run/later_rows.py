"""Whether later rows come back to an earlier one, going by their commands and words."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import takewhile

from decisionlog.readers.english.outcomes import is_progress
from decisionlog.readers.english.words import stem
from decisionlog.run.admissions.reversals import is_clerical
from decisionlog.run.evidence.resolver import pointers_of
from decisionlog.trail.row import Row, field
from decisionlog.trail.trailset import TrailSet

_COMMON_WORDS = frozenset(
    "the and for with from that this into after before against its was were not all ran run rerun reran added "  # noqa: SIM905
    "add made use used new test tests check checked again then now one".split()
)
_VERDICT_WORDS = r"(?i)\b(?:fail|error|pass|exit|still|broke|verif|open|pending)\w*|\d+"
_TRYING = r"(?i)(re)?(tried|try|trying|attempt\w*)\b"
_TEST_OR_LOG = r"(?i)test|spec|\.(log|out|txt)$"

_PLANNING = (
    r"(?i)start|frame|framing|plan|design|architect|scope|ground|goal|kickoff|intake|setup|explor|research|hypothes"
)
_UNDER_WAY = (
    r"(?i)(?!pending|waiting|awaiting|missing)\w+ing\b|(\w+ )?ready |started|planned|wip\b|in[ -]progress|.* prepared"
    r"|.*, (looking|investigating|fixing|checking|debugging)( next| now)?$"
)
# An open row that says one of these is more than a plan.
_LEFT_STANDING = (
    r"(?i)block|defer|postpone|remain|flagged|\brisk|unresolved|outstanding|gave up|cause unknown"
    r"|\bopen (\w+ )?(issue|ticket|gap|bug)"
)
_REPAIR = r"(?i)(re)?(fix|repair|correct|retr[yi]|rer[au]n|revert|patch|remediat|rework|roll(ed)? ?back|switch)"
_DEBUGGING = r"(?i)debug|diagnos|investigat|triage|bisect"
_CHECKING = r"(?i)(re-?)?(verif|check|test|confirm|validat|exercis|ran\b|run\b)"
_AWAITS_CHECK = r"(?i)^(pending|awaiting|needs) (\w+ )?(verification|validation|testing)$"
_CHECKING_AGAIN = r"(?i)\bre-?(r[au]n|test|check|evaluat|review|verif|measur)"
# A failure that was recorded on purpose, so that later work has something to turn green.
_STARTING_POINT = (
    r"(?i)(^|; |\b(took|recorded|captured) (a |the )?)baseline\b|(^|; )repro(duc\w+)?\b|\btdd\b"
    r"|\b(red|tests?)[ -]first\b|\bfailing test\b|\bbefore (the |any )?(implement|fix|chang)"
)
# Phases that name a stage of any work. Others, such as "billing", name what the work is on.
_STAGE = (
    r"(?i)$|impl|verif|valid|review|audit|final|refactor|integrat|develop"
    r"|(build|code|dev|work|test|check|run|exec|ci|qa|gate|lint|wrap|ship|deploy|release|doc|clean|feat|step|phase"
    r"|task|unit|e2e)(s|ing|up|ure|ute)?(?![a-z])"
)
_NO_PROGRESS = (
    r"(?i)\b(not|nothing|same|unchanged|worse|still|later|no (change|luck|difference|effect|better|help|improvement))\b"
    r"|^no\b"
)
_HELD_UP = r"(?i)blocked|waiting|awaiting"
_ROW_TIME = r"(?i)\b(time ?)?stamps?\b"
_LOOK_AHEAD = 30  # how many later rows are compared word by word; a repeated command is found at any distance
NEARBY = 5  # how many rows may lie between two steps of one piece of work


def commands_of(row: Row) -> set[str]:
    return {pointer.text for pointer in pointers_of(row) if pointer.kind == "command"}


def checks_of(row: Row) -> set[str]:
    """The tests and logs that a row cites."""
    return {pointer.text for pointer in pointers_of(row) if pointer.kind == "path" and _is_test_or_log(pointer.text)}


def _is_test_or_log(path: str) -> bool:
    return bool(re.search(_TEST_OR_LOG, path))


def is_a_try(row: Row) -> bool:
    return bool(re.match(_TRYING, row.decision))


@lru_cache(maxsize=4096)
def stems(text: str) -> frozenset[str]:
    """The start of each word that says something, so that "migrate" matches "migrated"."""
    words = re.findall(r"\w{3,}|\d+", text[:1000].lower())
    return frozenset(stem(word)[:6] for word in words if word not in _COMMON_WORDS)


@lru_cache(maxsize=4096)
def topic_of_result(result: str) -> frozenset[str]:
    """What a result speaks of, without its verdict and its counts."""
    return stems(re.sub(_VERDICT_WORDS, " ", result[:1000]))


def all_stems(row: Row) -> frozenset[str]:
    return stems(row.decision) | stems(row.why) | topic_of_result(row.result)


def same_subject(row: Row, later: Row) -> bool:
    own_words = stems(row.decision)
    later_words = stems(later.decision)
    shared = len(own_words & later_words)
    # "Migrated the users table" says nothing of the orders table: one must cover the other.
    covers = shared >= 2 and shared >= 0.75 * min(len(own_words), len(later_words))
    return covers and not any(word.isdigit() for word in own_words - later_words)


def are_siblings(row: Row, later: Row) -> bool:
    """Whether the rows do the same to two things, as "tested Safari" and "tested Chrome" do."""
    if is_a_try(row):
        return False
    own_verb = row.decision.lower().partition(" ")[0]
    later_verb = later.decision.lower().partition(" ")[0]
    own_words = stems(row.decision)
    later_words = stems(later.decision)
    return own_verb == later_verb and bool(own_words - later_words) and bool(later_words - own_words)


class LaterRows:
    """One trail's rows, asked about the row at an index."""

    def __init__(self, trailset: TrailSet, rows: Sequence[Row]) -> None:
        self._trailset = trailset
        self._rows = rows

    def answer(self, index: int) -> bool:
        """Whether a later row passes, or backs out, the very thing that this row is about."""
        row = self._rows[index]
        commands = commands_of(row)
        if commands and self._all_succeed_after(index, commands):
            return True
        if field(row, "command"):
            return False  # what a command showed is answered only by the same command
        return any(same_subject(row, later) for later in self._successes_after(index))

    def move_past(self, index: int, *, is_loop: bool = False) -> bool:
        """Whether the trail plainly moved on, though no row answers this one. `is_loop` if it ends several tries."""
        row = self._rows[index]
        if not all(map(_only_mends_the_record, self._trailset.later(row, maybe=True))):
            return True
        if row.outcome == "fail":
            if _is_starting_point(row) and self._successes_after(index):
                return True
            if any(_finds_it_gone(row, later) for later in self._following(index, 2)):
                return True
            # A failed command stays failed until the same program, at least, has succeeded.
            programs = {_program(command) for command in commands_of(row)}
            return self._all_succeed_after(index, programs) and self._mend_failure(index, is_loop)
        if any(_checks_again(row, later) or _checks_the_rest(row, later) for later in self._successes_after(index)):
            return True
        return row.outcome == "open" and (self._carry_on(index) or self._get_past_obstacle(index))

    def come_back_to(self, index: int) -> Row | None:
        """The last nearby row that is plainly about the same thing, whatever it reports."""
        row = self._rows[index]
        commands = commands_of(row)
        following = reversed(self._following(index, _LOOK_AHEAD))
        return next((later for later in following if same_subject(row, later) or commands & commands_of(later)), None)

    def may_mention(self, index: int) -> bool:
        """Whether any later row links to this one, or shares a word, a pointer or a topic with it."""
        row = self._rows[index]
        if self._trailset.later(row, maybe=True):
            return True
        return any(self._last_mention[mention] > index for mention in self._mentions(row))

    def share_topic(self, row: Row, later: Row) -> bool:
        """Whether both rows have a phase that names what the work is on."""
        return bool(self._topic(row)) and self._topic(row) == self._topic(later)

    def _mend_failure(self, index: int, is_loop: bool) -> bool:
        row = self._rows[index]
        successes = self._successes_after(index)
        if successes and any(_repairs(row, later) for later in self._following(index, 2)):
            return True
        if any(_checks_again(row, later) for later in successes):
            return True
        following = self._following(index, NEARBY)
        if is_loop and any(_ends_loop(row, later) for later in following):
            return True
        # The rows straight after it stay on its topic, or debug it, and the last of them reports no trouble.
        follow_up = list(takewhile(lambda later: self._follows_up(row, later), following))
        if any(later.outcome == "pass" for later in follow_up):
            return True
        if not follow_up or re.search(_LEFT_STANDING, row.result[:1000]):
            return False
        last = follow_up[-1]
        return self.share_topic(row, last) and last.outcome == "unknown" and not re.search(_NO_PROGRESS, last.result)

    def _follows_up(self, row: Row, later: Row) -> bool:
        if are_siblings(row, later):
            return False
        begins_debugging = later.phase != row.phase and re.match(_DEBUGGING, later.phase)
        return bool(begins_debugging) or self.share_topic(row, later)

    def _carry_on(self, index: int) -> bool:
        """A plan is open by nature, and "implementing" is a status of the moment."""
        row = self._rows[index]
        if re.search(_LEFT_STANDING, row.result[:1000]):
            return False
        is_under_way = re.match(_UNDER_WAY, row.result[:200]) or is_progress(row.result[:200].lower())
        expected = index == 0 or re.match(_PLANNING, row.phase) or is_under_way
        went_on = self._successes_after(index) or any(later.outcome == "unknown" for later in self._following(index, 3))
        return bool(expected and went_on)

    def _get_past_obstacle(self, index: int) -> bool:
        """A nearby row of its phase takes the same thing up, and reports no trouble."""
        row = self._rows[index]
        is_held_up = re.match(_HELD_UP, row.result)
        if not is_held_up and re.search(_LEFT_STANDING, row.result[:1000]):
            return False
        for later in self._following(index, NEARBY):
            if later.phase != row.phase or are_siblings(row, later) or not _went_ahead(later):
                continue
            shares_subject = is_held_up and stems(row.decision) & stems(later.decision)
            if shares_subject or (self.share_topic(row, later) and len(all_stems(row) & all_stems(later)) > 1):
                return True
        return False

    def _following(self, index: int, count: int) -> Sequence[Row]:
        return self._rows[index + 1 : index + 1 + count]

    def _successes_after(self, index: int) -> list[Row]:
        first = bisect_right(self._passed_or_reverted, index)
        return [self._rows[later] for later in self._passed_or_reverted[first : first + _LOOK_AHEAD]]

    def _all_succeed_after(self, index: int, commands: set[str]) -> bool:
        return all(self._last_success.get(command, -1) > index for command in commands)

    def _topic(self, row: Row) -> str:
        is_most_of_the_trail = self._rows_in_phase[row.phase] * 2 > len(self._rows)
        if is_most_of_the_trail or re.match(_STAGE, row.phase) or re.match(_PLANNING, row.phase):
            return ""
        return row.phase

    def _mentions(self, row: Row) -> set[str]:
        cited = (pointer.text for pointer in pointers_of(row) if pointer.kind != "text")
        return {*all_stems(row), *cited, self._topic(row)} - {""}

    @cached_property
    def _last_mention(self) -> dict[str, int]:
        rows = enumerate(self._rows)
        return {mention: index for index, row in rows for mention in self._mentions(row)}

    @cached_property
    def _rows_in_phase(self) -> Counter[str]:
        return Counter(row.phase for row in self._rows)

    @cached_property
    def _passed_or_reverted(self) -> list[int]:
        return [index for index, row in enumerate(self._rows) if row.outcome in ("pass", "reverted")]

    @cached_property
    def _last_success(self) -> dict[str, int]:
        """The index of the last success of each whole command, and of each program."""
        last = {}
        for index in self._passed_or_reverted:
            for command in commands_of(self._rows[index]):
                last[command] = index
                last[_program(command)] = index
        return last


def _program(command: str) -> str:
    return command.partition(" ")[0] + " ..."


def _only_mends_the_record(later: Row) -> bool:
    """Correcting a row's spelling, pointer or time settles nothing that the row left open."""
    return later.outcome != "pass" and (is_clerical(later) or bool(re.search(_ROW_TIME, later.decision[:1000])))


def _is_starting_point(row: Row) -> bool:
    said = f"{row.phase}; {row.decision}; {row.why}; {row.result}"[:2000]
    return bool(re.search(_STARTING_POINT, said)) and not re.search(_LEFT_STANDING + "|still", row.result[:1000])


def debugs_on(row: Row, later: Row) -> bool:
    """Whether two nearby rows are tries of one hunt, by what they call themselves or by the test that they cite."""
    if later.phase == row.phase and re.match(_DEBUGGING, row.phase):
        return True
    return bool(checks_of(row) & checks_of(later)) or (is_a_try(row) and is_a_try(later))


def _finds_it_gone(row: Row, later: Row) -> bool:
    """Whether the later row denies the very symptom, as "no race" does after "data race in Get"."""
    if later.outcome not in ("pass", "unknown") or are_siblings(row, later):
        return False
    denied = re.findall(r"(?i)\b(?:no|without|zero) (?:more )?(\w+)", later.result[:1000])
    return bool(stems(" ".join(denied)) & topic_of_result(row.result))


def _went_ahead(row: Row) -> bool:
    return row.outcome == "pass" or (row.outcome == "unknown" and not re.search(_NO_PROGRESS, row.result[:1000]))


def _repairs(row: Row, later: Row) -> bool:
    if re.match(_REPAIR, later.phase):
        return True
    # "Fixed a typo" mends nothing that this row speaks of.
    related = later.phase == row.phase or stems(later.decision) & stems(f"{row.decision} {row.result}")
    return bool(related and re.match(_REPAIR, later.decision))


def _ends_loop(last_try: Row, later: Row) -> bool:
    """Whether a pass is the next try: it debugs on, or speaks of what kept failing."""
    if later.outcome != "pass":
        return False
    return debugs_on(last_try, later) or bool(topic_of_result(last_try.result) & all_stems(later))


def _checks_again(row: Row, success: Row) -> bool:
    """Whether the success calls itself a second look, at something that the row speaks of."""
    if len(all_stems(row) & all_stems(success)) < 2 or are_siblings(row, success):
        return False
    return bool(re.search(_CHECKING_AGAIN, f"{success.decision}; {success.why}"[:2000]))


def _checks_the_rest(row: Row, success: Row) -> bool:
    """Whether the success is a check of what the row's result left over."""
    checked = stems(success.decision)
    left_over = topic_of_result(row.result)
    names_the_rest = checked & left_over or re.search(_AWAITS_CHECK, row.result[:1000])
    if not names_the_rest or len(checked & (left_over | stems(row.decision))) < 2:
        return False
    return bool(re.match(_CHECKING, success.decision)) and not are_siblings(row, success)
