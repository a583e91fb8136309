"""Text that is safe to put in a cell or on a terminal."""

import re

_BREAKS = dict.fromkeys((*range(0x09, 0x0E), 0x1C, 0x1D, 0x1E, 0x85, 0x2028, 0x2029), " ")
# Python hands over each invalid byte of an argument as a lone surrogate.
_UNSAFE = r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"


def clean(text: str) -> str:
    """The text on one line, with nothing in it that a terminal would obey."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, "\ufffd", re.sub(r"\x1b\[[0-9;:]*m", "", text.translate(_BREAKS)))
