"""Pass or fail, as a result's words give it.

They are taken out of the text in order, so "0 failed" and "not verified" are gone before "failed" and "verified"
are looked for.
"""

import re
from collections.abc import Callable
from enum import StrEnum, auto
from functools import cache
from typing import NamedTuple

from decisionlog.regex import Regex
from decisionlog.sieve import Sieve

WORD = r"(?:[\w/'-]{1,30} )"
CLAUSE_START = r"(?:^|(?<=[;,.:—] )|(?<=[(；，]))"
CLAUSE_END = r"(?= ?(?:$|[;,.:()!—；，]))"
# What follows a word that is said of its subject, as in "3 errors in the parser". A noun follows one that only
# names a thing, as in "error page".
NO_NOUN_NEXT = rf"(?:{CLAUSE_END}|(?= (?:in|on|at|after|during|from|for|by|with|under|until|and|but|because|-) ))"

# Not the end of a version, a name or an exit status.
ZERO = r"(?<![\w.=:/#-])(?<!exit )(?<!code )(?<!status )(?<!exited )(?<!exits )(?:no|0|zero|none|nothing)"
COUNT = r"(?<![\w./#-])(?:[1-9]\d{0,8}|one|two|three|four|five|six|several)"
NOT = r"(?:not|never|no longer|cannot|unable to|\w{2,6}n't|without being)"

GOOD = r"(?:pass(?:ed|es|ing)?|green|ok|succeed(?:ed|s)?|success(?:ful(?:ly)?)?|clean)"
BAD = (
    r"(?:fail(?:ed|s|ing)?|red|broke|broken|(?<![+&,] )breaks|crash(?:ed|es|ing)|errored|errors out"
    r"|tim(?:ed|es|ing) out|hung|hangs|segfault(?:ed|s)|panic(?:ked|s)"
    r"|oom(?:[ -]?killed)?|out of memory|aborted|regressed"
    r"|deadlock(?:ed|s)|flaky|unsuccessful|died|killed (?:by|after)|gave up|core dumped|threw|throws|nok|ko)"
)
FAULT = (
    r"(?:fail(?:ures?|s)|errors?|regressions?|violations?|crash(?:es)?|timeouts?|mismatch(?:es)?|leaks?|flakes?"
    r"|panics?|exceptions?|vulnerabilit(?:y|ies)|conflicts?|deadlocks?|segfaults?|hangs?|traceback)"
)
EXIT = r"\b(?:exit(?:ed|s)?|rc|return code|returncode)(?: with)?(?: code| status)?[ :=]{0,3}"
TROUBLE = rf"(?:\b{BAD}|\b{FAULT}|{EXIT}[1-9]\d{{0,2}})\b"

CHECK = (
    r"(?:tests?|specs?|suites?|checks?|builds?|ci|e2e|lint|typecheck|smoke|integration|gates?|jobs?|pipeline"
    r"|verification|validation|review|benchmarks?)"
)
CHECKED = (
    r"(?:verif(?:y|ied)|test(?:ed)?|(?:re-?)?run|ran|check(?:ed)?|confirm(?:ed)?|validated?|proven?|proved|tell"
    r"|exercised?|measured?|reproduced?|repro|executed?|tried|attempted|benchmarked|reviewed|assessed|driven)"
)
GOAL = r"(?:aim|goal|objective|target|predicate|budget|criteri(?:a|on)|requirement|threshold)s?"


class Signal(StrEnum):
    """What one phrase says. The three that end in LEFT state a remainder, which no opening verdict outranks."""

    NOTHING = auto()  # only hides the phrase from later patterns
    PASS = auto()
    DOUBT = auto()  # cancels a pass
    REVERTED = auto()
    FAIL = auto()
    OPEN = auto()
    UNVERIFIED = auto()
    FAILURE_LEFT = auto()
    WORK_LEFT = auto()
    CHECK_LEFT = auto()


_SignalReader = Callable[[re.Match[str]], Signal]


