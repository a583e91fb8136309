"""Tell a reason added to a decision from a clause that reverses or narrows it.

Everything here reads normalized text. A doubtful clause does not count as a reason, because a repeat with only a reason
added is blocked.
"""

import re

from decisionlog.readers.english.words import FUNCTION_WORDS, NEGATIONS, WORD, vocabulary
from decisionlog.regex import Regex

_CAUSE = (
    r"because|so that|so as to|in order to|due to|owing to|thanks to|given that|for the sake of"
    r"|on the grounds that|now that|(?:reason|rationale|why) ?:"
    r"|weil|denn|porque|ya que|parce que|perché|omdat|ponieważ|потому что|так как|чтобы|क्योंकि|왜냐하면"
)
_UNSPACED_CAUSE = r"因为|因為|由于|由於|なぜなら|理由は|เพราะ"
# "To cut costs" is a purpose and "to staging" a place: only the verb tells them apart.
_PURPOSE = "to (?:(?:{}) \\S|scale\\W*$)".format(
    "|".join(
        """accelerate achieve address allow attract avoid boost break bring capture catch close comply cope
        cover cut deal decrease deliver drive ease eliminate enable encourage ensure extend fix free fund gain
        get give grow guarantee halve handle help hit improve increase keep lessen let lift limit lower make
        match maximise maximize meet minimise minimize mitigate offset preserve prevent protect raise reach
        recover reduce remove retain satisfy save scale shorten shrink simplify solve spare speed stay stop
        streamline support trim unblock unlock win""".split()  # noqa: SIM905
    )
)
_TIME = (
    r"(?:\d{4}|last|q[1-4]|january|february|march|april|may|june|july|august|september|october|november"
    r"|december)\b"
)
_SUBJECT = r"(?:we|it|they|this|that|there|nobody|everyone|our|its|their|most|the)\b"

_REASON = Regex(
    rf"\b(?:{_CAUSE})(?!\w)|{_UNSPACED_CAUSE}"
    rf"|\b(?:since(?! {_TIME})|so(?! long| far)|given(?! to| by))(?: \S+){{3}}|\bsince(?= (?:it|we|they)\b)"
    rf"|\bas {_SUBJECT}.{{0,80}} (?:is|are|was|were|has|have|do|does|will|can)\b|\bas (?:we|it|they)\b"
    r"|(?<=, )(?:since|given|as(?! long| soon| a\b| an\b)|which|where(?= \S+ \S+ \S))\b"
)
_AIM = Regex(
    rf"{_PURPOSE}|for (?:better|faster|lower|higher|greater|easier|simpler|cheaper|its|their)\b"
    r"|for (?:\w+ reasons|speed|performance|simplicity|safety|consistency|reliability)\W*$"
)
_OPENING = Regex(r"(?:since|as|given|with)\b")
_THEREFORE = Regex(r"(?:[,;:.–—-] ?(?:and )?(?:so|therefore|hence|thus)|所以|因此)(?: we(?: will)?)?\W*$")
_BREAK = Regex(r"\s*(?:[;:.!(\[–—。\n]|-+\s|--)")
_ENDS_IN_BREAK = Regex(r"(?:[;:.!)\]–—。\n]|\s-+|--)\s*$")

_CONDITION = r"only|except|excluding|unless|if|when|whenever|once|until|after|before|provided|as long as|so long as"
_NARROWS = Regex(
    rf"\W*(?:{_CONDITION}|but|yet|however|though|although|or|not|no(?! one)|never|just|instead|rather|maybe"
    r"|perhaps|later|next|for|in|on|at|with|without|from|during|while|where|starting|limited|apart|then)\b"
)
_TURNS = Regex(r"\?|[,;.(–—-] ?(?:but|however|only|except|unless)\b|\bbut (?:only|not)\b|\bonly\W*$")
_REJECTION_WORDS = Regex(
    r"\b(?:reject(?:ed)?|declined|denied|vetoed|abandoned|shelved|postponed|deferred|cancell?ed|withdrawn"
    r"|revert(?:ed)?|reversed|scrapped|overruled|ruled out|rolled back|backed out|decided (?:against|not)"
    r"|(?:bad|poor|terrible|awful|wrong|not an? \w+) (?:idea|plan|call|move|choice|option)|mistake|overkill"
    r"|off the table|out of the question|on hold|no[- ]go|no way|no thanks|nope|wontfix|never again"
    r"|not (?:worth|now|yet|happening|approved|going|doing|needed|for us|an option)"
    r"|(?:not|never) (?:do|work|happen)|said no|too (?:risky|early|dangerous)|instead"
    r"|would (?:be too|break|fail|hurt))\b"
    r"|\b(?:no|not|never)\W*$|[❌✗✘🚫👎]"
)
_RESTRICTS = Regex(r"\b(?:only|except|excluding|unless)\b")
_ENGLISH = FUNCTION_WORDS - vocabulary("a an in on i was will do so as")


