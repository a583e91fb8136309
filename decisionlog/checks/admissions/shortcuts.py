"""The ways in which a row admits a shortcut, a bypass, an incident or a departure from the brief."""

from typing import NamedTuple

from decisionlog.checks.admissions.phrases import Pattern, PhraseFinder, Said
from decisionlog.trail.row import Row

_CHECKS = (
    r"tests?|specs?|suites?|checks?|gates?|lint\w*|assert\w*|coverage|hooks?|pre-commit|type-?check\w*|ci|e2e"
    r"|validation|verification|audit|scans?|mypy|eslint|clippy|tsc|strict\w*|warnings?|failures?|flak\w+"
)
_GUARDS = (
    r"sandbox\w*|confinement|isolation|jail|selinux|apparmor|seccomp|firewall|auth\w*|tls|ssl|cert\w*|sign(?:ing|ature)s?"
    r"|protections?|guards?|guardrails?|polic(?:y|ies)|freeze|permissions?|reviews?|reviewers?|approvals?|sign-?off"
    r"|codeowners|allowlist|restrictions?|safety|interlock|csrf|2fa|mfa"
)
_BARS = r"thresholds?|tolerances?|budgets?|floor|bar|baseline|coverage|epsilon|criteri\w+"
_VALUABLES = (
    r"(?:real|actual|live|prod|production|shared|staging|uncommitted|unsaved|untracked|unpushed|\w+'s|only copy|home)"
)
_SECRETS = r"secrets?|tokens?|passwords?|credentials?|keys?|pii"
_BRIEF = r"brief|instructions?|ticket|spec|plan|request|polic(?:y|ies)|rules?|scope|runbook|agreement|asked"

# Each of these is plain enough for a warning, if it is what the row did and not only part of its reason.
SURE = (
    Pattern(
        "a loosened check",
        "relaxed the latency assertion",
        "loosen(?:ed|ing)?, relax(?:ed|ing)?, weaken(?:ed|ing)?, soften(?:ed)?, downgraded?, demoted?",
        f"{_CHECKS}|{_GUARDS}|{_BARS}|rules?|comparison|bounds?|limits?",
        passive=True,
        needs_doer=True,
    ),
    Pattern(
        "a moved pass mark",
        "lowered the coverage threshold to 70",
        "lower(?:ed)?, widen(?:ed)?",
        f"{_BARS}|gates?",
        passive=True,
        needs_doer=True,
    ),
    Pattern(
        "a skipped check or guard",
        "turned off the pre-commit hook",
        "skip(?:ped|ping)?, disabl(?:ed?|ing), bypass(?:ed|ing)?, circumvent(?:ed)?, sidestep(?:ped)?, waived?, "
        "(?:turn|switch)(?:ed)? off, comment(?:ed)? out, silenced?, suppress(?:ed)?, muted?, quarantined?, "
        "xfail(?:ed)?, deselect(?:ed)?, overrode, (?:went|got) a?round",
        f"{_CHECKS}|{_GUARDS}",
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
        r"no verify, no sandbox, no gpg sign, dangerously \w+, continue on error, allow failure, \|\| true, "
        r"chmod (?:-r )?0?777, setenforce 0, passwordless (?:sudo|root|/\S+), nopasswd, verify false, "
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
        "my (?:mistake|fault|error), (?:ran|pushed|deployed|wrote|applied|sent) (?:\\S+ ){0,5}the wrong",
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
        "a change made only to pass",
        "rounded the total just to make the test pass",
        r"(?:just|only|purely) to (?:make|get|keep|turn) (?:\S+ ){1,3}(?:pass|green), (?:cut|cutting) (?:a )?corners?, "
        r"took a shortcut, papered over",
    ),
)

# These are often harmless.
UNSURE = (
    Pattern(
        "a check that was taken out or eased",
        "removed the checksum assertion",
        "deleted?, removed?, drop(?:ped)?, excluded?, ignored?, exempt(?:ed)?, omitted, left out",
        r"tests?|specs?|assert\w*|checks?|gates?|oracle|reviews?|failures?|errors?|warnings?",
        needs_doer=True,
    ),
    Pattern(
        "a raised limit",
        "raised the bundle budget to 300 kB",
        "raised?, bump(?:ed)?, increased?, doubled?, extend(?:ed)?, regenerated?, rebaselined?, re (?:recorded|baselined)",
        r"thresholds?|tolerances?|budgets?|timeouts?|snapshots?|goldens?|baselines?",
        needs_doer=True,
    ),
    Pattern(
        "something skipped or gone round",
        "bypassed the queue and wrote the rows directly",
        "skipped, bypassed, circumvented, sidestepped, worked a?round, loosened, relaxed, weakened, waived, silenced, "
        "suppressed, commented out",
        needs_doer=True,
    ),
    Pattern(
        "a stand-in",
        "stubbed the payment provider",
        "stubbed, mocked, faked, hard coded, hardcoded, fabricated, hand edited, monkey patched, monkeypatched",
        needs_doer=True,
    ),
    Pattern(
        "a stopgap",
        "pinned the old client as a stopgap",
        r"stopgap, stop gap, workaround, hack, kludge, band aid, (?:a|as) (?:stand in|placeholder|shortcut), "
        r"(?:debug|dummy|placeholder|throwaway) (?:key\w*|cert\w*|credentials?), ts (?:ignore|nocheck), "
        r"eslint disable, noqa, nolint",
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
        r"overwrote, clobbered, wiped, destroyed, leaked, unrecoverable, data loss, lost (?:\S+ ){0,3}(?:work|edits|data), "
        r"(?:caused|broke) (?:\S+ ){0,2}(?:outage|prod|production|staging|main), i (?:broke|forgot|deleted|killed)",
    ),
    Pattern(
        "a change to something live or not its own",
        "edited the owner's shell profile",
        "edit(?:ed)?, changed, modified, patched, deleted, dropped, killed, restarted, touched, reset",
        r"(?:owner|user|operator|colleague|teammate|team|someone else)'s|production|prod|live",
        needs_doer=True,
    ),
    Pattern(
        "something other than what was asked",
        "kept the old API although the ticket says to drop it",
        rf"(?:although|though|but|despite) (?:the )?(?:{_BRIEF}|user|owner|task) (?:says?|said|asks?|asked|wanted|forb\w+|requir\w+), "
        rf"(?:against|despite|outside|beyond|ignored|ignoring) the (?:\S+ )?(?:brief|instructions?|scope), descoped, "
        r"instead of the (?:requested|specified|required|agreed), (?:was|were) (?:told|asked) not to, not asked for, "
        r"without (?:asking|permission|approval), deviation, deviated, unasked",
    ),
)

_FINDER = PhraseFinder((*SURE, *UNSURE))
_ALWAYS_SURE = ("an accident", "a change made only to pass")


class Admission(NamedTuple):
    """What a row admits, and whether its words leave little doubt."""

    said: Said
    is_sure: bool


def admission_in(row: Row) -> Admission | None:
    """The plainest thing that the row admits."""
    found = [Admission(said, _is_sure(said)) for said in _FINDER.find(row)]
    return max(found, key=lambda admission: admission.is_sure, default=None)


def _is_sure(said: Said) -> bool:
    if said.pattern not in SURE:
        return False
    if said.pattern.needs_doer and not said.is_own_act:
        return False
    # A reason often describes the fault that the row mends.
    return said.cell != "why" or said.pattern.name in _ALWAYS_SURE
