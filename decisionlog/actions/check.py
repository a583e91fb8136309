"""Load trails beside their repository, and check them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

from decisionlog.checks.context import CheckContext
from decisionlog.checks.engine import CheckResult, check
from decisionlog.checks.registry import CONFLICTS
from decisionlog.trail.times import now
from decisionlog.trailset.load import Warn, open_trailset


def _ignore(*arguments: object) -> None:
    pass


def open_context(
    names: Sequence[str] = (), base: str | None = None, warn: Warn = _ignore, transcripts: Sequence[str] = ()
) -> CheckContext:
    """What the rules read about these trails, or about all of them. The caller closes it."""
    root, trailset = open_trailset(names, warn)
    return CheckContext(root, trailset, now(), base, warn=warn, transcripts=transcripts)


@contextmanager
def run_check(
    names: Sequence[str] = (),
    base: str | None = None,
    warn: Warn = _ignore,
    progress: Callable[[str, int, int], None] = _ignore,
    transcripts: Sequence[str] = (),
) -> Iterator[CheckResult]:
    """Run every rule. The result can read the repository until the block ends."""
    with closing(open_context(names, base, warn, transcripts)) as context:
        yield check(context, progress)


def check_conflicts(warn: Warn = _ignore) -> CheckResult:
    """Run only the rules about conflicts with the ledger."""
    with closing(open_context(warn=warn)) as context:
        return check(context, steps=CONFLICTS)