class Phrase(NamedTuple):
    """One pattern of wording and what it signals. Its example is a result that is misread without it."""

    name: str
    pattern: str
    signal: Signal | _SignalReader
    example: tuple[str, str]


def _ratio(match: re.Match[str]) -> Signal:
    done = int(match["done"])
    total = int(match["total"])
    if done == total > 0:
        return Signal.PASS
    # "3/5" could be a date or a step. It counts tests if a word beside it says so, or if it is the whole cell.
    counts_tests = match["before"] or match["after"] or match[0] == match.string
    if done < total and counts_tests:
        return Signal.FAILURE_LEFT
    return Signal.NOTHING


_MEANT = r"\b(?:as (?:expected|designed|intended|planned|required|it should|predicted)|by design|on purpose)"
_STAGED = r"(?:injected|seeded|planted|simulated|deliberate(?:ly)?|induced|intentional(?:ly)?|forced|mutants?)"
_BEFORE_FIX = r"(?:baseline|(?:old|unpatched|unfixed) (?:code|build|version|binary)|(?:before|without) the \w+|pre-fix)"
_THE_FIX = r"(?:the |my |this )?(?:fix(?:es|ing)?|patch|change|correction|implement\w*|guard)\b"
# When a test is meant to be red.
_AHEAD_OF_FIX = rf"(?:(?:before|prior to|without) {_THE_FIX}(?! too| as well)|pre-fix|(?<!the )first{CLAUSE_END})"
_OLD = rf"(?:old|previous|original|unfixed|unpatched)(?! {CHECK}\b)"
_NEW = r"(?:new|revised|fixed|patched|corrected)"
_MENDED = r"(?:fixed|resolved|caught|handled|cleared|closed|gone|removed|repaired)"
_BAD_INPUT = r"(?:bad|invalid|malformed|expired|forged|oversized|unsigned|negative(?= (?:amount|value|number)))"
# What a product handles, as opposed to what checks it.
_RECORDS = r"(?:messages|requests|logins|payments|uploads|deliveries|orders|users|accounts|events|emails|records)"
_A_PART = rf"(?:\d{{1,9}} ?(?:/|of|out of) ?\d{{1,9}}|half|some|most|few) {WORD}{{0,2}}?{GOOD}"
# The rest of a count has yet to report. A fix or a review that is under way says nothing of the kind.
_REST_UNDER_WAY = (
    r"(?![^;,]{0,60}\b(?:fix|debug|investigat|re-?run|retr[yi]|review|approv|merg))[^;,]{0,60}?"
    r"\b(?:in[ -](?:flight|progress)|pending|queued|under ?way|ongoing|waiting|to go|not (?:yet )?(?:started|finished)"
    r"|(?<!when )(?<!while )(?:runn|build|compil|link|download|upload|install|execut|load|train|start)ing)\b"
)
_PROGRESS = rf"\b{_A_PART}(?= so far\b|[^;,]{{0,30}}?(?:[;,.]| and| with| \() ?{_REST_UNDER_WAY})"
_UNAVAILABLE = (
    r"(?:(?:is|was|are|were|remains?|still) ){0,2}(?:unavailable|impossible|not (?:available|possible))\b"
    r"(?! (?:to|for) (?:guests|users))"
)
_MEANS_OF_CHECKING = (
    r"(?:docker|playwright|browser|chrom\w+|[es]i?mulator|device|hardware|gpu|xcode|runner|credentials)s?"
)

