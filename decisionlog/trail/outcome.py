"""The outcome in a `result` cell's free text.

Phrases are taken out of the text in order, the most specific first, so that "0 failed" and
"not verified" are gone before "failed" and "verified" are looked for.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Literal, NamedTuple, get_args

Outcome = Literal["pass", "fail", "open", "unverified", "reverted", "unknown"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

# How the result of a refused proposal starts. Other modules use `refusal_result` and `is_refusal` in row.py.
REFUSAL_PREFIX = "refused: rejected on"
_STRONGEST_FIRST: tuple[Outcome, ...] = ("reverted", "fail", "unverified", "open")

_W = r"(?:[\w/'-]{1,30} )"  # any one word
_GOOD = r"(?:pass(?:ed|es|ing)?|green|ok|succeed(?:ed|s)?|success(?:ful(?:ly)?)?|clean)"
_FAULTS = (
    r"(?:fail(?:ures?|s)|errors?|regressions?|violations?|crash(?:es)?|timeouts?|mismatch(?:es)?|leaks?"
    r"|flakes?|panics?|exceptions?|vulnerabilit(?:y|ies)|conflicts?|deadlocks?)"
)
_BAD = (
    r"(?:fail(?:ed|s|ing|ures?)?|red|broke|broken|breaks|crash(?:ed|es|ing)?|errored|errors out|timed out"
    r"|times out|timing out|timeout (?:after|on|in|at|during)|hung|hangs|segfault(?:ed|s)?|panic(?:ked|s)"
    r"|oom(?:[ -]?killed)?|out of memory|aborted|regressed|deadlock(?:ed|s)|flaky|flakes|unsuccessful|died"
    r"|killed (?:by|after)|gave up|traceback|core dumped|threw|throws|nok|ko)"
)
_NOT = r"(?:not|never|no longer|cannot|unable to|\w{2,6}n't|without being)"
_CHECKED = (
    r"(?:verif(?:y|ied)|test(?:ed)?|(?:re-?)?run|ran|check(?:ed)?|confirm(?:ed)?|validated?|proven?|proved"
    r"|exercised?|measured?|reproduced?|repro|executed?|tried|attempted|benchmarked|reviewed|tell|assessed)"
)
_EXIT = r"\b(?:exit(?:ed|s)?|rc|return code|returncode)(?: with)?(?: code| status)?[ :=]{0,3}"
_MEANT = r"(?:as (?:expected|designed|intended|planned|it should|predicted)|by design|on purpose|\(expected\))"
_RECOVERY = (
    rf"(?:\b(?:then|now|re-?run|re-?ran|retry|retried|second (?:run|attempt|try)|fixed|after (?:the |a )?fix)"
    rf"\b|->|→|=>)[^;.]{{0,40}}?(?:\b{_GOOD}\b|{_EXIT}0\b)|\b{_GOOD} (?:now|after|on (?:the )?(?:re|second))"
    r"|\b(?:now|since|all|both|then) (?:fixed|resolved)\b"
)
# Words that name no subject. "Docs build ok" has one, and says nothing of the tests that failed.
_ANY_SUBJECT = frozenset(
    """the all both then now since rerun reran run retry retried second attempt try fix fixed resolved after with
    was are has have test tests suite check checks everything they exit exited code pass passed passes passing
    green succeed succeeded succeeds success successful successfully clean again""".split()  # noqa: SIM905
)


# What one phrase says. "clear" is an absence of faults, which counts as a pass. "doubt" cancels a pass.
# "" says nothing, and only hides the phrase from later patterns.
Signal = Literal["pass", "fail", "open", "unverified", "reverted", "clear", "doubt", ""]
_SignalReader = Callable[[re.Match[str]], Signal]


class Phrase(NamedTuple):
    """One pattern of wording and what it signals. Its example is a result that is misread without it."""

    name: str
    pattern: str
    signal: Signal | _SignalReader
    example: tuple[str, Outcome]


def _ratio(match: re.Match[str]) -> Signal:
    done = int(match[1])
    total = int(match[2])
    if done == total:
        return "pass" if done else ""
    # "3/5" could be a date or a step. It counts tests if words after it say so, or if it is the whole cell.
    is_whole_cell = match[0] == match.string
    if done < total and (match[3] or is_whole_cell):
        return "fail"
    return ""


def _pass_count(match: re.Match[str]) -> Signal:
    return "pass" if match[1] == match[2] else "fail"


def _no_faults(match: re.Match[str]) -> Signal:
    # In "0 passed 3 failed" the zero counts the passes.
    return "fail" if re.search(_GOOD, match[0]) else "clear"


PHRASES = [
    # Words that only look like verdicts.
    Phrase(
        "url or file name",
        r"https?://\S+|(?<![\w./-])[\w./-]{1,80}\.[a-z]{1,4}\b(?<![a-z]\.ok)",
        "",
        example=("wrote failed.log", "unknown"),
    ),
    Phrase(
        "fail-safe",
        r"\bfail[- ](?:safe|fast|closed|open|over)\b|\bfails (?:closed|open|fast|safely|gracefully|over)\b",
        "",
        example=("fails closed", "unknown"),
    ),
    Phrase(
        "failure as a topic",
        r"\bfailure[- ](?:modes?|paths?|cases?|handling|injection|messages?|rates?)\b|\bpass/fail\b",
        "",
        example=("pass/fail table added", "unknown"),
    ),
    Phrase(
        "pass as a round of work",
        r"\b(?:first|second|third|one|single|final|next|another|cleanup|review) pass\b|\bpass[- ]thr\w+",
        "",
        example=("first pass", "unknown"),
    ),
    Phrase(
        "compound with a verdict word",
        r"\b(?:blue[/-]green|red[- ]team|open[- ]source|clean[- ]?up|clean (?:checkout|clone|state))\b",
        "",
        example=("red team briefed", "unknown"),
    ),
    Phrase(
        "colour or rate",
        r"\b(?:red|green) (?:button|banner|badge|colou?r|text|border|theme)s?\b|\bpass rate\b",
        "",
        example=("red button added", "unknown"),
    ),
    Phrase(
        "not reverted or blocked",
        rf"\b{_NOT} {_W}?(?:reverted|rolled back|blocked|needed|required|necessary)\b",
        "",
        example=("not reverted", "unknown"),
    ),
    Phrase(
        "nothing open",
        r"\b(?:no|nothing|none|0|zero) (?:\w+ ){0,2}(?:open|pending|skipped|todos?|blocked|remaining|left to do)\b",
        "",
        example=("nothing pending", "unknown"),
    ),
    Phrase(
        "verdict word in a name",
        r"\b(?:blocked|pending|failed|open)-\w+|\b(?:crash|revert) (?:report|log|dump|button|handler|test)\w*",
        "",
        example=("crash report added", "unknown"),
    ),
    Phrase(
        "for failed things",
        r"\bfor (?:failed|failing|broken|pending) \w+",
        "",
        example=("queue added for failed jobs", "unknown"),
    ),
    Phrase(
        "no longer failing",
        rf"\b(?:no longer|not|never|\w{{2,6}}n't|stopped) {_W}?(?:{_BAD}|break|hang|reproduces)\b",
        "",
        example=("no longer crashes", "unknown"),
    ),
    # Faults that are absent, intended or already fixed.
    Phrase(
        "zero of many failed",
        rf"(?<![\d.])\b0 ?(?:/|of|out of) ?\d+ {_W}?{_BAD}\b",
        "pass",
        example=("0/12 failed", "pass"),
    ),
    Phrase(
        "no faults",
        rf"(?<![\w.=:])(?<!exit )(?<!code )(?:no|0|zero|none|nothing|without) {_W}{{0,2}}?(?:{_FAULTS}|{_BAD})\b"
        rf"(?: (?:or|and) {_FAULTS})?",
        _no_faults,
        example=("no failures", "pass"),
    ),
    Phrase(
        "fault count of zero",
        rf"\b(?:{_FAULTS}|failed|failing) ?[:=] ?(?:0|none)\b",
        "clear",
        example=("failed: 0", "pass"),
    ),
    Phrase(
        "deliberate fault",
        rf"\b(?:injected|expected|seeded|planted|simulated|deliberate|induced|intentional) {_W}?{_FAULTS}",
        "",
        example=("injected failure", "unknown"),
    ),
    Phrase(
        "failed as expected",
        rf"(?:\b{_BAD}|{_EXIT}\d+)\b[^;.,]{{0,60}}?,? ?{_MEANT}|\bcorrectly {_BAD}",
        "",
        example=("failed as expected", "unknown"),
    ),
    Phrase(
        "fixed the fault",
        rf"\b(?:fixed|fixes|resolved|handles|caught|cleared) (?!but|and|still|then){_W}{{0,3}}?"
        rf"(?:{_FAULTS}|{_BAD})\b",
        "",
        example=("fixed the crash", "unknown"),
    ),
    Phrase(
        "fault was fixed",
        rf"\b(?:\d+ )?{_FAULTS} (?:was |were |is |are )?(?:fixed|resolved|caught|handled|gone|cleared)\b",
        "",
        example=("crash fixed", "unknown"),
    ),
    Phrase(
        "failed before the fix",
        rf"\b{_BAD} (?:before|without the|on the old)\b(?=[^.]{{0,80}}\b{_GOOD}\b)",
        "",
        example=("failed without the patch, passes with it", "pass"),
    ),
    # Verdicts that are negated, hedged or partial.
    Phrase(
        "not checked",
        rf"\b{_NOT} (?:yet |been |be |fully |\w{{2,12}}ly ){{0,3}}{_CHECKED}\b",
        "unverified",
        example=("not verified", "unverified"),
    ),
    Phrase(
        "no tests",
        rf"\b(?:no|0|zero|nothing) {_W}?(?:tests?|checks?|verification|proof)\b|\bnothing {_CHECKED}",
        "unverified",
        example=("no tests", "unverified"),
    ),
    Phrase(
        "without checking",
        rf"\bwithout {_W}?(?:test(?:s|ing)|verif\w+|running|checking)\b",
        "unverified",
        example=("merged without testing", "unverified"),
    ),
    Phrase(
        "hedged pass",
        rf"\b(?:should|may|might|probably|likely|seems?|appears?|expected|ought|assumed?|presumably|hope\w*|think) "
        rf"{_W}{{0,2}}?"
        rf"(?:{_GOOD}|work(?:s|ing)?|fine|fix(?:ed)?)\b|\b{_GOOD}\?",
        "unverified",
        example=("should pass", "unverified"),
    ),
    Phrase(
        "not finished",
        rf"\b{_NOT} (?:yet |been )?(?:done|finished|started|complete|implemented|merged|ready|decided)|\bnot yet",
        "open",
        example=("not done", "open"),
    ),
    Phrase(
        "pass still to come",
        rf"\b(?:until|once|when|if|needs? to|must|will) {_W}{{0,4}}?{_GOOD}\b",
        "open",
        example=("merge once tests pass", "open"),
    ),
    Phrase(
        "not passing",
        rf"\b(?:{_NOT}|no|none|nothing|0) {_W}{{0,2}}?(?:{_GOOD}|works|worked)\b|\b{_NOT} {_W}?work(?:ing)?\b",
        "fail",
        example=("not passing", "fail"),
    ),
    Phrase(
        "does not build or help",
        rf"\b{_NOT} {_W}?(?:compil\w+|build\w*|start|boot|load|fix\w*|help|match|met|meet|converge|connect|finish"
        r"|resolved?|install|respond\w*)\b|\bno luck\b",
        "fail",
        example=("does not compile", "fail"),
    ),
    Phrase(
        "only some pass",
        rf"\b(?:mostly|half|only|some|most|few|almost all|nearly all|stopped|[1-9]\d%(?<!\d{{3}}%)) "
        rf"{_W}{{0,3}}?pass\w*",
        "fail",
        example=("most tests pass", "fail"),
    ),
    Phrase(
        "pass with an exception",
        rf"\b{_GOOD},? {_W}{{0,2}}?(?:except|apart from|other than|save for|bar)\b",
        "fail",
        example=("green except lint", "fail"),
    ),
    Phrase(
        "pass and then a ratio",
        rf"\b{_GOOD}[:,]? \(?(\d{{1,9}}) ?(?:/|of) ?(\d{{1,9}})\b",
        _pass_count,
        example=("passed 3/5", "fail"),
    ),
    # Numbers.
    Phrase(
        "exit code or diff of zero",
        rf"{_EXIT}0\b|\b(?:pixel[- ]?)?diffs?[ :=]{{1,2}}0(?![.\d])",
        "pass",
        example=("exit 0", "pass"),
    ),
    Phrase(
        "non-zero exit code",
        rf"{_EXIT}(?:-?\d+|non-?zero)|\bnon-?zero exit|\bsig(?:segv|kill|abrt)\b",
        "fail",
        example=("exit 1", "fail"),
    ),
    Phrase(
        "ratio",
        rf"(?<![\w/.])(\d{{1,9}}) ?(?:/|of|out of) ?(\d{{1,9}})(?![\d/])(?! {_W}{{0,2}}?(?:{_BAD}|skipped))"
        rf"( {_W}{{0,2}}?{_GOOD}\b| (?:tests|checks|specs)$)?",
        _ratio,
        example=("3/5 passed", "fail"),
    ),
    Phrase(
        "counted faults",
        rf"\b[1-9]\d{{0,8}} (?:new |\w{{2,12}} )?{_FAULTS}"
        r"(?= ?(?:$|[,;.(]|in\b|on\b|remain|left|found|from|after))",
        "fail",
        example=("3 errors", "fail"),
    ),
    Phrase(
        "server error",
        r"\b(?:returns?|returned|returning|got|http|status|responds?(?: with)?) (?:a )?5\d\d\b(?! ?(?:ms|rows))",
        "fail",
        example=("returns 500", "fail"),
    ),
    # Plain words.
    Phrase(
        "failure word",
        rf"\b{_BAD}\b(?![_-]\w)|[❌✗✘💥🔴]|失败|未通过|不通过|失敗",
        "fail",
        example=("failed", "fail"),
    ),
    Phrase(
        "clause that opens with an error",
        r"(?:^|[;,.] )(?:error|fatal|timeout|regression|panic|mismatch|killed)(?:$|[:;,.]| (?:in|on|at|found)\b)",
        "fail",
        example=("error: bad table", "fail"),
    ),
    Phrase(
        "kind of error",
        r"\b(?:build|compile|compiler|type|syntax|import|link|linker|lint|runtime|assertion) errors?\b(?! mess)",
        "fail",
        example=("syntax error", "fail"),
    ),
    Phrase(
        "exception name",
        r"\b(?:type|value|key|import|assertion|attribute|syntax|runtime|notfound)error\b|\bsegmentation fault",
        "fail",
        example=("KeyError", "fail"),
    ),
    Phrase(
        "system error",
        r"\b(?:permission denied|connection refused|command not found|no space left)\b",
        "fail",
        example=("permission denied", "fail"),
    ),
    Phrase(
        "still wrong",
        rf"\bstill {_W}?(?:{_FAULTS}|wrong|leaking|reproduc\w+|happens|occurs|missing|present|slow|there|off)\b",
        "fail",
        example=("still slow", "fail"),
    ),
    Phrase(
        "fault remains",
        rf"\b(?:{_FAULTS}|bug|problem) (?:remains?|persists?)\b|\b(?:with|has|new) {_FAULTS}(?! mess)",
        "fail",
        example=("bug remains", "fail"),
    ),
    Phrase(
        "reversal word",
        r"\b(?:reverted|revert$|rolled[ -]back|rollback$|backed (?:it )?out|discard(?:ed)?|undone|undid|abandoned"
        r"|withdrawn|scrapped)\b|^(?:revert|dropped$|rejected(?=$|[;,:.(]))|已?回滚",
        "reverted",
        example=("rolled back", "reverted"),
    ),
    Phrase(
        "unverified word",
        r"\b(?:inconclusive|un(?:verified|tested|confirmed|proven|checked|validated|measured|clear|sure)|skipped"
        r"|skip$|assumed|needs? (?:\w+ )?(?:verif|test|confirm|check)\w*|no way to)\b|未验证|未测试",
        "unverified",
        example=("inconclusive", "unverified"),
    ),
    Phrase(
        "unfinished word",
        r"(?:^|[;,.:(] ?|\b(?:still|left|remains?|stays?|is|\d+) )open\b(?! (?:in|the|file|to|api|graph))"
        r"|\b(?:in[ _-]progress|in[ -]flight|wip|pending|todo|tbd|blocked(?! (?:\d|the|all|as|with))|blocker|waiting"
        r"|awaiting|underway|ongoing|unfinished|incomplete|unresolved|outstanding|deferred|postponed|paused|parked"
        r"|on hold|queued|stuck|partial(?:ly)?|half (?:done|way)|to be (?:done|\w+ed)|yet to|still (?:to|need\w*)"
        r"|ready (?:to|for)|fix (?:prepared|drafted)|follow[- ]?up (?:needed|required)|left to do|remaining$"
        r"|(?:in|under) review|will (?:retry|re-?run|revisit|continue))\b|[⏳🚧]|进行中|待",
        "open",
        example=("in progress", "open"),
    ),
    Phrase(
        "work under way",
        r"(?:^|[;,] |\bstill )(?:implement|investigat|runn|work(?=ing on)|debugg|build|test|fix|retry|verify|try"
        r"|migrat|draft|writ|deploy|monitor|bisect|review|start|continu|rerunn|look|check|profil|refactor)ing\b"
        r"|^(?:to do|started|planned|next)\b|(?:^|[;,] )needs?\b",
        "open",
        example=("investigating", "open"),
    ),
    Phrase(
        "reservation",
        r"\b(?:but|however|though|although|yet|wrong|incorrect|corrupt\w*|data loss)\b|\w 5\d\ds?(?=$|[;,.])",
        "doubt",
        example=("passes but slowly", "unknown"),
    ),
    Phrase(
        "success word",
        rf"\b(?:{_GOOD}|verified|confirmed|validated|works|all good|lgtm|proven|healthy)\b|[✅✓✔🟢]|通过|成功",
        "pass",
        example=("verified", "pass"),
    ),
]


@cache
def _compiled() -> list[tuple[re.Pattern[str], Signal | _SignalReader]]:
    return [(re.compile(phrase.pattern), phrase.signal) for phrase in PHRASES]


def _signals(text: str) -> set[Signal]:
    found: set[Signal] = set()
    for pattern, signal in _compiled():
        if pattern.search(text):
            if isinstance(signal, str):
                found.add(signal)
            else:
                found.update(map(signal, pattern.finditer(text)))
            text = pattern.sub("~", text)
    return found


@lru_cache(maxsize=200_000)
def read_outcome(result: str) -> Outcome:
    """The outcome that a result states. A failure that still stands outranks a pass in the same cell."""
    unstyled = re.sub(r"\x1b\[[0-9;:]*m|[*`]", "", result)
    text = " ".join(unstyled.lower().replace("’", "'").split())
    may_hold_ratio = "/" in text or " of " in text
    if not may_hold_ratio:
        text = re.sub(r"\d{2,}", _shorten, text)
    return _read(text)


def _shorten(number: re.Match[str]) -> str:
    """A stand-in that the patterns read the same way, so results that differ in a number share a cache entry."""
    if number[0] == "100" or not int(number[0][:9]):
        return number[0][:3]
    is_server_error = len(number[0]) == 3 and number[0][0] == "5"
    return "500" if is_server_error else "11"


@lru_cache(maxsize=20_000)
def _read(text: str) -> Outcome:
    if text.startswith(REFUSAL_PREFIX):
        return "unknown"
    found = _signals(text.replace("not_", "not "))
    if "fail" in found and _recovered(text):
        found -= {"fail", "doubt"}
        found.add("pass")
    if "fail" in found and "still" in text:
        found.discard("reverted")  # "reverted, still failing" is a failure
    for outcome in _STRONGEST_FIRST:
        if outcome in found:
            return outcome
    # A pass with a "but" that is not understood is no pass.
    return "pass" if found & {"pass", "clear"} and "doubt" not in found else "unknown"


def _recovered(text: str) -> bool:
    """Whether what failed is said, later in the cell, to pass after a fix or a rerun."""
    recoveries = list(re.finditer(_RECOVERY, text))
    if not recoveries:
        return False
    recovery = recoveries[-1]
    before = text[: recovery.start()]
    after = text[recovery.start() :]
    if re.search(r"\b(still|remains?|other|rest)\b", before) or {"fail", "doubt"} & _signals(after):
        return False
    if re.search(r"\b(other|rest|else|only|fixed (one|some|most))\b", after):
        return False
    # What now passes must be something that the text named earlier.
    last_clause = re.split(r",| and ", recovery[0])[-1]
    return _words(last_clause) - _ANY_SUBJECT <= _words(before)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", text))
