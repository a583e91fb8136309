"""The sets of words that the patterns are built from. Each is a regular expression for lower-case text."""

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