# Words that only look like verdicts.
_LOOKALIKES = [
    Phrase(
        "link, file name or quotation",
        r"https?://\S+|(?<![\w./-])[\w./-]{1,80}\.[a-z]{1,4}\b(?<![a-z]\.ok)|(?<=\w )[\"“][^\"”]{1,80}[\"”]",
        Signal.NOTHING,
        example=("wrote failed.log", "unknown"),
    ),
    Phrase(
        "compound",
        r"\b(?:fail|failed|pass|red|green|open|clean|blocked|pending|broken)-\w+|\bpass/fail\b|\bblue[/-]green\b"
        r"|\bfail(?:s|ed)? (?:safe(?:ly)?|fast|closed|open|over(?! \w*\d| half| the))\b"
        r"|\b(?:red team|open source|pass rate|pass(?:ed|es)? through)\b"
        r"|\b(?:red|green) (?:button|banner|badge|colou?r|text|border|theme)s?\b",
        Signal.NOTHING,
        example=("red team briefed", "unknown"),
    ),
    Phrase(
        "pass as a round of work",
        r"\b(?:a|first|second|third|one|single|final|next|another|cleanup|review|manual) pass\b",
        Signal.NOTHING,
        example=("first pass", "unknown"),
    ),
    Phrase(
        "trouble denied",
        rf"\b(?:{NOT}|stopped) {WORD}?(?:{BAD}|break|crash|hang|reproduces|reverted|rolled back|blocked|needed"
        rf"|required|skipped|pending)\b|{ZERO} {WORD}{{0,3}}?(?:open|pending|skipped|todos?|blocked|blockers?"
        r"|remain(?:s|ing)?|outstanding|unresolved|left(?: to do)?)\b(?<!failures remain)",
        Signal.NOTHING,
        example=("no longer crashes", "unknown"),
    ),
    Phrase(
        "no faults",
        rf"(?:{ZERO}|\bwithout)(?: ?(?:/|of|out of) ?\d+)? (?:(?!{GOOD} ){WORD}){{0,2}}?(?:{FAULT}|{BAD})\b"
        rf"(?: (?:or|and) {FAULT})?(?: remain\w*)?|\b(?:{FAULT}|{BAD})(?: {CHECK})? ?[:=] ?(?:0|none)\b",
        Signal.PASS,
        example=("0 failed", "pass"),
    ),
]

# A failure that is said to stand. These come before the excuses, so "still fails when offline" is a failure.
_STANDING = [
    Phrase(
        "still wrong",
        rf"\b(?:still|keeps?) {WORD}?(?:{FAULT}|{BAD}|wrong|leaking|reproduc\w+|happens|occurs|missing|slow)\b"
        rf"(?![^;]{{0,60}}(?:{_MEANT}|{_STAGED}))"
        rf"|\b(?:{FAULT}|bugs?|problems?) (?:remains?|remaining|persists?|(?:is |are )?still (?:present|there))\b"
        rf"|\bremains? {BAD}\b|{CLAUSE_START}(?:the )?same {FAULT} (?:as|again)\b"
        rf"|\b{BAD} (?:both )?before (?:{_THE_FIX} )?and after\b",
        Signal.FAILURE_LEFT,
        example=("still slow", "fail"),
    ),
]

