"""Load trails beside their repository, ready to be checked."""

from collections.abc import Sequence

from decisionlog.checks.context import CheckContext
from decisionlog.trail.times import now
from decisionlog.trailset.load import Warn, open_trailset


def open_context(names: Sequence[str] = (), base: str | None = None, warn: Warn = lambda message: None) -> CheckContext:
    """The caller closes it."""
    root, trailset = open_trailset(names, warn)
    return CheckContext(root, trailset, now(), base, warn=warn)
