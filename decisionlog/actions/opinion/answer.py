"""Find the points in whatever a model, or the program around it, printed."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from decisionlog.actions.opinion.packet import without_packet
from decisionlog.errors import InputError
from decisionlog.regex import Regex
from decisionlog.text import quote

MAX_ANSWER_BYTES = 4 * 1024 * 1024

# Where Claude Code, Codex, Gemini and the chat APIs put the model's own words.
_ENVELOPE_KEYS = ("structured_output", "result", "response", "item", "choices", "message", "content", "text")
_DEEPEST_ENVELOPE = 10
_MOST_FALSE_STARTS = 200  # each costs a pass over the text
_JSON_START = Regex(r'\{\s*"|\[\s*\{|^[ \t]*\[\s*\](?=\s*$)', re.MULTILINE)
_DECODER = json.JSONDecoder(strict=False)

_ROW_KEYS = ("row", "row_id", "id", "line")
_FILE_KEYS = ("file", "path")
_FINDING_KEYS = ("false_alarm", "finding", "fingerprint")
_QUOTE_KEYS = ("quote", "quotation")
_WHY_KEYS = ("why", "reason", "note")


class GivenPoint(NamedTuple):
    """A point as the model gave it. Nothing in it has been checked, and any part may be empty."""

    row: str
    file: str
    finding: str
    is_false_alarm: bool
    quote: str
    why: str


class Answer(NamedTuple):
    """A model's points, and the name that it gave itself, if any."""

    points: list[GivenPoint]
    model: str = ""


def read_answer(output: str) -> Answer:
    """The last answer in the output, since a model may think aloud first."""
    if not output.strip():
        raise InputError("The answer is empty. Nothing was written. Check that the model prints its answer.")
    answer = _in_text(output, 0)
    if answer is None:
        raise InputError(
            f"The answer holds no complete JSON list of points. It begins {quote(output.strip(), 200)}. "
            'Nothing was written. Ask again, for {"points": [{"row": ..., "quote": ..., "why": ...}]}.'
        )
    return answer


def _in_text(text: str, depth: int) -> Answer | None:
    values = list(_json_values(without_packet(text)))
    return _in_value(values, depth) if values else None


def _json_values(text: str) -> Iterator[object]:
    """Each outermost JSON object or list among the prose."""
    position = 0
    false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (start := _JSON_START.search(text, position)):
        begin = start.end() - len(start[0].lstrip())
        try:
            value, position = _DECODER.raw_decode(text, begin)
        except json.JSONDecodeError as error:
            false_starts += 1
            position = max(error.pos, start.end())
        except (RecursionError, ValueError):
            return  # nested too deeply, or a number of thousands of digits
        else:
            # After broken JSON, a lone point is a fragment of it, and no answer.
            if not (false_starts and _is_point(value)):
                yield value


def _in_value(value: object, depth: int) -> Answer | None:
    if depth > _DEEPEST_ENVELOPE:
        return None
    if isinstance(value, str):
        return _in_text(value, depth + 1)
    if isinstance(value, list):
        return _in_list(value, depth)
    if isinstance(value, dict):
        return _in_object(value, depth)
    return None


def _in_list(items: list[object], depth: int) -> Answer | None:
    """The items are points, or else messages of which the last to hold an answer counts."""
    for item in reversed(items):
        if isinstance(item, list | dict) and not _is_point(item) and (answer := _in_value(item, depth + 1)):
            return answer
    if any(map(_is_point, items)) or not items:
        return Answer([_given_point(item) for item in items])
    return None


def _in_object(data: dict[str, Any], depth: int) -> Answer | None:
    if data.get("is_error") is True and data.get("type") != "tool_result":
        said = quote(_first_text(data, ("result", "subtype")), 300)
        raise InputError(f"The model's program reported an error: {said}. Nothing was written. Fix that and ask again.")
    if isinstance(points := data.get("points"), list):
        return _answer(points, data)
    for key in _ENVELOPE_KEYS:
        if data.get(key) and (answer := _in_value(data[key], depth + 1)):
            return answer
    return None


def _answer(points: list[object], data: dict[str, Any]) -> Answer | None:
    if points and not any(isinstance(point, dict) for point in points):
        return None
    given = [_given_point(point) for point in points]
    if isinstance(false_alarms := data.get("false_alarms"), list):
        given += [_given_point(point)._replace(is_false_alarm=True) for point in false_alarms]
    return Answer(given, _first_text(data, ("model",)))


def _is_point(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    point = _given_point(value)
    return bool(point.row or point.file or point.finding) and bool(point.quote or point.why)


def _given_point(value: object) -> GivenPoint:
    data = value if isinstance(value, dict) else {}
    data = {key.lower().replace("-", "_"): item for key, item in data.items()}
    kind = _first_text(data, ("kind", "type", "verdict"))
    is_false_alarm = bool(data.get("false_alarm") or re.fullmatch(r"(?i)false[ _-](alarm|positive)", kind))
    return GivenPoint(
        row=_first_text(data, _ROW_KEYS),
        file=_first_text(data, _FILE_KEYS),
        finding=_first_text(data, _FINDING_KEYS),
        is_false_alarm=is_false_alarm,
        quote=_first_text(data, _QUOTE_KEYS),
        why=_first_text(data, _WHY_KEYS),
    )


def _first_text(data: dict[str, Any], keys: tuple[str, ...]) -> str:
    """The first of these values that is text or a whole number."""
    texts = (str(value).strip() for value in map(data.get, keys) if type(value) in (str, int))
    return next(filter(None, texts), "")