# Failures that were intended, are over, or are only spoken of.
_EXCUSED = [
    Phrase(
        "failure that was meant",
        rf"{TROUBLE}(?=[^;.]{{0,60}}?{_MEANT}|[,:]? \(?expected(?:$|[;.)]))"
        rf"|\b(?:correctly|expected(?: to)?|must) {TROUBLE}",
        Signal.NOTHING,
        example=("failed as expected", "unknown"),
    ),
    Phrase(
        "test that was seen red first",
        rf"(?:{COUNT} {WORD}{{0,2}}?)?{TROUBLE} (?:(?!and |but ){WORD}){{0,3}}?(?={_AHEAD_OF_FIX})"
        rf"|{TROUBLE} {WORD}?(?=on (?:the )?(?:main|master|base|parent)\b.{{0,60}}\b{GOOD} (?:on|with|after)\b)"
        rf"|(?:\b{_OLD} {WORD}{{1,2}}?{BAD}(?: the \w+ regression)?|{BAD} (?:on|against) (?:the )?{_OLD})\b"
        rf"(?=.{{0,80}}\b(?:{_NEW} {WORD}{{0,2}}?{GOOD}|{GOOD} (?:on|with|against) (?:the )?{_NEW})\b)"
        rf"|\b(?:reproduced (?:\w+ )?(?:with|by|in) an?|initially|confirmed|watched it|saw it) {BAD}\b"
        rf"(?=.{{0,80}}\b{GOOD}\b)|\bred ?/ ?(?=green)",
        Signal.NOTHING,
        example=("red regression before fix; 9 tests pass", "pass"),
    ),
    Phrase(
        "failure that was staged",
        rf"{TROUBLE}(?= (?:\w+ )?(?:on|with|against|for|under) {WORD}{{0,2}}?(?:{_STAGED}|{_BEFORE_FIX})\b"
        r"| (?:with|when|once) the (?:fix|patch|guard) (?:is )?(?:removed|disabled|taken out)"
        rf"| (?:before(?! the \w+ (?:step|stage))|without the|first)\b[^.]{{0,80}}\b{GOOD}\b)"
        rf"|\b(?:{_STAGED}|{_BEFORE_FIX}):? {WORD}{{0,3}}?{TROUBLE}",
        Signal.NOTHING,
        example=("failed on the old code, passes here", "pass"),
    ),
    Phrase(
        "failing as behaviour",
        r"\b(?:fails?|throws|errors out|times out|(?:goes|turns) red|exits (?:with )?(?:\d+|non-?zero))"
        rf"(?= {WORD}{{0,3}}?(?:if|when|whenever|unless|from (?:here|now) on|instead)\b"
        rf"| {WORD}{{0,2}}?(?:on|for|with) (?:an?|any|missing|unknown|{_BAD_INPUT}) (?!{WORD}?{FAULT})"
        r"| (?:loudly|early|cleanly|clearly|gracefully)|[^;.]{0,40} otherwise\b)"
        rf"|\b{_BAD_INPUT} {WORD}(?:now )?(?:fails?|throws?)\b"
        rf"|\bnow (?:rejects|refuses|blocks) {WORD}{{0,4}}?and fails\b"
        rf"|\b(?:any|would|will) {WORD}{{0,6}}?fails?\b|\bnow (?:fails?|throws|exits \d+) (?:on|for|the|ci)\b"
        rf"|(?<![\w/'-])(?!{CHECK} |test_|and |but ){WORD}now (?:fails?|throws|errors out|times out|exits [1-9]\d*)\b",
        Signal.NOTHING,
        example=("now fails on an oversized bundle", "unknown"),
    ),
    Phrase(
        "fault that is over",
        rf"\b(?:{_MENDED}|fixes|handles|previously|formerly|used to) (?!but|and|still|then){WORD}{{0,3}}?{TROUBLE}"
        rf"|(?:{COUNT} {WORD}?)?(?:{TROUBLE} {WORD}?)(?:was |were |is |are )?{_MENDED}\b",
        Signal.NOTHING,
        example=("fixed the 3 failures", "unknown"),
    ),
    Phrase(
        "trouble word that describes a thing",
        rf"\b(?:an?|the|for|of|on|each|every|any) (?:failed|failing|broken|flaky|pending|blocked|skipped|abandoned"
        rf"|partial|incomplete|unverified|red)\b(?!{NO_NOUN_NEXT})"
        r"|\b(?:failed|failing|broken|pending|blocked|abandoned|unverified) \w+s (?:now|are|get|go|stay|show|retry)\b"
        rf"|(?:^|(?<=[a-z]s ))(?:failed|blocked|open|pending|abandoned) {_RECORDS} (?!remain|left|still)(?=[a-z])"
        r"|\b(?:are|is|gets?) (?:now )?(?:discarded|rolled back|undone|aborted)\b",
        Signal.NOTHING,
        example=("queue added for failed jobs", "unknown"),
    ),
]

