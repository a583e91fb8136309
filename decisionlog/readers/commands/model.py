"""The values that this package turns command lines and output into."""

from dataclasses import dataclass
from typing import Literal

# "check" is any other pass-or-fail check: a linter, a type checker, a build, or a script such as `make ci`.
# A "probe" only looks at something. "setup" downloads or installs.
Purpose = Literal["test", "check", "probe", "setup", "other"]

INTERRUPTED = "did not finish"
COULD_NOT_RUN = 124  # statuses from here up mean a time limit, a missing program or a signal


@dataclass(frozen=True, slots=True)
class Summary:
    """What a test runner said of a run. An error counts as a failure."""

    runner: str
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    failing: tuple[str, ...] = ()  # the failing tests' names, as far as the output gives them
    interrupted: bool = False  # nothing failed, but a run stopped before its end
    may_be_fixed: bool = False  # after each run that failed, one that may be of the same tests passed
    packages: int = 0  # how many of the passes are whole packages, whose tests the runner did not count

    @property
    def outcome(self) -> Literal["pass", "fail", "unverified"]:
        if self.failed:
            return "fail"
        return "pass" if self.passed and not self.interrupted else "unverified"

    @property
    def text(self) -> str:
        """The counts in words, such as "1 failed, 11 passed"."""
        counts = {
            "failed": self.failed,
            "passed": self.passed - self.packages,
            "package passed" if self.packages == 1 else "packages passed": self.packages,
            "skipped": self.skipped,
        }
        parts = [f"{number} {word}" for word, number in counts.items() if number]
        if self.interrupted:
            parts.append(INTERRUPTED)
        return ", ".join(parts) or "no tests ran"


@dataclass(frozen=True, slots=True)
class Invocation:
    """One program that a command line runs, without wrappers such as `sh -c`, `timeout` or `uv run`."""

    words: tuple[str, ...]
    purpose: Purpose = "other"
    runner: str = ""  # the test runner that it is, if it is a known one
    folder: str = ""  # where `cd` or a flag moved it, from where the command line started
    environment: tuple[str, ...] = ()  # the NAME=value words before it
    whole_suite: bool = False  # an unfiltered run of a known runner, or the project's own `test` script or target
    status_masked: bool = False  # the command line can exit 0 though this fails, as after `| tail` or `|| true`
    output_filtered: bool = False  # something such as `head` or `grep` may have dropped the end of its output

    @property
    def is_check(self) -> bool:
        """Whether it passes or fails, as a test run, a linter or a build does."""
        return self.purpose in ("test", "check")
