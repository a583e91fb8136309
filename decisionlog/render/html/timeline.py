"""Where each row of a run sits in its picture: a lane for each phase, and time from left to right."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from decisionlog.review.review import Review
from decisionlog.text import plural
from decisionlog.trail.logged_runs import LoggedRun
from decisionlog.trail.row import Row

_MOST_LANES = 9
_SLOTS = 60  # across the picture; rows in one slot of one lane share a dot
_TICKS = 4
_MOST_RINGS = 10  # a finding on more rows than this draws a ring around its first row only
_SEVERITY = {"fail": 4, "open": 3, "unverified": 3, "reverted": 2, "pass": 1}


class Dot(NamedTuple):
    """The rows index one point of a lane."""

    row: Row  # the most severe of them
    x: float  # per cent
    lane: int
    rows: int  # how many
    urgent: bool


class HtmlGap(NamedTuple):
    """Commits that no row accounts for."""

    x: float
    width: float
    label: str


class HtmlTimeline(NamedTuple):
    """All that the template needs to draw one run."""

    lanes: list[str]
    dots: list[Dot]  # the most severe last, so that it is drawn on top
    links: list[tuple[Dot, Dot]]
    gaps: list[HtmlGap]
    ticks: list[tuple[float, str]]
    by_time: bool


def timeline(review: Review, run: LoggedRun) -> HtmlTimeline:
    positions = _positions_by_time(run)
    by_time = bool(positions)
    if by_time:
        gaps = _gaps(review, run)
        ticks = _time_ticks(run)
    else:
        positions = [_position_by_order(run, index) for index in range(len(run.rows))]
        gaps = []
        ticks = _line_ticks(run)
    lanes = _lanes(run)
    labels = [phase or "no phase" for phase in lanes]
    if any(row.phase not in lanes for row in run.rows):
        labels.append("other")
    dots = _dots(review, zip(run.rows, positions, strict=True), lanes)
    trailset = review.project.trailset
    links = [(dots[old], dot) for dot in dots.values() for old in trailset.earlier(dot.row)[:3] if old in dots]
    drawing_order = sorted(dots.values(), key=lambda dot: (dot.urgent, _severity(dot.row)))
    return HtmlTimeline(labels, drawing_order, links, gaps, ticks, by_time)


def _lanes(run: LoggedRun) -> dict[str, int]:
    """The lane of each phase. If there are too many, the rarest are left out, and share one more lane."""
    phases = Counter(row.phase for row in run.rows)
    room = _MOST_LANES if len(phases) <= _MOST_LANES else _MOST_LANES - 1
    common = dict(phases.most_common(room))
    named = [phase for phase in phases if phase in common]
    return {phase: index for index, phase in enumerate(named)}


def _dots(review: Review, placed: Iterable[tuple[Row, float]], lanes: dict[str, int]) -> dict[Row, Dot]:
    slots: dict[tuple[int, int], list[tuple[Row, float]]] = {}
    for row, x in placed:
        lane = lanes.get(row.phase, len(lanes))
        slots.setdefault((lane, _slot(x)), []).append((row, x))
    dots = {}
    for (lane, _), members in slots.items():
        row, x = max(members, key=lambda member: (_is_urgent(review, member[0]), _severity(member[0])))
        dots[row] = Dot(row, round(x, 2), lane, len(members), _is_urgent(review, row))
    return dots


def _slot(x: float) -> int:
    return round(x * _SLOTS / 100)


def _is_urgent(review: Review, row: Row) -> bool:
    findings = (finding for finding in review.on(row) if finding.needs_attention)
    return any(len(finding.rows) <= _MOST_RINGS or finding.rows[0] == row.id for finding in findings)


def _severity(row: Row) -> int:
    return _SEVERITY.get(row.outcome, 0) if row.state == "standing" else -1


def _position_by_order(run: LoggedRun, index: int) -> float:
    last = len(run.rows) - 1
    return 100 * index / last if last else 50


def _positions_by_time(run: LoggedRun) -> list[float]:
    """Empty where times are absent, or so close together that spacing the rows evenly shows more."""
    if not (run.start and run.end and run.end > run.start):
        return []
    length = run.end - run.start
    positions = []
    x = 0.0
    for row in run.rows:
        if time := row.time:
            x = 100 * ((time - run.start) / length)
        positions.append(x)
    distinct = {(row.phase, _slot(x)) for row, x in zip(run.rows, positions, strict=True)}
    if len(distinct) < 0.7 * min(len(run.rows), _SLOTS):
        return []
    return positions


def _gaps(review: Review, run: LoggedRun) -> list[HtmlGap]:
    assert run.start and run.end
    gaps = []
    for times in _unlogged_stretches(review, run):
        positions = [100 * ((time - run.start) / (run.end - run.start)) for time in times]
        left = max(min(positions), 0)
        right = min(max(positions), 100)
        if left <= right:
            label = f"{plural(len(times), 'commit')} with no row"
            gaps.append(HtmlGap(round(left, 2), round(max(right - left, 1), 2), label))
    return gaps


def _unlogged_stretches(review: Review, run: LoggedRun) -> Iterable[list[datetime]]:
    """The times of the trail's unlogged commits, apart wherever a row was written between them."""
    row_times = sorted(time for row in run.rows if (time := row.time))
    stretches: dict[tuple[str, int], list[datetime]] = {}
    for finding in review.open:
        if finding.subject == "commits" and finding.trail == run.last.trail:
            for commit in finding.commits:
                rows_before = bisect_right(row_times, commit.authored)
                stretches.setdefault((finding.fingerprint, rows_before), []).append(commit.authored)
    return stretches.values()


def _time_ticks(run: LoggedRun) -> list[tuple[float, str]]:
    assert run.start and run.end
    length = run.end - run.start
    if length > timedelta(days=4):
        shape = "%b %d"
    elif length > timedelta(days=1):
        shape = "%a %H:%M"
    elif length >= timedelta(minutes=5):
        shape = "%H:%M"
    else:
        shape = "%H:%M:%S"
    return [(100 * index / _TICKS, f"{run.start + length * index / _TICKS:{shape}}") for index in range(_TICKS + 1)]


def _line_ticks(run: LoggedRun) -> list[tuple[float, str]]:
    last = len(run.rows) - 1
    picked = sorted({round(last * index / _TICKS) for index in range(_TICKS + 1)})
    return [(round(_position_by_order(run, index), 2), f"line {run.rows[index].line}") for index in picked]
