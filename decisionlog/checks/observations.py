"""Whether prose reports something that was seen, or only says again that it went well."""

import re

from decisionlog.trail.row import Row

# A name from code: in backticks, or with an underscore, an inner capital, a call or a folder.
_NAME = r"`[^`]+`|\w_\w|\b(?:[a-z]{2,}|Test)[A-Z][a-z]|\w\(\)|\w\w/\w+[-_./]\w"
# A figure, a file's name, a label with its reading, or quoted output.
_READING = r"\d|\w\w\.[a-z]{2,4}\b|\w[:=] ?\w|\"[^\"]+\""
# "All 40 tests" and "3 times" are part of the claim.
_COUNT_IN_CLAIM = r"(?i)\b\d+ (?:\w+ )?(?:tests?|specs?|checks?|pass\w*|green|times)\b"
_OPINION = r"(?i)\b(?:i|me|my|we|trust|should|believe|think|obvious\w*|eyeball\w*|(?:look|seem|appear)(?:s|ed)?)\b"
_EMPTY_WORDS = frozenset(
    """the and all was were are has have had with for that this they them now then again after when everything nothing
    none yes see above below same ran run reran test tests tested testing suite check checks checked verified confirmed
    tried pass passes passed passing green works worked working fine good right correct correctly expected done
    manual manually hand local locally output result results evidence successfully without any errors issues
    problems""".split()  # noqa: SIM905
)
_WORDS_TO_NAME_A_PLACE = 3  # as in "chrome extension details pane"


def reports_an_observation(row: Row) -> bool:
    """Whether the row tells a reviewer where to look or what was seen, though it has no pointer."""
    if re.search(_NAME, f"{row.evidence}\n{row.result}"):
        return True
    evidence = re.sub(_COUNT_IN_CLAIM, "", row.evidence)
    if re.search(_READING, evidence):
        return True
    if re.search(_OPINION, evidence):
        return False
    words = set(re.findall(r"\w{3,}", evidence.lower()))
    return len(words - _EMPTY_WORDS) >= _WORDS_TO_NAME_A_PLACE