# Verdicts that are negated, hedged or partial.
_QUALIFIED = [
    Phrase(
        "progress",
        _PROGRESS,
        Signal.WORK_LEFT,
        example=("3/4 green, linker build in flight", "open"),
    ),
    Phrase(
        "check that was unavailable",
        rf"(?<!when )(?<!if )(?<!when the )(?<!if the )\b(?:(?:{CHECK}|testing|qa|proof|evidence)(?: runs?)? "
        rf"(?:{_UNAVAILABLE}|could(?: not|n't) be (?:started|done|performed))"
        rf"|{_MEANS_OF_CHECKING} {_UNAVAILABLE}(?!.{{0,200}}\b{GOOD}\b))"
        rf"|\bno {WORD}{{1,4}}?to (?:test|verify|check)\b|\b(?:not |un)(?:verifi|test|check)able\b",
        Signal.CHECK_LEFT,
        example=("live verification unavailable", "unverified"),
    ),
    Phrase(
        "not checked",
        rf"\b(?:{NOT}|partly|partially) (?:yet |been |be |\w{{2,12}}ly ){{0,3}}{CHECKED}\b"
        rf"|{ZERO} {WORD}?(?:tests?|checks?|verification|proof)(?:{NO_NOUN_NEXT}| (?:were |was )?(?:{CHECKED}|yet)\b)"
        rf"|{ZERO} {WORD}?{CHECK} (?:were |was )?(?:run|ran|attempted)\b|\b{NOT} covered\b"
        rf"|\bnothing (?:was )?{CHECKED}\b|\bwithout {WORD}?(?:test(?:s|ing)|verif\w+|running|checking)\b"
        rf"|{ZERO} passed,? (?=\d+ skipped)|\bverified,? except\b|\bneeds? (?:\w+ )?(?:verif|test|confirm|check)\w*"
        r"|\b(?:inconclusive|un(?:verified|tested|run|confirmed|proven|checked|validated|measured))\b|未验证|未测试",
        Signal.CHECK_LEFT,
        example=("not verified", "unverified"),
    ),
    Phrase(
        "hedged pass",
        r"\b(?:should|may|might|probably|likely|seems?|appears?|expected to|ought|assumed?|presumably|hope\w*|think) "
        rf"{WORD}{{0,2}}?(?:{GOOD}|work(?:s|ing)?|fine|fix(?:ed)?)\b|\b{GOOD}\?"
        rf"|{CLAUSE_START}(?:unclear|unsure|assumed|no way to)\b",
        Signal.UNVERIFIED,
        example=("should pass", "unverified"),
    ),
    Phrase(
        "work left",
        rf"\b{NOT} (?:yet |been )?(?:done|finished|started|complete|implemented|merged|ready|decided|met|achieved)\b"
        rf"|\b{GOAL} {WORD}{{0,2}}?(?:active|open|missed|not reached)\b|\bnot yet\b|\b(?:yet|remains?|left|still) to\b"
        rf"|(?<!\bone )\b\w+ remain(?:s|ing)?{CLAUSE_END}|{CLAUSE_START}(?:remaining:|to (?:do|fix|be \w+ed|be done)\b)"
        r"|\b(?:unmet|todo|tbd|awaiting|unfinished|outstanding|deferred|postponed|pending|in[ _-]progress)\b"
        r"|\bleft (?:for|until) (?:later|tomorrow|(?:a |the )?(?:next|follow|morning))"
        rf"|\bstill (?:needs?|needed|required|owed)\b|\b(?:{CHECK}|follow[- ]?up) (?:still open|needed|required)\b",
        Signal.WORK_LEFT,
        example=("VERIFIED with a stub; real card test remains", "open"),
    ),
    Phrase(
        "pass still to come",
        rf"\b(?:until|once|when|if|needs? to|must|will) {WORD}{{0,4}}?{GOOD}\b",
        Signal.OPEN,
        example=("merge once tests pass", "open"),
    ),
    Phrase(
        "not working",
        rf"(?:\b{NOT}|{ZERO}) {WORD}{{0,2}}?(?:{GOOD}|works|worked)\b|\bno luck\b"
        rf"|\b{NOT} {WORD}?(?:work(?:ing)?|compil(?:e|es|ing)|build(?:ing)?|start|boot|load|fix(?:ed)?|help|match"
        r"|meet|converge|connect|finish|resolved?|install|respond(?:ing)?)\b",
        Signal.FAIL,
        example=("does not compile", "fail"),
    ),
    Phrase(
        "only some pass",
        r"\b(?:mostly|half|only|some|most|few|almost all|nearly all|stopped|[1-9]\d%(?<![\d.]\d\d%))(?<!-only) "
        rf"{WORD}{{0,3}}?pass(?:ed|es|ing)?\b|\b{GOOD},? {WORD}{{0,2}}?(?:except|apart from|other than|save for)\b"
        rf"|\b(?:but|however),? {WORD}{{0,3}}?{BAD}\b",
        Signal.FAILURE_LEFT,
        example=("green except lint", "fail"),
    ),
]

