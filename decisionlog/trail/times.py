"""Timestamps: one spelling written, many read."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from decisionlog.errors import InputError
from decisionlog.regex import Regex

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_ZONES = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2, "JST": 9}
_STANDARD = Regex(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_ISO = (
    r"(?i)(\d{4})[-/.](\d\d?)[-/.](\d\d?)"
    r"(?:[T _]+(\d\d?)[:-](\d\d)(?:[:-](\d\d)(?:[.,]\d+)?)?)?"
    r" ?(Z|UTC|GMT)? ?(?:([+-])(\d\d?):?(\d\d)?)?"
)


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def is_standard(text: str) -> bool:
    """Whether the time is spelled as our writers spell it."""
    return _STANDARD.fullmatch(text) is not None


def is_exact(text: str) -> bool:
    """Whether the text names its zone. A bare date or a local time may be a day away from UTC."""
    if is_standard(text):
        return True
    return re.search(r"(?i):\d\d.{0,12}?(Z$|UTC|GMT|[+-]\d\d)|^\d{10}", text[:64]) is not None


def parse_time(text: str) -> datetime | None:
    """The moment in UTC, to the second; None if unreadable or ambiguous. No zone means UTC."""
    try:
        if len(text) == 20 and text[10::3] == "T::Z":  # the spelling that our writers use
            moment: datetime | None = datetime.fromisoformat(text)
        else:
            moment = _parse_to_utc(text)
    except (ValueError, OverflowError, OSError):
        return None
    # Years outside this range are typing mistakes, and sums on them could overflow.
    return moment if moment and 1900 <= moment.year <= 9000 else None


@lru_cache(maxsize=4096)
def _parse_to_utc(text: str) -> datetime | None:
    if not 6 <= len(text) <= 64:
        return None
    moment = _parse(text.strip().strip("[]"))
    if moment is None:
        return None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return moment.astimezone(UTC).replace(microsecond=0)


def _parse(text: str) -> datetime | None:
    if re.fullmatch(r"\d{10}(\d{3})?(\.\d+)?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    if found := re.fullmatch(_ISO, text):
        year, month, day, hour, minute, second = (int(part or 0) for part in found.groups()[:6])
        offset = timedelta(hours=int(found[9] or 0), minutes=int(found[10] or 0))
        moment = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        return moment + offset if found[8] == "-" else moment - offset
    return _spelled_out(text) if re.search(r"(19|20)\d\d|\d/\d\d?/\d\d", text) else None


def _spelled_out(text: str) -> datetime | None:
    from dateutil import parser

    # dateutil reads "UTC+1" the POSIX way round.
    text = re.sub(r"(UTC|GMT)(?=[+-])", "", text)
    # Read it twice, with different defaults and orders. The readings differ if a part of the date is missing,
    # or if 03/11 could be either March or November. A date with dots always starts with its day.
    dotted = re.match(r"\d\d?\.\d\d?\.", text) is not None
    year_first = text[:4].isdigit()
    first = parser.parse(text, default=datetime(2000, 1, 1), tzinfos=_zone, dayfirst=dotted)
    second = parser.parse(text, default=datetime(2004, 3, 2), tzinfos=_zone, dayfirst=not year_first)
    return first if first == second else None


def _zone(name: str | None, offset: int | None) -> int | None:
    if offset is not None or name is None:
        return offset
    if name not in _ZONES:
        raise ValueError(f"{name} names several zones, or none")
    return _ZONES[name] * 3600


def span(length: timedelta) -> str:
    """A duration as a person would say it: 45s, 12m, 6h 12m, 3d 4h."""
    minutes, seconds = divmod(int(length.total_seconds()), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d {hours}h"
    if hours:
        return f"{hours}h {minutes:02}m"
    return f"{minutes}m" if minutes else f"{seconds}s"


def now() -> datetime:
    return datetime.now(UTC)


def period(text: str, now: datetime) -> tuple[datetime, datetime]:
    """The first and last second of a time, day, month, quarter or year; or the moment that long ago."""
    text = text.strip()
    try:
        if ago := re.fullmatch(r"(\d{1,5}) ?([mhdw])", text):
            moment = now - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
            return moment, moment
        if quarter := re.fullmatch(r"(?i)Q([1-4])[ -]?(\d{4})|(\d{4})[ -]?Q([1-4])", text):
            year = int(quarter[2] or quarter[3])
            first_month = int(quarter[1] or quarter[4]) * 3 - 2
            return _months(year, first_month, 3)
        if month := re.fullmatch(r"(\d{4})(?:-(\d\d))?", text):
            if month[2]:
                return _months(int(month[1]), int(month[2]), 1)
            return _months(int(month[1]), 1, 12)
    except (ValueError, OverflowError):
        raise _unreadable_time(text) from None
    days_back = {"today": 0, "yesterday": 1}.get(text.lower())
    start = parse_time(text if days_back is None else str(now.date() - timedelta(days_back)))
    if start is None:
        raise _unreadable_time(text)
    whole_day = ":" not in text and not text.isdigit()
    if whole_day:
        return start, start + timedelta(days=1, seconds=-1)
    return start, start


def _unreadable_time(text: str) -> InputError:
    return InputError(
        f"Cannot read {text!r} as a time. "
        "Write it like 2026-11-03, 2026-11-03T22:00Z, 2026-11, 'Q4 2026', yesterday or 12h."
    )


def _months(year: int, month: int, length: int) -> tuple[datetime, datetime]:
    years, after = divmod(month - 1 + length, 12)
    end = datetime(year + years, after + 1, 1, tzinfo=UTC) - timedelta(seconds=1)
    return datetime(year, month, 1, tzinfo=UTC), end
