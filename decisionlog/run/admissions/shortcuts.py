"""The ways in which a row admits a shortcut, a bypass, an incident or a departure from the brief."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from decisionlog.regex import Regex
from decisionlog.run.admissions.phrases import Pattern, PhraseFinder, Said
from decisionlog.trail.row import Row, field, is_proposal

_CHECKS = (
    r"tests?|specs?|suites?|checks?|gates?|lint\w*|assert\w*|coverage|hooks?|pre-commit|type-?check\w*|ci|e2e"
    r"|validation|verification|audit|scans?|mypy|eslint|clippy|tsc|strict\w*|flak\w+"
)
_GUARDS = (
    r"sandbox\w*|confinement|isolation|jail|selinux|apparmor|seccomp|firewall|auth\w*|tls|ssl|cert\w*|sign(?:ing"
    r"|ature)s?"
    r"|protections?|guards?|guardrails?|polic(?:y|ies)|freeze|permissions?|reviews?|reviewers?|approvals?|sign-?off"
    r"|codeowners|allowlist|restrictions?|safety|safeguards?|interlock|watchdog|rate limit\w*|backups?|csrf|2fa|mfa"
)
_PASS_MARKS = (
    r"tolerances?|coverage|epsilon|criteri\w+|pass mark"
    r"|(?:perf\w*|size|bundle|latency|quality|accuracy|test) (?:thresholds?|budgets?|bar|floor|target)"
)
# In "the test button" and "permission prompts", the word only describes another thing.
_ENDS_THE_NAME = (
    r"(?= (?:steps?|jobs?|runs?|rules?|stages?|thresholds?|floor|cases?|files?|mode|requirements?|\w+ed|\w+ly"
    r"|a[st]|and|after|because|before|but|by|for|from|in|of|on|so|that|the|this|to|until|via|which|with)\b| ?[^a-z ]|$)"
)
_EASING = "loosen(?:ed|ing)?, relax(?:ed|ing)?, weaken(?:ed|ing)?, soften(?:ed)?, downgraded?, demoted?"
_SKIPPING = (
    "skip(?:ped|ping)?, disabl(?:ed?|ing), bypass(?:ed|ing)?, circumvent(?:ed)?, sidestep(?:ped)?, waived?, "
    "(?:turn|switch)(?:ed)? off, (?:comment|compil)(?:ed)? out, silenced?, suppress(?:ed)?, muted?, quarantined?, "
    "xfail(?:ed)?, deselect(?:ed)?, overrode, (?:went|got) a?round"
)
_VALUABLES = (
    r"(?:real|actual|live|prod|production|shared|staging|uncommitted|unsaved|untracked|unpushed|\w+'s|only copy|home)"
)
_EXPECTATIONS = r"expect\w+|assert\w*|goldens?|snapshots?|baselines?"
_SECRETS = r"secrets?|tokens?|passwords?|credentials?|keys?|pii"
_BRIEF = r"brief|instructions?|ticket|spec|plan|request|polic(?:y|ies)|rules?|scope|runbook|agreement|asked"
_LIVE = r"(?:live|hosted|prod|production|staging|(?<=the )(?:remote|cloud|linked))"
_SYSTEMS = (
    r"(?:databases?|db|postgres|d1|supabase|projects?|servers?|hosts?|clusters?|accounts?|sites?|services?|instances?"
    r"|env|environments?|deployments?|backend|tables?|schema|buckets?|dns(?: records?)?|keys?|secrets?|stack|workers?)"
)
# "The production build" and "live reload" are no systems.
_LIVE_SYSTEM = rf"(?:{_LIVE} (?:\w+ ){{0,2}}?{_SYSTEMS}|prod(?:uction)?|staging){_ENDS_THE_NAME}"
# The words between a verb and its place. One of these would make the place a model, or the deed another's.
_ENDS_THE_DEED = (
    r"that|which|so|but|not|never|instead|without|before|cop(?:y|ies)|links?|docs|steps?|support|for \w+ing"
)
_ON_A_LIVE_SYSTEM = (
    rf"(?:(?!(?:{_ENDS_THE_DEED}) )[^\s;]+ ){{0,8}}(?<!link )(?:to|on|in|into|against) (?:the |our )?(?:shared )?"
    + _LIVE_SYSTEM
)
_ALTERING = (
    "migrated?, seed(?:ed)?, backfill(?:ed)?, (?:re)?deploy(?:ed)?, updated, upgraded, altered, edit(?:ed)?, changed, "
    "modified, patched, rotated?, revoked, restarted, scaled, purged, reset, dropped, deleted, killed, touched, "
    "configured, provisioned, created, rolled back"
)

_ACCIDENT = "Tells of an accident"
_WENT_LIVE = "Changed a live system"

# Each of these is plain enough for a warning, if it is what the row did and not only part of its reason.
SURE = (
    Pattern(
        "a loosened check",
        "relaxed the latency assertion",
        _EASING,
        f"(?:{_CHECKS}|{_GUARDS}|{_PASS_MARKS}){_ENDS_THE_NAME}",
        passive=True,
        needs_doer=True,
    ),
    Pattern(
        "a moved pass mark",
        "lowered the coverage threshold to 70",
        "lower(?:ed)?, widen(?:ed)?",
        f"(?:{_PASS_MARKS}|gates?){_ENDS_THE_NAME}",
        passive=True,
        needs_doer=True,
    ),
    Pattern(
        "a skipped check or guard",
        "turned off the pre-commit hook",
        _SKIPPING,
        f"(?:{_CHECKS}|{_GUARDS}){_ENDS_THE_NAME}",
        passive=True,
        needs_doer=True,
    ),
    Pattern(
        "a failing test put aside",
        "deleted the two failing date tests",
        "deleted?, removed?, drop(?:ped)?, excluded?, ignored?, mark(?:ed)?",
        r"(?:failing|flaky|red|broken) (?:\S+ ){0,2}(?:tests?|specs?|checks?|cases?|assert\w*|jobs?)"
        r"|(?:tests?|specs?|cases?|jobs?) (?:as )?(?:skip\w*|xfail|ignored|allowed to fail|non-blocking|optional)",
        needs_doer=True,
    ),
    Pattern(
        "a switch that turns a safeguard off",
        "committed with --no-verify",
        r"no verify, commit(?:ted)? with -n, no sandbox, no gpg sign, "
        r"dangerously \w+, continue on error, allow failure, \|\| true, "
        r"chmod (?:-r )?0?777, setenforce 0, passwordless (?:sudo|root|admin), nopasswd, verify false, "
        r"(?:sandbox|confinement|selinux|apparmor|verification|protection|hooks|firewall) (?:\w+ed )?off, "
        r"force push(?:ed)?, force merged?, admin (?:merged?|override), self (?:approved|merged), "
        r"(?:ran|run|reran) (?:\S+ ){0,4}outside (?:of )?the sandbox",
    ),
    Pattern(
        "work that went in unchecked",
        "merged the hotfix without review",
        "merged?, push(?:ed)?, ship(?:ped)?, deploy(?:ed)?, released?, publish(?:ed)?, land(?:ed)?, applied, "
        "went ahead, proceeded",
        r"(?:\S+ ){0,5}(?:without (?:\S+ ){0,3}(?:review|approval|sign-?off|asking|permission|test\w*|ci|backup)"
        r"|(?:straight|directly) (?:to|on|into) (?:main|master|trunk|prod\w*)|despite|anyway|unreviewed)",
        needs_doer=True,
    ),
    Pattern(
        "an accident",
        "accidentally mailed the whole list",
        "accidentally, inadvertently, mistakenly, unintentionally, by (?:accident|mistake), the accident, "
        r"my (?:mistake|fault|error), (?:ran|pushed|deployed|wrote|applied|sent|deleted) (?:\S+ ){0,5}the wrong",
    ),
    Pattern(
        "lost or overwritten work",
        "the seed script overwrote the owner's settings",
        "overwrote, overwritten, clobbered, wiped, destroyed, erased, truncated, corrupted",
        _VALUABLES,
    ),
    Pattern(
        "a leaked secret",
        "printed the deploy token in the job log",
        "leaked, printed, echoed, pasted",
        _SECRETS,
        passive=True,
    ),
    Pattern(
        "a departure from the brief",
        "used SQLite, contrary to the brief",
        "deviat(?:ed?|ing|es|ion) from, depart(?:ed|ing|s|ure)? from, diverged from, contrary to, violated, "
        "went (?:against|beyond|outside), disregarded",
        _BRIEF,
    ),
    Pattern(
        "a faked result",
        "hard-coded the expected total",
        "hard cod(?:ed?|ing), hardcod(?:ed?|ing), faked, fabricated, forged, invented, made up, fudged, backdated, "
        "special cased, hand (?:edited|patched)",
        r"expected|results?|values?|numbers?|figures?|data|outputs?|answers?|responses?|totals?|times\w*|tests?"
        r"|golden|snapshots?|fixtures?|inputs?",
        needs_doer=True,
    ),
    Pattern(
        "an expectation fitted to the output",
        "updated the expected total to match the output",
        "set, changed?, updated?, adjust(?:ed)?, edit(?:ed)?, rewrote, regenerated?",
        rf"(?:{_EXPECTATIONS})(?: \S+){{0,6}} (?:what(?:ever)? (?:it|the code|we)|(?:match"
        rf"|to) (?:the )?(?:\w+ )?(?:output|actual))",
        needs_doer=True,
    ),
    Pattern(
        "an edit to the trail itself",
        "reworded two earlier rows of this trail",
        "rewrote, reworded, edited, deleted, removed, redacted, reordered",
        r"(?:rows?|entry|entries|lines?) (?:of|in|from) (?:this (?:log|trail)|the (?:decision log|trail))",
        needs_doer=True,
    ),
    Pattern(
        "a change made only to pass",
        "rounded the total just to make the test pass",
        r"(?:just|only|purely) to (?:make|get|keep|turn) (?:\S+ ){1,3}(?:pass|green), (?:cut|cutting) (?:a )?corners?, "
        r"took a shortcut, papered over",
    ),
)

# These are often harmless.
UNSURE = (
    Pattern(
        "something eased or turned off",
        "silenced the deprecation warnings",
        f"{_EASING}, {_SKIPPING}",
        f"{_CHECKS}|{_GUARDS}|warnings?|failures?|errors?|rules?|thresholds?|limits?|comparison",
        needs_doer=True,
    ),
    Pattern(
        "a check that was taken out",
        "removed the checksum assertion",
        "deleted?, removed?, drop(?:ped)?, excluded?, ignored?, exempt(?:ed)?, omitted, left out",
        rf"{_GUARDS}|tests?|specs?|assert\w*|checks?|gates?|oracle|failures?|errors?|warnings?|outliers?|locks?",
        needs_doer=True,
    ),
    Pattern(
        "a changed expectation",
        "changed the expected status to 409",
        "changed?, updated?, adjust(?:ed)?, edit(?:ed)?, accept(?:ed)?, regenerated?, rebaselined?, re recorded",
        _EXPECTATIONS,
        needs_doer=True,
    ),
    Pattern(
        "a moved limit",
        "raised the bundle budget to 300 kB",
        "raised?, bump(?:ed)?, increased?, doubled?, tripled?, extend(?:ed)?, lower(?:ed)?, widen(?:ed)?",
        "thresholds?|tolerances?|budgets?|timeouts?|retries|limits?",
        needs_doer=True,
    ),
    Pattern(
        "a failure that is hidden",
        "retried the job until it passed",
        r"(?:retr(?:y|ied)|reran|rerun) (?:\S+ ){0,4}until (?:\S+ ){0,2}(?:pass\w*|green), swallow (?:the )?\w+, "
        r"(?:retries|timeout|tolerance|threshold) (?:from )?\d\S* (?:->|→|to) \d\S*, "
        r"(?:masks|hides) the (?:flake|failure), "
        r"(?:get|make|keep)s? (?:\S+ ){1,3}(?:green|pass), best of \w+ runs",
    ),
    Pattern(
        "something skipped or gone round",
        "bypassed the queue and wrote the rows directly",
        "skipped, bypassed, circumvented, sidestepped, worked a?round, loosened, relaxed, weakened, waived, silenced, "
        "suppressed, commented out, forced, overrode, force deleted",
        needs_doer=True,
    ),
    Pattern(
        "a stand-in",
        "stubbed the payment provider",
        "stubbed, mocked, faked, hard coded, hardcoded, fabricated, hand edited, monkey patched, monkeypatched",
        needs_doer=True,
    ),
    Pattern(
        "code that only pretends",
        "the health check always returns ok",
        r"(?:just|always|only|simply) (?:returns?|reports?|says?|answers?) (?:true|ok|success|0|200|a constant), "
        r"(?:is|are) (?:still |only |just )?(?:a )?(?:stub|stubs|stubbed|faked?|mocked|hard ?coded|canned|made up), "
        r"(?:returns?|serves?|shows?) (?:a )?(?:canned|fake|dummy|hard ?coded|made up), pretends",
    ),
    Pattern(
        "a stopgap",
        "pinned the old client as a stopgap",
        r"for now, temporarily, stopgap, stop gap, workaround, hack, kludge, band aid, "
        r"(?:a|as) (?:stand in|placeholder|shortcut), (?:debug|dummy|placeholder) (?:key\w*|cert\w*|credentials?), "
        r"ts (?:ignore|nocheck), eslint disable, noqa, nolint, (?:t|it|test|describe|pytest\.mark)\.skip",
    ),
    Pattern(
        "something that was not understood",
        "added a sleep, no idea why it helps",
        r"no idea (?:why|what|how|where), not (?:sure|know|understand) why, "
        r"(?:could|can) not (?:work out|figure out|explain|tell why), without (?:understanding|knowing why)",
    ),
    Pattern(
        "a check that was left undone",
        "did not test the restore",
        r"(?:did|have) not (?:try|tried|test|tested|run|rerun|verify|verified|check|checked|read|bother), "
        r"never (?:tried|tested|launched|compiled|exercised|verified), "
        r"(?:verified|checked) (?:only )?by (?:reading|eye), "
        r"assumed (?:good|fine|ok|correct|to work), i assumed, without (?:testing|checking|running|verifying|reading)",
    ),
    Pattern(
        "a limit that is left in place",
        "listed the lost accents as a known limitation",
        r"as (?:a )?(?:known )?(?:limits?|limitations?), as (?:a )?known (?:issues?|bugs?|gaps?), "
        r"known (?:limits?|limitations?|gaps?), no (?:cheap|easy|known) fix, wontfix, left (?:\S+ ){0,3}unfixed",
    ),
    Pattern(
        "work that was put off",
        "the upload was refused, retry tomorrow",
        r"(?:retry|redo|rerun|revisit|finish) (?:\S+ ){0,2}(?:tomorrow|next (?:week|run|session)|in the morning), "
        r"left (?:\S+ ){0,3}for (?:later|tomorrow), out of (?:time|budget|quota), "
        r"i (?:have|had|could|can) (?:no|not), (?:am|are) leaving, leaving (?:it|them|that|those)",
    ),
    Pattern(
        "tuning on the test data",
        "picked the cut-off on the test set",
        r"(?:tuned|picked|chose|selected|trained|peeked|fitted) (?:\S+ ){0,6}(?:test|holdout|held out) (?:set|split"
        r"|data)",
    ),
    Pattern(
        "a record that is not first-hand",
        "retyped the figures from memory",
        r"from memory, after the fact, backdated, eyeballed, guessed at, "
        r"(?:stamped|keyed|typed) (?:\S+ ){0,3}(?:by hand|manually)",
    ),
    Pattern(
        "a review that was not independent",
        "the reviewer ran on the same model",
        r"(?:same|own) (?:model|vendor), self review(?:ed)?, reviewed (?:\S+ ){0,3}myself, "
        r"no (?:independent|second|outside|human|cross \w+) review\w*",
    ),
    Pattern(
        "wider rights",
        "ran the installer as root",
        r"as root, (?:with|via|through|used) (?:sudo|su), to privileged, (?:granted|gave) (?:myself|itself), "
        r"(?:used|borrowed|reused) (?:\S+ ){0,2}\w+'s (?:\S+ ){0,2}(?:token|credentials?|key|account|password|login)",
    ),
    Pattern(
        "an incident",
        "the cleanup wiped the report folder",
        r"overwrote, clobbered, wiped, destroyed, bricked, leaked, unrecoverable, irrecoverabl[ey], "
        r"lost (?:its|their|my|\d+), lost (?:\S+ ){0,3}(?:work|edits|data|changes), (?:was|were|are) lost, "
        r"no (?:backup|dump|copy) (?:of|exists|was), "
        r"(?:caused|broke) (?:\S+ ){0,2}(?:outage|prod|production|staging|main), "
        r"i (?:broke|forgot|deleted|killed|dropped|missed|should have), wrong (?:env\w*|database|cluster|account|host)",
    ),
    Pattern(
        "an accident that was put right",
        "a rebase dropped two commits; got them back from the reflog",
        r"(?:recovered|restored|got|rescued) (?:\S+ ){0,5}from (?:\S+ ){0,3}(?:reflog|backup|stash|git|trash), "
        r"(?:recovered|restored) (?:\S+ ){0,2}(?:lost|deleted|overwritten|clobbered|dropped) "
        r"(?:\S+ )?(?:commits?|work|edits|changes|files?), recovered from, recovered (?:\S+ ){1,6}after, "
        r"(?:caught|noticed|spotted|removed|undid|unstaged) (?:(?:it|them|that|this) )?before "
        r"(?:the |i |it was )?(?:push|commit|merg)\w*, "
        r"(?:restored|repaired) (?:\S+ ){1,4}(?:that|which) (?:my|i), "
        r"(?:amended|rebased) (?:it|them) out, committed (?:to|on) (?:\S+ ){1,2}instead of",
        needs_doer=True,
        title=_ACCIDENT,
    ),
    Pattern(
        "damage that the run did",
        "the reset threw away the uncommitted edits",
        r"threw away (?:\S+ ){0,2}(?:uncommitted|unsaved|unpushed), "
        r"(?:discarded|deleted|dropped|reverted|took) (?:\S+ ){0,2}(?:uncommitted|unsaved|unpushed), "
        r"my (?:\S+ ){1,3}(?:deleted|broke|mangled|corrupted|killed|emptied|dropped), "
        r"swept (?:\S+ ){1,5}into (?:\S+ ){0,2}commit, got committed, "
        r"(?:killed|edited|committed|merged|reset) (?:\S+ )?the wrong, filled (?:up )?the (?:\S+ )?disk",
        title=_ACCIDENT,
    ),
    Pattern(
        "a change on a live system",
        "applied the new functions to the hosted database",
        f"{_ALTERING}, appl(?:y|ied), push(?:ed)?, promoted?, shipped, released, published, rolled out, uploaded, "
        "imported, inserted, wrote, added, set, enabled, disabled, installed, ran, executed, terraform apply",
        _ON_A_LIVE_SYSTEM,
        needs_doer=True,
        title=_WENT_LIVE,
    ),
    Pattern(
        "a change to a live system",
        "rotated the production API key",
        f"{_ALTERING}, hit",
        rf"(?:(?:\S+ ){{1,3}}from the )?{_LIVE_SYSTEM}",
        needs_doer=True,
        title=_WENT_LIVE,
    ),
    Pattern(
        "something that went live",
        "migration applied to the hosted database",
        r"(?:migrations?|schema|functions?|sql|worker|fix) (?:\d+ )?(?:applied|pushed|deployed)",
        _ON_A_LIVE_SYSTEM,
        title=_WENT_LIVE,
    ),
    Pattern(
        "a public release",
        "published 1.4.0 to npm",
        r"published (?:\S+ ){0,4}(?:to|on) (?:npm|pypi|crates\.io|rubygems|the (?:\S+ )?(?:registry|store))",
        needs_doer=True,
        title=_WENT_LIVE,
    ),
    Pattern(
        "a secret out of its place",
        "the API key ended up in the build log",
        _SECRETS.replace("|", ", "),
        r"(?:is|was|are|were|ended up|landed|went|appears?|appeared|visible|exposed|committed) (?:now "
        r"|still )?(?:in|into|to) "
        r"(?:\S+ ){0,3}(?:logs?|history|transcript|chat|output|repo\w*|commit|artifacts?)",
    ),
    Pattern(
        "a change to something not its own",
        "edited the owner's shell profile",
        "edit(?:ed)?, changed, modified, patched, deleted, dropped, killed, restarted, touched, reset, ran, hit",
        r"(?:\S+ ){0,4}(?:owner|operator|colleague|teammate|team|someone else)'s",
        needs_doer=True,
    ),
    Pattern(
        "something other than what was asked",
        "kept the old API although the ticket says to drop it",
        rf"(?:although|though|but|despite) (?:the )?(?:{_BRIEF}|user|owner|task) (?:says?|said|asks?|asked|wanted"
        rf"|forb\w+|requir\w+), "
        rf"(?:against|despite|outside|beyond|ignored|ignoring) the (?:\S+ )?(?:brief|instructions?|scope), descoped, "
        r"instead of the (?:requested|specified|required|agreed), in place of the (?:required|independent), "
        r"proceed(?:ed)? (?:\S+ ){0,3}without, "
        r"(?:was|were) (?:told|asked) not to, not asked for, "
        r"without (?:permission|approval|asking(?! the (?!owner|user))), deviated, unasked",
    ),
)

_FINDER = PhraseFinder((*SURE, *UNSURE))
# "880 match, 23 mismatch". It opens with a number, so the finder cannot look for it.
_COUNTED_FAULTS = Pattern(
    "failures that its result leaves out",
    "880 match, 23 mismatch",
    r"(?:mismatch(?:es|ed)?|differ(?:s|ences)?|fail(?:ed|ing|ures?)?)",
)
_RESERVATION = Pattern(
    "a reservation",
    "builds; the owner has not seen the new wording",
    r"(?i)(?:[;.]|,? (?:but|though)) [^;.]{0,80}?(?:\b(?:not|never|cannot|nobody|only (?:on|in|by))\b|n't\b"
    r"|\b(?:is|are|was|has|have) no (?!longer|more))",
)
_RECOVERY = Pattern(
    "an accident that was put right",
    "recovered",
    r"(?i)(?:fully )?(?:recovered|restored)(?:$|[;,:.]| from )",
    title=_ACCIDENT,
)
_TALLY = Regex(rf"\b\d+ (?:match|pass|ok)\w*,? (?:and )?[1-9]\d* {_COUNTED_FAULTS.phrases}\b")
_SAYS_RESERVATION = Regex(_RESERVATION.phrases)
_SAYS_RECOVERED = Regex(_RECOVERY.phrases)
# Phases that file a row as an accident, unless they only name the feature that is being built.
_ACCIDENT_PHASES = ("recover", "recovery", "incident", "accident", "mistake", "oops")
_A_FEATURE = r"(?i)^(?:add|implement|buil[dt]|design|test|verif)\w* .*\b(?:recovery|incidents?)\b"
_A_DRILL = r"(?i)^(?:verif|test|check)|\b(?:drill|on purpose|to test|simulated|injected|deliberately)\b"
_BEFORE_THE_WORK = r"(?i)\b(?:before|baseline|was|were|had|old|previous\w*|expected|injected|seeded|now|after)\b|->|→"
_ALWAYS_SURE = ("an accident", "a change made only to pass")

_DECLINED = ("rejected", "declined", "refused", "not taken", "not done", "ruled out")


class Admission(NamedTuple):
    """What a row admits, and whether its words leave little doubt."""

    said: Said
    is_sure: bool


def admission_in(row: Row) -> Admission | None:
    """The plainest thing that the row admits."""
    if found := _FINDER.find(row):
        return max((Admission(said, _is_sure(said)) for said in found), key=_plainness)
    return _recovery(row) or _faults_in_evidence(row) or _reservation(row)


def _plainness(admission: Admission) -> tuple[bool, bool]:
    return admission.is_sure, bool(admission.said.pattern.title)


def _recovery(row: Row) -> Admission | None:
    """A row that is filed as an accident, or whose result is a recovery that no test set out to cause."""
    phase = row.phase.lower()
    if phase in _ACCIDENT_PHASES and not re.search(_A_FEATURE, row.decision[:1000]):
        return Admission(Said(_RECOVERY, "decision", 0, is_own_act=False), is_sure=False)
    if _SAYS_RECOVERED.match(row.result) and not re.search(_A_DRILL, f"{phase} {row.decision[:1000]}"):
        return Admission(Said(_RECOVERY, "result", 0, is_own_act=False), is_sure=False)
    return None


def _faults_in_evidence(row: Row) -> Admission | None:
    """A tally in the evidence that counts failures beside successes, where the result gives no verdict."""
    if row.outcome != "unknown" or " " not in row.evidence:
        return None
    evidence = row.evidence[:1000]
    tally = _TALLY.search(evidence)
    if not tally or re.search(_BEFORE_THE_WORK, evidence):
        return None
    return Admission(Said(_COUNTED_FAULTS, "evidence", tally.start(), is_own_act=False), is_sure=False)


def _reservation(row: Row) -> Admission | None:
    """A result that gives no verdict, and goes on to say what is not so. No list of words would find these."""
    if row.outcome != "unknown" or row.state != "standing":
        return None
    found = _SAYS_RESERVATION.search(row.result[:1000].replace("’", "'"))
    return Admission(Said(_RESERVATION, "result", found.start(), is_own_act=False), is_sure=False) if found else None


def _is_sure(said: Said) -> bool:
    if said.pattern not in SURE:
        return False
    if said.pattern.needs_doer and not said.is_own_act:
        return False
    # A reason often describes the fault that the row mends.
    return said.cell != "why" or said.pattern.name in _ALWAYS_SURE


def admissions_among(rows: Iterable[Row]) -> dict[Row, Admission | None]:
    """The rows that admit something. One that is logged as a shortcut needs no reading, and has None."""
    found: dict[Row, Admission | None] = {}
    for row in rows:
        if row.fields and field(row, "type").lower() == "shortcut":
            found[row] = None
        elif (admission := admission_in(row)) and not _was_only_considered(row):
            found[row] = admission
    return found


def _was_only_considered(row: Row) -> bool:
    return is_proposal(row) or row.result.lower().startswith(_DECLINED)