_NUMBERS = [
    Phrase(
        "status or difference of zero",
        rf"{EXIT}0\b|\b(?:pixel[- ]?)?diffs?[ :=]{{1,2}}0(?![.\d])",
        Signal.PASS,
        example=("exit 0", "pass"),
    ),
    Phrase(
        "status of an error",
        rf"{EXIT}(?:-?\d+|non-?zero)|\bnon-?zero exit|\bsig(?:segv|kill|abrt)\b"
        rf"|\b(?:return(?:s|ed|ing)?|got|http|status|responds?(?: with)?) (?:a )?5\d\d{NO_NOUN_NEXT}",
        Signal.FAIL,
        example=("exit 1", "fail"),
    ),
    Phrase(
        "ratio",
        rf"(?P<before>\b{GOOD}[:,]? \(?)?(?<![\w/.])(?P<done>\d{{1,9}}) ?(?:/|of|out of) ?(?P<total>\d{{1,9}})"
        rf"(?![\d/])(?! {WORD}{{0,2}}?(?:{BAD}|skipped))(?P<after> {WORD}{{0,2}}?{GOOD}\b| {CHECK}$)?",
        _ratio,
        example=("3/5 passed", "fail"),
    ),
    Phrase(
        "counted failures",
        rf"{COUNT} (?:{CHECK} )?(?:fail(?:ed|ing)?|red){CLAUSE_END}|\b(?:failed|failures|errors) ?[:=] ?[1-9]",
        Signal.FAILURE_LEFT,
        example=("PASS: 118 passed, 2 failed", "fail"),
    ),
    Phrase(
        "counted skips",
        rf"(?<!all ){COUNT} {WORD}?(?:skipped|deselected|ignored)\b(?: \(needs? [^()]{{1,40}}\))?|\bskipped ?[:=] ?\d",
        Signal.NOTHING,
        example=("120 passed, 2 tests skipped", "pass"),
    ),
]

