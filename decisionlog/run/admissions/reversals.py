"""The ways in which a row takes back an earlier claim or decision."""

import re

from decisionlog.run.admissions.phrases import Pattern, PhraseFinder, Said
from decisionlog.trail.row import Row

_CLAIMS = (
    r"claims?|figures?|numbers?|counts?|results?|verdicts?|diagnosis|conclusions?|pass|measurements?|assumption|theory"
)
_CHOICES = r"calls?|decisions?|choices?|plans?|approach|rows?|entry|entries|course"

PATTERNS = (
    Pattern(
        "a retraction",
        "withdrew the speed-up that I reported",
        "retract(?:s|ed|ing|ion)?, withdr(?:ew|aw|aws|awn|awing), (?:take|took|taking) (?:that |it )?back, "
        "overclaim(?:ed)?, disregard (?:it|that|the), "
        "overstated, misreported, misdiagnosed, false (?:pass|green), i was wrong",
    ),
    Pattern(
        "a claim that was wrong",
        "my earlier count of 40 was wrong",
        "earlier, previous, prior, my, original, first",
        rf"(?:{_CLAIMS}|{_CHOICES}|verified|green)(?: \S+){{0,6}} (?:was|were|is|are) "
        r"(?:wrong|false|incorrect|invalid|mistaken|premature|bogus|untrue|misleading|vacuous|not (?:true|valid|real))",
    ),
    Pattern(
        "a result that did not hold",
        "the speed-up was an artefact of a warm cache",
        r"(?:was|were) (?:not real|bogus|spurious|premature|a fluke|an arti?e?fact|a red herring"
        r"|not the (?:\w+ )?cause), "
        r"turn(?:ed|s) out (?:to be )?(?:wrong|false|not), "
        r"(?:called|declared|claimed|spoke) (?:\S+ ){0,6}too (?:early|soon), "
        r"i (?:had )?(?:said|claimed|reported|misread), scratch (?:that|the|my), on second thoughts?, "
        r"i (?:posted|gave|quoted) (?:is|was) (?:wrong|no good)",
    ),
    Pattern("a corrected claim", "corrected the published figure", "correct(?:s|ed|ing)?, revised?", _CLAIMS),
    Pattern(
        "a changed decision",
        "reversed the earlier call",
        "revers(?:e|es|ed|ing), overturn(?:s|ed)?, abandon(?:s|ed)?, scrap(?:s|ped)?, changed, dropped, reopened",
        rf"(?:earlier|previous|prior|my|original|first) (?:\S+ ){{0,3}}(?:{_CHOICES})|course|mind|approach",
    ),
    Pattern(
        "work that was undone",
        "went back to polling",
        "revert(?:s|ed|ing)?, (?:rolled|switched|went|going|moved|changed) back, backed out, undid, "
        "undo(?:es)? (?:the|my|previous|row), supersed(?:e|es|ed|ing), "
        "back to, abandoned, scrapped, reversal of, reversed",
        needs_doer=True,
    ),
)

_FINDER = PhraseFinder(PATTERNS)
_CLERICAL = (
    r"(?i)\b(?:typos?|mis-?spel\w+|spelling|mistyped|citations?"
    r"|(?:wrong|stale|broken) (?:path|pointer|link|commit|sha)s?)\b"
)


def reversal_in(row: Row) -> Said | None:
    """Where the row says that it takes something back."""
    return next(iter(_FINDER.find(row)), None)


def is_clerical(row: Row) -> bool:
    """Whether the row only mends another's spelling or pointers."""
    return bool(re.search(_CLERICAL, f"{row.decision[:2000]}\t{row.why[:2000]}"))
