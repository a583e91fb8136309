"""What one version of a settings file holds."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from decisionlog.readers.commands.model import Invocation

# What a check looks at. An "unknown" one, such as `make ci`, may do any of these.
Job = Literal["test", "lint", "format", "types", "audit", "build", "unknown"]


@dataclass(frozen=True, slots=True)
class Check:
    """A command that a file runs in order to pass or fail."""

    invocation: Invocation
    job: Job
    text: str  # as the file spells it
    owner: str = ""  # the CI job, make target, script or hook that runs it
    ignored_by: str = ""  # what hides its failure, such as "`|| true`"
    disabled_by: str = ""  # what keeps it from running, such as "`if: false`"
    condition: str = ""  # what keeps it from running for some branches or events

    @property
    def is_enforced(self) -> bool:
        return not self.ignored_by and not self.disabled_by


class Setting(NamedTuple):
    """One key of a tool's settings. A single value is a list of one."""

    keys: tuple[str, ...]  # from the outermost table in, as the file spells them
    values: tuple[str, ...]
    path: str


# By the dotted name of each setting, in lower case and with `_` for `-`.
Settings = dict[str, Setting]


class Seen(NamedTuple):
    """An observation whose line is still to be found."""

    path: str
    what: str
    clues: tuple[str, ...]  # text on the way to its line, the most exact last
    side: Literal["before", "after"] = "after"


@dataclass
class GateFile:
    """The checks that one version of a file runs, and the settings that it gives each tool."""

    checks: list[Check] = field(default_factory=list)
    tools: dict[str, Settings] = field(default_factory=dict)
    overrides: list[Seen] = field(default_factory=list)  # code that drops tests or rewrites their results
    entry_points: frozenset[str] = frozenset()  # the owners that are run one by one, by name, as make targets are


def quoted(text: str) -> str:
    """Text from a file as a short code span on one line."""
    line = " ".join(text[:400].replace("`", "'").split())
    return f"`{line}`" if len(line) <= 80 else f"`{line[:79]}…`"