def without_reason(normalized: str) -> str:
    """The text up to a reason that starts with a word such as "because"."""
    found = _REASON.search(normalized, 1)
    if found and not _TURNS.search(normalized, found.start()):
        return normalized[: found.start()]
    return normalized


def adds_only_reasons(before: str, claim: str, after: str, *, allow_bare_clause: bool = True) -> bool:
    """Whether the text on each side of a claim is punctuation or a reason for it. A bare clause has no "because"."""
    english = allow_bare_clause and not _ENGLISH.isdisjoint(WORD.findall(before + claim + after))
    return _leads_to(before, english) and _follows_from(after, english)


def takes_back(before: str, after: str) -> bool:
    """Whether the text around a claim plainly reverses it or makes exceptions."""
    lead = WORD.findall(before)
    if after.lstrip().startswith("?") and WORD.search(after) and "yes" not in WORD.findall(after):
        return True
    around = f"{before} . {without_reason(' ' + after)}"
    return bool(
        NEGATIONS.intersection(lead[-3:])
        or _REJECTION_WORDS.search(before)
        or _REJECTION_WORDS.search(around.replace("instead of", ""))
        or _RESTRICTS.search(around)
    )


def sets_a_limit(clause: str) -> bool:
    """Whether a clause denies or restricts something."""
    return bool(NEGATIONS.intersection(WORD.findall(clause)) or _RESTRICTS.search(clause))


def _follows_from(after: str, english: bool) -> bool:
    first = WORD.search(after)
    if not first:
        return not _REJECTION_WORDS.search(after)
    if _TURNS.search(after):
        return False
    if _REASON.match(after, first.start()) or _AIM.match(after, first.start()):
        if first[0] in ("which", "so", "to"):
            return not _REJECTION_WORDS.search(after)
        # A rejection inside "because ..." is of something else, so only later clauses count.
        _, *later = re.split(r"[,;:.–—(]\s?|\s-+\s", after[first.end() + 1 :], maxsplit=1)
        return not _REJECTION_WORDS.search("".join(later))
    return english and bool(_BREAK.match(after)) and _is_plain_statement(after)


def _leads_to(before: str, english: bool) -> bool:
    first = WORD.search(before)
    if not first:
        return not _REJECTION_WORDS.search(before) and "~~" not in before
    if _THEREFORE.search(before):
        return not re.match(_CONDITION + r"\b", first[0])
    if before.rstrip().endswith(","):
        opens = any(marker.match(before, first.start()) for marker in (_REASON, _AIM, _OPENING))
        return opens and not NEGATIONS.intersection(WORD.findall(before)[-1:])
    if before.rstrip().endswith(":") and NEGATIONS.intersection(WORD.findall(before)):
        return False  # a heading, such as "what we will not build:"
    return english and bool(_ENDS_IN_BREAK.search(before)) and _is_plain_statement(before)


def _is_plain_statement(clause: str) -> bool:
    """Whether a clause with no linking word can be a reason: it is English, is no mere label, and rejects nothing."""
    tokens = WORD.findall(clause)
    return (
        len(tokens) + (tokens[0] in ("it", "its", "they", "theyre")) >= 3  # "it scales" is a whole clause
        and all(token.isascii() or not token.isalpha() for token in tokens)
        and not (_NARROWS.match(clause) or _REJECTION_WORDS.search(clause) or _TURNS.search(clause))
    )
