"""Words beside a path which say that it is not expected in this repository."""

import re

_RELEASE = r"(?:[\w.-] v\d+(?:\.\d+)+|[\w.-] \d+\.\d+\.\d+|\w@v?\d+(?:\.\d+)+)"
_OTHERS = r"(?:upstream|third[- ]party|(?:other|another|their|sibling) (?:repo|repository|project))"
_TO_COME = r"(?:to (?:be (?:written|added|created|made)|write|add|create|come)|planned|proposed|future|todo|tbd)"

_FOREIGN_BEFORE = rf"(?i)(?:{_RELEASE}|\b{_OTHERS})(?:'s|:)?$"
_FOREIGN_AFTER = rf"(?i)\(?(?:(?:in|from|of) (?:the )?(?:[\w./-]*{_RELEASE}|{_OTHERS}\b)|upstream\b)"
_FUTURE_BEFORE = rf"(?i)\b(?:{_TO_COME}|will (?:write|add|create|(?:be|go|live) in))(?: file)?:?$"
_FUTURE_AFTER = rf"(?i)\(?(?:is |still |yet )?(?:{_TO_COME}|not (?:yet|written|created)|will be|does not exist yet)\b"


def why_elsewhere(before: str, after: str) -> str:
    """Why a path between these words may rightly be absent. Empty if they give no reason."""
    if re.search(_FOREIGN_BEFORE, before) or re.match(_FOREIGN_AFTER, after):
        return "the row places it in another project"
    if re.search(_FUTURE_BEFORE, before) or re.match(_FUTURE_AFTER, after):
        return "the row says that it is still to be written"
    return ""
