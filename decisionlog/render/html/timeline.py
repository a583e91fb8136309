"""Where each row of a run sits in its picture: a lane for each phase, and time from left to right."""

from collections import Counter
from datetime import timedelta
from typing import NamedTuple

from decisionlog.checks.engine import CheckResult
from decisionlog.text import plural
from decisionlog.trail.row import Row
from decisionlog.trailset.runs import Run

_LANES, _SLOTS, _TICKS = 9, 60, 4
_MOST_RINGS = 10
_WEIGHT = {"fail": 4, "open": 3, "unverified": 3, "reverted": 2, "pass": 1}


class Dot(NamedTuple):
    row: Row  # the gravest of those that fall here
    x: float  # per cent
    lane: int
    rows: int
    urgent: bool


class HtmlGap(NamedTuple):
    """Commits that no row accounts for."""

    x: float
    width: float
    label: str


class HtmlTimeline(NamedTuple):
    lanes: list[str]
    dots: list[Dot]  # the gravest last, so that it is drawn on top
    links: list[tuple[Dot, Dot]]
    gaps: list[HtmlGap]
    ticks: list[tuple[float, str]]
    by_time: bool


def timeline(check_result: CheckResult, run: Run) -> HtmlTimeline:
    rows = run.rows
    times = _by_time(run)
    places = times or [100 * at / (len(rows) - 1) if len(rows) > 1 else 50 for at in range(len(rows))]
    phases = Counter(row.phase for row in rows)
    named = {phase for phase, _ in phases.most_common(_LANES if len(phases) <= _LANES else _LANES - 1)}
    lanes = {phase: at for at, phase in enumerate(phase for phase in phases if phase in named)}
    slots: dict[tuple[int, int], list[tuple[Row, float]]] = {}
    for row, x in zip(rows, places, strict=True):
        slots.setdefault((lanes.get(row.phase, len(lanes)), round(x * _SLOTS / 100)), []).append((row, x))

    def weight(row: Row) -> tuple[bool, int]:
        # One cause is one alarm: a finding on many rows rings only its first.
        found = (finding for finding in check_result.on(row) if finding.needs_attention)
        urgent = any(len(finding.rows) <= _MOST_RINGS or finding.rows[0] == row.id for finding in found)
        return urgent, _WEIGHT.get(row.outcome, 0) if row.state == "standing" else -1

    dots: dict[Row, Dot] = {}
    for (lane, _), held in slots.items():
        row, x = max(held, key=lambda pair: weight(pair[0]))
        dots[row] = Dot(row, round(x, 2), lane, len(held), weight(row)[0])
    trailset = check_result.context.trailset
    return HtmlTimeline(
        [phase or "no phase" for phase in lanes] + (["other"] if len(lanes) < len(phases) else []),
        sorted(dots.values(), key=lambda dot: weight(dot.row)),
        [(dots[old], dot) for dot in dots.values() for old in trailset.earlier(dot.row)[:3] if old in dots],
        _gaps(check_result, run) if times else [],
        _time_ticks(run) if times else _line_ticks(run),
        bool(times),
    )


def _by_time(run: Run) -> list[float]:
    """Each row's place, or nothing where times are absent or so bunched that order shows more."""
    if not (run.start and run.end and run.end > run.start):
        return []
    length, places = run.end - run.start, [0.0]
    for row in run.rows:
        time = row.time
        places.append(100 * ((time - run.start) / length) if time else places[-1])
    apart = {(row.phase, round(x * _SLOTS / 100)) for row, x in zip(run.rows, places[1:], strict=True)}
    return places[1:] if len(apart) >= 0.7 * min(len(run.rows), _SLOTS) else []


def _gaps(check_result: CheckResult, run: Run) -> list[HtmlGap]:
    assert run.start and run.end
    gaps = []
    for finding in check_result.open:
        if finding.rule == "unlogged-commits" and finding.trail == run.last.trail and finding.commits:
            places = [100 * ((commit.authored - run.start) / (run.end - run.start)) for commit in finding.commits]
            left, right = max(min(places), 0), min(max(places), 100)
            if left <= right:
                label = f"{plural(len(finding.commits), 'commit')} with no row"
                gaps.append(HtmlGap(round(left, 2), round(max(right - left, 1), 2), label))
    return gaps


def _time_ticks(run: Run) -> list[tuple[float, str]]:
    assert run.start and run.end
    length = run.end - run.start
    shape = "%b %d" if length > timedelta(days=4) else "%a %H:%M" if length > timedelta(days=1) else "%H:%M"
    shape += ":%S" if length < timedelta(minutes=5) else ""
    return [(100 * at / _TICKS, f"{run.start + length * at / _TICKS:{shape}}") for at in range(_TICKS + 1)]


def _line_ticks(run: Run) -> list[tuple[float, str]]:
    last = len(run.rows) - 1
    picked = sorted({round(last * at / _TICKS) for at in range(_TICKS + 1)})
    return [(round(100 * at / last, 2) if last else 50, f"line {run.rows[at].line}") for at in picked]
