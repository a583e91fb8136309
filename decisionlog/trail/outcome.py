"""The outcome in a `result` cell's free text.

Phrases are taken out of the text in order, the most specific first, so that "0 failed" and
"not verified" are gone before "failed" and "verified" are looked for.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Literal, get_args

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


def _ratio(match: re.Match[str]) -> str:
    done, total = int(match[1]), int(match[2])
    if done == total:
        return "pass" if done else ""
    return "fail" if done < total and (match[3] or match.start() == 0 == len(match.string[match.end() :])) else ""


# Each entry is a pattern and what it signals; "" only takes the phrase out of play.
_PHRASES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    # Words that only look like verdicts.
    (r"https?://\S+|(?<![\w./-])[\w./-]{1,80}\.[a-z]{1,4}\b(?<![a-z]\.ok)", ""),
    (r"\bfail[- ](?:safe|fast|closed|open|over)\b|\bfails (?:closed|open|fast|safely|gracefully|over)\b", ""),
    (r"\bfailure[- ](?:modes?|paths?|cases?|handling|injection|messages?|rates?)\b|\bpass/fail\b", ""),
    (r"\b(?:first|second|third|one|single|final|next|another|cleanup|review) pass\b|\bpass[- ]thr\w+", ""),
    (r"\b(?:blue[/-]green|red[- ]team|open[- ]source|clean[- ]?up|clean (?:checkout|clone|state))\b", ""),
    (r"\b(?:red|green) (?:button|banner|badge|colou?r|text|border|theme)s?\b|\bpass rate\b", ""),
    (rf"\b{_NOT} {_W}?(?:reverted|rolled back|blocked|needed|required|necessary)\b", ""),
    (r"\b(?:no|nothing|none|0|zero) (?:\w+ ){0,2}(?:open|pending|skipped|todos?|blocked|remaining|left to do)\b", ""),
    (r"\b(?:blocked|pending|failed|open)-\w+|\b(?:crash|revert) (?:report|log|dump|button|handler|test)\w*", ""),
    (r"\bfor (?:failed|failing|broken|pending) \w+", ""),
    (rf"\b(?:no longer|not|never|\w{{2,6}}n't|stopped) {_W}?(?:{_BAD}|break|hang|reproduces)\b", ""),
    # Trouble that was counted and is absent, or that was the point.
    (rf"(?<![\d.])\b0 ?(?:/|of|out of) ?\d+ {_W}?{_BAD}\b", "pass"),
    (rf"(?<![\w.=:])(?<!exit )(?<!code )(?:no|0|zero|none|nothing|without) {_W}{{0,2}}?(?:{_FAULTS}|{_BAD})\b"
     rf"(?: (?:or|and) {_FAULTS})?", lambda m: "fail" if re.search(_GOOD, m[0]) else "clear"),
    (rf"\b(?:{_FAULTS}|failed|failing) ?[:=] ?(?:0|none)\b", "clear"),
    (rf"\b(?:injected|expected|seeded|planted|simulated|deliberate|induced|intentional) {_W}?{_FAULTS}", ""),
    (rf"(?:\b{_BAD}|{_EXIT}\d+)\b[^;.,]{{0,60}}?,? ?{_MEANT}|\bcorrectly {_BAD}", ""),
    (rf"\b(?:fixed|fixes|resolved|handles|caught|cleared) (?!but|and|still|then){_W}{{0,3}}?"
     rf"(?:{_FAULTS}|{_BAD})\b", ""),
    (rf"\b(?:\d+ )?{_FAULTS} (?:was |were |is |are )?(?:fixed|resolved|caught|handled|gone|cleared)\b", ""),
    (rf"\b{_BAD} (?:before|without the|on the old)\b(?=[^.]{{0,80}}\b{_GOOD}\b)", ""),
    # Verdicts turned round.
    (rf"\b{_NOT} (?:yet |been |be |fully |\w{{2,12}}ly ){{0,3}}{_CHECKED}\b", "unverified"),
    (rf"\b(?:no|0|zero|nothing) {_W}?(?:tests?|checks?|verification|proof)\b|\bnothing {_CHECKED}", "unverified"),
    (rf"\bwithout {_W}?(?:test(?:s|ing)|verif\w+|running|checking)\b", "unverified"),
    (rf"\b(?:should|may|might|probably|likely|seems?|appears?|expected|ought|assumed?|presumably|hope\w*|think) "
     rf"{_W}{{0,2}}?"
     rf"(?:{_GOOD}|work(?:s|ing)?|fine|fix(?:ed)?)\b|\b{_GOOD}\?", "unverified"),
    (rf"\b{_NOT} (?:yet |been )?(?:done|finished|started|complete|implemented|merged|ready|decided)|\bnot yet", "open"),
    (rf"\b(?:until|once|when|if|needs? to|must|will) {_W}{{0,4}}?{_GOOD}\b", "open"),
    (rf"\b(?:{_NOT}|no|none|nothing|0) {_W}{{0,2}}?(?:{_GOOD}|works|worked)\b|\b{_NOT} {_W}?work(?:ing)?\b", "fail"),
    (rf"\b{_NOT} {_W}?(?:compil\w+|build\w*|start|boot|load|fix\w*|help|match|met|meet|converge|connect|finish"
     r"|resolved?|install|respond\w*)\b|\bno luck\b", "fail"),
    (rf"\b(?:mostly|half|only|some|most|few|almost all|nearly all|stopped|[1-9]\d%(?<!\d{{3}}%)) "
     rf"{_W}{{0,3}}?pass\w*", "fail"),
    (rf"\b{_GOOD},? {_W}{{0,2}}?(?:except|apart from|other than|save for|bar)\b", "fail"),
    (rf"\b{_GOOD}[:,]? \(?(\d{{1,9}}) ?(?:/|of) ?(\d{{1,9}})\b", lambda m: "pass" if m[1] == m[2] else "fail"),
    # Numbers.
    (rf"{_EXIT}0\b|\b(?:pixel[- ]?)?diffs?[ :=]{{1,2}}0(?![.\d])", "pass"),
    (rf"{_EXIT}(?:-?\d+|non-?zero)|\bnon-?zero exit|\bsig(?:segv|kill|abrt)\b", "fail"),
    (rf"(?<![\w/.])(\d{{1,9}}) ?(?:/|of|out of) ?(\d{{1,9}})(?![\d/])(?! {_W}{{0,2}}?(?:{_BAD}|skipped))"
     rf"( {_W}{{0,2}}?{_GOOD}\b| (?:tests|checks|specs)$)?", _ratio),
    (rf"\b[1-9]\d{{0,8}} (?:new |\w{{2,12}} )?{_FAULTS}"
     r"(?= ?(?:$|[,;.(]|in\b|on\b|remain|left|found|from|after))", "fail"),
    (r"\b(?:returns?|returned|returning|got|http|status|responds?(?: with)?) (?:a )?5\d\d\b(?! ?(?:ms|rows))", "fail"),
    # Plain words.
    (rf"\b{_BAD}\b(?![_-]\w)|[❌✗✘💥🔴]|失败|未通过|不通过|失敗", "fail"),
    (r"(?:^|[;,.] )(?:error|fatal|timeout|regression|panic|mismatch|killed)(?:$|[:;,.]| (?:in|on|at|found)\b)", "fail"),
    (r"\b(?:build|compile|compiler|type|syntax|import|link|linker|lint|runtime|assertion) errors?\b(?! mess)", "fail"),
    (r"\b(?:type|value|key|import|assertion|attribute|syntax|runtime|notfound)error\b|\bsegmentation fault", "fail"),
    (r"\b(?:permission denied|connection refused|command not found|no space left)\b", "fail"),
    (rf"\bstill {_W}?(?:{_FAULTS}|wrong|leaking|reproduc\w+|happens|occurs|missing|present|slow|there|off)\b", "fail"),
    (rf"\b(?:{_FAULTS}|bug|problem) (?:remains?|persists?)\b|\b(?:with|has|new) {_FAULTS}(?! mess)", "fail"),
    (r"\b(?:reverted|revert$|rolled[ -]back|rollback$|backed (?:it )?out|discard(?:ed)?|undone|undid|abandoned"
     r"|withdrawn|scrapped)\b|^(?:revert|dropped$|rejected(?=$|[;,:.(]))|已?回滚", "reverted"),
    (r"\b(?:inconclusive|un(?:verified|tested|confirmed|proven|checked|validated|measured|clear|sure)|skipped"
     r"|skip$|assumed|needs? (?:\w+ )?(?:verif|test|confirm|check)\w*|no way to)\b|未验证|未测试", "unverified"),
    (r"(?:^|[;,.:(] ?|\b(?:still|left|remains?|stays?|is|\d+) )open\b(?! (?:in|the|file|to|api|graph))"
     r"|\b(?:in[ _-]progress|in[ -]flight|wip|pending|todo|tbd|blocked(?! (?:\d|the|all|as|with))|blocker|waiting"
     r"|awaiting|underway|ongoing|unfinished|incomplete|unresolved|outstanding|deferred|postponed|paused|parked"
     r"|on hold|queued|stuck|partial(?:ly)?|half (?:done|way)|to be (?:done|\w+ed)|yet to|still (?:to|need\w*)"
     r"|ready (?:to|for)|fix (?:prepared|drafted)|follow[- ]?up (?:needed|required)|left to do|remaining$"
     r"|(?:in|under) review|will (?:retry|re-?run|revisit|continue))\b|[⏳🚧]|进行中|待", "open"),
    (r"(?:^|[;,] |\bstill )(?:implement|investigat|runn|work(?=ing on)|debugg|build|test|fix|retry|verify|try"
     r"|migrat|draft|writ|deploy|monitor|bisect|review|start|continu|rerunn|look|check|profil|refactor)ing\b"
     r"|^(?:to do|started|planned|next)\b|(?:^|[;,] )needs?\b", "open"),
    (r"\b(?:but|however|though|although|yet|wrong|incorrect|corrupt\w*|data loss)\b|\w 5\d\ds?(?=$|[;,.])", "doubt"),
    (rf"\b(?:{_GOOD}|verified|confirmed|validated|works|all good|lgtm|proven|healthy)\b|[✅✓✔🟢]|通过|成功", "pass"),
]  # fmt: skip


@cache
def _compiled() -> list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]]:
    return [(re.compile(pattern), signal) for pattern, signal in _PHRASES]


def _signals(text: str) -> set[str]:
    found: set[str] = set()
    for pattern, signal in _compiled():
        if pattern.search(text):
            found.update(signal if isinstance(signal, str) else signal(m) for m in pattern.finditer(text))
            text = pattern.sub("~", text)
    return found


@lru_cache(maxsize=200_000)
def read_outcome(result: str) -> Outcome:
    """Trouble that still stands outranks a pass in the same cell."""
    text = " ".join(re.sub(r"\x1b\[[0-9;:]*m|[*`]", "", result).lower().replace("’", "'").split())
    return _read(re.sub(r"\d{2,}", _shorten, text) if "/" not in text and " of " not in text else text)


def _shorten(number: re.Match[str]) -> str:
    # Results that differ only in a count or a duration share one reading, which long trails need.
    if number[0] == "100" or not int(number[0][:9]):
        return number[0][:3]
    return "500" if len(number[0]) == 3 and number[0][0] == "5" else "11"


@lru_cache(maxsize=20_000)
def _read(text: str) -> Outcome:
    if text.startswith(REFUSAL_PREFIX):
        return "unknown"
    found = _signals(text.replace("not_", "not "))
    if "fail" in found and _recovered(text):
        found = (found - {"fail", "doubt"}) | {"pass"}
    for outcome in _STRONGEST_FIRST:
        if outcome in found and not (outcome == "reverted" and "fail" in found and "still" in text):
            return outcome
    # A pass with a "but" that is not understood is no pass.
    return "pass" if found & {"pass", "clear"} and "doubt" not in found else "unknown"


def _recovered(text: str) -> bool:
    """Whether what failed is said, later in the cell, to pass after a fix or a rerun."""
    recoveries = list(re.finditer(_RECOVERY, text))
    if not recoveries:
        return False
    before, after = text[: recoveries[-1].start()], text[recoveries[-1].start() :]
    if re.search(r"\b(still|remains?|other|rest)\b", before) or {"fail", "doubt"} & _signals(after):
        return False
    subject = set(re.findall(r"[a-z]{3,}", re.split(r",| and ", recoveries[-1][0])[-1])) - _ANY_SUBJECT
    return subject <= set(re.findall(r"[a-z]{3,}", before)) and not re.search(
        r"\b(other|rest|else|only|fixed (one|some|most))\b", after
    )
