"""A command that is known to have run."""

import re
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from functools import cached_property
from typing import ClassVar, Literal

from decisionlog.testruns.commands import parse_command
from decisionlog.testruns.model import Invocation, Summary
from decisionlog.text import code
from decisionlog.trail.outcome import Outcome

Source = Literal["watched", "recorded"]


@dataclass(frozen=True, eq=False)
class Execution:
    """One command that was watched or recorded, and how it ended."""

    command: str
    folder: str
    outcome: Outcome
    summary: Summary | None
    _: KW_ONLY
    project: str = ""  # the root's absolute path, which the command may name

    source: ClassVar[Source]

    @property
    def time(self) -> datetime | None:
        raise NotImplementedError

    @cached_property
    def invocations(self) -> tuple[Invocation, ...]:
        line = self.command
        if self.project.strip("/"):
            up = "/".join([".", *(".." for part in self.folder.split("/") if part)])
            line = re.sub(rf"{re.escape(self.project)}(?![\w.-])", up, line)
        return parse_command(line, self.folder)

    @property
    def is_test(self) -> bool:
        return self.summary is not None or any(each.purpose == "test" for each in self.invocations)

    @property
    def is_check(self) -> bool:
        return self.is_test or any(each.purpose == "check" for each in self.invocations)

    @property
    def suspects(self) -> list[Invocation]:
        """The programs that a failure may have come from."""
        tests = [each for each in self.invocations if each.purpose == "test"]
        if tests and self.summary and self.summary.failed:
            return tests
        work = [each for each in self.invocations if each.purpose not in ("probe", "setup")]
        return work or list(self.invocations)

    @cached_property
    def passed(self) -> list[Invocation]:
        """The programs that are known to have passed. Behind a pipe, only a test runner's summary shows that."""
        if self.outcome != "pass":
            return []
        return [each for each in self.invocations if not each.status_masked or self._summary_speaks_for(each)]

    @property
    def label(self) -> str:
        """The command and its counts, for a message."""
        if self.summary:
            return f"{code(self.command)} ({self.summary.text})"
        return code(self.command)

    def _summary_speaks_for(self, invocation: Invocation) -> bool:
        return self.summary is not None and invocation.purpose == "test" and not invocation.output_filtered
