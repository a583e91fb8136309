"""Read an English decision as what it is about, and whether it is for or against that."""

from typing import Literal, NamedTuple

from decisionlog.readers.english.reason_clauses import without_reason
from decisionlog.readers.english.words import FUNCTION_WORDS, NEGATIONS, normalize, stem, stems, vocabulary, words
from decisionlog.regex import Regex

_FOR = stems(
    """use adopt keep retain enable allow permit accept approve add include start begin continue resume
    support offer provide grant give introduce launch open install activate choose pick prefer stick
    require enforce mandate mandatory hire show"""
)
_AGAINST = stems(
    """drop remove delete disable ban forbid prohibit disallow deny decline reject refuse exclude stop end
    cease discontinue cancel avoid skip abandon retire sunset deprecate shelve scrap kill eliminate revoke
    uninstall deactivate close block pause ditch against optional fire hide"""
)
_MORE = stems("raise increase grow expand extend lengthen boost double enlarge widen")
_LESS = stems("lower decrease reduce cut shrink shorten halve narrow")
# Words that flip a decision from anywhere in it, where the verbs above count only at the start.
_PREDICATES = vocabulary("optional mandatory against disabled enabled banned allowed forbidden required")
_LINKS = vocabulary("make makes stay stays remain remains become becomes")
_PHRASES = [
    (Regex(rf"\b(?:{phrase})\b"), verb)
    for phrase, verb in (
        (r"(?:turn|switch) off|shut down|(?:rule|phase) out|get rid of|(?:walk|move) away from", "drop"),
        (r"(?:turn|switch) on", "enable"),
        (r"no longer", "not"),
        (r"scale up", "raise"),
        (r"scale down", "lower"),
        (r"decided?(?: to)?", ""),
    )
]
_PARTICLE = Regex(r"\b(?:turn|switch|shut) (.+) (on|off|down)\W*$")
_PARTICLE_VERBS = {"on": "enable", "off": "drop", "down": "drop"}
_CLAUSE = Regex(r"[;,]\s|\.\s|\s(?:but|and(?= do not))\s|\s(?=instead of|rather than)")
_RATHER = Regex(r"^(?:instead of|rather than)")


Trend = Literal["more", "less"]


class Stance(NamedTuple):
    """What one clause is about, and whether it is for or against that."""

    subject: frozenset[str]
    head: str  # the subject's first word
    favours: bool
    trend: Trend | None


def stances(text: str) -> list[Stance]:
    """One for each clause. "Instead of X" is a clause against X."""
    normalized = without_reason(normalize(text))
    normalized = _PARTICLE.sub(lambda match: f"{_PARTICLE_VERBS[match[2]]} {match[1]}", normalized)
    for phrase, verb in _PHRASES:
        normalized = phrase.sub(verb, normalized)
    read = (_stance(words(_RATHER.sub("not", clause))) for clause in _CLAUSE.split(normalized))
    return [stance for stance in read if stance.subject]


def _stance(tokens: list[str]) -> Stance:
    subject: list[str] = []
    favours = True
    trend: Trend | None = None
    verb_seen = False
    content = [token for token in tokens if token not in FUNCTION_WORDS and token not in _LINKS]
    for index, token in enumerate(content):
        root = stem(token)
        # After the verb these are nouns ("keep the end date"), except in "stop using" and the like.
        gerund = token.endswith("ing") or token in ("use", "support")
        leads = not subject and index + 1 < len(content) and (not verb_seen or gerund)
        if token in NEGATIONS:
            favours = not favours
        elif (leads or token in _PREDICATES) and (root in _FOR or root in _AGAINST or token == "forbidden"):
            if root not in _FOR:
                favours = not favours
            verb_seen = token != "against"
        elif leads and (root in _MORE or root in _LESS):
            trend = "more" if root in _MORE else "less"
            verb_seen = True
        else:
            subject.append(root)
    head = subject[0] if subject else ""
    return Stance(frozenset(subject), head, favours, trend)