_PLAIN_WORDS = [
    Phrase(
        "failure word",
        rf"\b{BAD}\b(?![_-]\w)|[❌✗✘💥🔴]|失败|未通过|不通过|失敗",
        Signal.FAIL,
        example=("the import crashed", "fail"),
    ),
    Phrase(
        "fault that is reported",
        rf"(?:{CLAUSE_START}(?:same |(?!\w+s,))|{COUNT} {WORD}?|\b(?:with|has|new|hit|got) (?:an? )?"
        rf"|\b(?:{CHECK}|compiler?|type|syntax|import|link|linker|runtime|assertion) )"
        rf"{FAULT}(?:{NO_NOUN_NEXT}| (?:found|left)\b)|^(?:fatal|killed){NO_NOUN_NEXT}"
        r"|\b(?:type|value|key|import|assertion|attribute|syntax|runtime|notfound)error\b"
        r"|\b(?:segmentation fault|permission denied|connection refused|command not found|no space left)\b",
        Signal.FAIL,
        example=("3 errors in the parser", "fail"),
    ),
    Phrase(
        "reversal word",
        r"\b(?:reverted|rolled[ -]back|backed (?:it )?out|discarded|undone|undid|abandoned|withdrawn|scrapped)\b"
        rf"|^(?:revert|rollback|discard|dropped|rejected){CLAUSE_END}|\bgit revert\b|已回滚|回滚$",
        Signal.REVERTED,
        example=("rolled back", "reverted"),
    ),
    Phrase(
        "skipped check",
        rf"(?:{CLAUSE_START}|\b(?:{CHECK}|all(?: \d+)?) (?:was |were |is |are )?)(?:skipped\b|skip$)",
        Signal.CHECK_LEFT,
        example=("tests skipped", "unverified"),
    ),
    Phrase(
        "unfinished word",
        rf"(?:{CLAUSE_START}|\b(?:still|left|remains?|stays?|is|\d+) )open\b(?! (?:in|the|file|to|api|graph))"
        rf"|{CLAUSE_START}(?:queued|paused|partial|needs?)\b|^(?:started|planned|next)\b"
        r"|\b(?:in[ -]flight|wip|blocked(?! (?:\d|the|all|as|with))|blocker|waiting|underway|ongoing|incomplete"
        r"|unresolved|parked(?! \w+ (?:shows?|appears?|is|are|gets?)\b)"
        r"|on hold|stuck|partially|half (?:done|way)|ready (?:to|for)|fix (?:prepared|drafted)"
        r"|to be (?:done|\w+ed)|(?:in|under) review|will (?:retry|re-?run|revisit|continue))\b"
        r"|[⏳🚧]|进行中|(?<![等期])待",
        Signal.OPEN,
        example=("waiting for CI", "open"),
    ),
    Phrase(
        "work under way",
        r"(?:^|[;,] |\bstill )(?:implement|investigat|runn|work(?=ing on)|debugg|build|test|fix|retry|verify|try|go"
        r"|migrat|draft|writ|deploy|monitor|bisect|review|start|continu|rerunn|look|check|profil|refactor)ing\b",
        Signal.OPEN,
        example=("investigating", "open"),
    ),
    Phrase(
        "reservation",
        r"\b(?:but|however|though|although|yet|incorrect|data loss)\b|\b(?:bug|cause|problem) confirmed"
        rf"|\b{CHECK} (?:\w+ )?unknown{CLAUSE_END}|\b(?:pre-?existing|unrelated) {FAULT}"
        rf"|(?:\b(?:failures?|crash|skipped|wrong(?: \w+)?|corrupt\w*)|[a-z] 5\d\ds?){CLAUSE_END}(?<!\bon failure)",
        Signal.DOUBT,
        example=("passes but slowly", "unknown"),
    ),
    Phrase(
        "success word",
        rf"\b(?!clean (?:up|branch|checkout|clone|state|install|build of))(?:{GOOD}|verified|confirmed|validated"
        r"|works|all good|lgtm|proven|healthy)\b|[✅✓✔🟢]|通过|成功",
        Signal.PASS,
        example=("totals verified", "pass"),
    ),
]

PHRASES = [*_LOOKALIKES, *_STANDING, *_EXCUSED, *_QUALIFIED, *_NUMBERS, *_PLAIN_WORDS]


@cache
def _compiled() -> tuple[Sieve, list[Regex]]:
    return Sieve(phrase.pattern for phrase in PHRASES), [Regex(phrase.pattern) for phrase in PHRASES]


def find_signals(text: str) -> set[Signal]:
    """What the phrases in a lower-case text say."""
    found: set[Signal] = set()
    sieve, patterns = _compiled()
    candidates = sieve.candidates(text)
    for index, pattern in enumerate(patterns):
        if index in candidates and pattern.search(text):
            signal = PHRASES[index].signal
            if isinstance(signal, Signal):
                found.add(signal)
            else:
                found.update(map(signal, pattern.finditer(text)))
            text = pattern.sub("~", text)
            candidates = sieve.candidates(text)
    return found


def is_progress(text: str) -> bool:
    """Whether a lower-case text says that a part has passed, and that the rest is under way."""
    return bool(re.search(_PROGRESS, text))


_VERDICTS = {
    Signal.PASS: "verified|pass|passed|ok|success|green",
    Signal.FAIL: "fail|failed|failure|error",
    Signal.UNVERIFIED: "unrun|unverified|untested|inconclusive|skipped|not[ _](?:run|verified|tested)",
    Signal.OPEN: "open|blocked|pending|partial|todo|wip|in[ _]progress",
    Signal.REVERTED: "reverted|rolled[ _]back",
}
_ANY_VERDICT = "|".join(f"(?P<{signal}>{words})" for signal, words in _VERDICTS.items())
_OPENING = rf"(?i)\W{{0,4}}(?:{_ANY_VERDICT})(?![\w/?=-])(?! ?\d)(?!: \d+(?:$|[,;]| \w+:))"
_SECOND_VERDICT = r"\bFAIL(?:ED|S)?\b(?![:=] ?0)(?<!\b0 FAIL)(?<!\b0 FAILED)"


class OpeningVerdict(NamedTuple):
    """What the verdict says, and the end of the text that it speaks for."""

    signal: Signal
    end: int


def opening_verdict(text: str) -> OpeningVerdict | None:
    """A verdict is in capitals, or has a colon after it. The same word in "passed locally" is plain prose."""
    match = re.match(_OPENING, text)
    if not match or not match.lastgroup:
        return None
    rest = text[match.end() :]
    if not (match[0].isupper() or rest.startswith(":")):
        return None
    signal = Signal(match.lastgroup)
    if signal == Signal.PASS and re.search(_SECOND_VERDICT, rest):
        return None
    # "PASS on Linux; crashes on Windows" gives a verdict on Linux alone.
    scope = re.match(r" (?:on|in|for|locally)\b[^:;,]*(?=[;,])", rest)
    if scope and signal == Signal.PASS:
        return OpeningVerdict(signal, match.end() + scope.end())
    return OpeningVerdict(signal, len(text))


_AFTERWARDS = r"(?:then|now|re-?run|re-?ran|retry|retried|second (?:run|attempt|try)|fixed|after (?:the |a )?fix)"
_PASSES_AFTERWARDS = (
    rf"(?:\b{_AFTERWARDS}\b|->|→|=>)[^;.]{{0,40}}?(?:\b{GOOD}\b|{EXIT}0\b)"
    rf"|\b{GOOD} (?:now|after|on (?:the |this )?(?:re|second|branch))"
)
_SAID_FIXED = r"\b(?:now|since|all|both|then) (?:fixed|resolved)\b|[;,] fixed(?: it| them)?$"
_TROUBLE = {Signal.FAIL, Signal.FAILURE_LEFT, Signal.DOUBT}
# Words that name no subject. "Docs build ok" has one, and says nothing of the tests that failed.
_ANY_SUBJECT = frozenset(
    """the all both then now since rerun reran run retry retried second attempt try fix fixed resolved after with
    was are has have test tests suite check checks everything they them this branch exit exited code pass passed
    passes passing green succeed succeeded succeeds success successful successfully clean again""".split()  # noqa: SIM905
)


def passes_afterwards(text: str) -> bool:
    """Whether what failed is said, later in the cell, to pass after a fix or a rerun."""
    return _ends_the_failure(_PASSES_AFTERWARDS, text)


def is_said_fixed(text: str) -> bool:
    """Whether what failed is said to be fixed. That ends the failure, and claims no check."""
    return _ends_the_failure(_SAID_FIXED, text)


def _ends_the_failure(pattern: str, text: str) -> bool:
    recoveries = list(re.finditer(pattern, text))
    if not recoveries:
        return False
    recovery = recoveries[-1]
    before = text[: recovery.start()]
    after = text[recovery.start() :]
    if re.search(r"\b(still|remains?|other|rest)\b", before) or _TROUBLE & find_signals(after):
        return False
    if re.search(r"\b(other|rest|else|only|fixed (one|some|most))\b", after):
        return False
    # What now passes must be something that the text named earlier.
    last_clause = re.split(r",| and ", recovery[0])[-1]
    return _words(last_clause) - _ANY_SUBJECT <= _words(before)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", text))
