"""What the words of a row, or of an agent's last message, claim about tests. When unsure, they claim nothing."""

import re
from typing import NamedTuple

from decisionlog.readers.commands.model import Summary
from decisionlog.readers.commands.parse import parse_command
from decisionlog.regex import Regex
from decisionlog.run.evidence.resolver import pointers_of
from decisionlog.trail.row import Row

_SAYS_PASSED = (
    r"(?i)\b(?:pass\w*|green|ok|verified|succe\w+|works|exit 0|(\d{1,9})/\1|"
    r"(?:no|0|zero) (?:fail|regress)\w*)\b|[✓✔✅]"
)
_OTHER_CHECK = r"(?i)\b(?:lint\w*|ruff|eslint|mypy|tsc|types?|typecheck\w*|format\w*|builds?|compil\w+)\b"
_TESTS = r"(?i)\b(?:\w*tests?|specs?|suite|all|everything|ci)\b"
_NO_FAILURES = r"(?i)\b(?:0|no|zero|without) (?:tests? )?(?:fail|error)\w*|\b(?:fail|error)\w*[:=] ?0\b"
_FAILURES = r"(?i)\b(?:fail\w*|errors?|red|except|apart from|other than|but)\b"
# It says that some tests fail, or that they were meant to.
_ADMISSION = (
    r"(?i)\b(?:pre-?existing|unrelated|flak[ey]\w*|known (?:fail|issue|bug)\w*|(?:still|already|also) (?:fail\w*|red)"
    r"|(?:fail\w*|red) (?:first|before|on main|on master|as expected|without)|expected (?:to )?fail\w*"
    r"|(?:should|must) fail|reproduc\w+|baseline|mutation|mutants?)\b"
)
_TESTS_NAMED = Regex(r"(?i)(?:([\w./-]{1,80})[`*]{0,2} )?(?:test suites?|tests?|specs?|suites?)\b")
_COUNT = Regex(r"(?i)(?<![\w.])(\d{1,9}) (?:tests? )?pass")
_NO_QUALIFIER = Regex(r"(?i)all|the|full|whole|entire|every|and|ran|run|reran|re-ran|of|[\d,/]*|-")
_EVERY = Regex(r"(?i)\b(?:all|full|whole|entire|every\w*)\b")
# Checks that were made somewhere else, or by hand, leave nothing in a transcript.
_ELSEWHERE = Regex(
    r"(?i)\b(?:ci|manual\w*|by hand|browser|smoke|staging|github|pipeline|remote\w*|reported|user|reviewer)\b|https?:"
)
_SENTENCE = Regex(r"(?:[^.!?\n]|\.(?=\S))+")
_PASSING = Regex(
    r"(?i)(?:\b(?:tests?|specs?|suites?)|`)[*:)]{0,3}(?: (?:are|is|now|still|all|have))* "
    r"(?:pass(?:es|ed|ing)?|green)\b(?! (?:a|an|the|it|in [`a]|`))"
)
_NOT_A_REPORT = Regex(
    r"(?i)\b(?:should|would|will|might|may|must|if|once|until|when|whether|unless|not|never|ensure|sure|verify|"
    r"confirm|check|need\w*|before|earlier|previously|only|without)\b|n't|\[ \]"
)
_LONGEST_MESSAGE = 20_000


class Statement(NamedTuple):
    """Words that report a result."""

    result: str
    subject: str  # what the result is of, such as a row's decision
    words: str  # all that was said with it
    commands: tuple[str, ...]  # the test runs and other checks that it names

    @property
    def is_of_elsewhere(self) -> bool:
        return bool(_ELSEWHERE.search(self.words))

    @property
    def says_tests_passed(self) -> bool:
        names_tests = _TESTS_NAMED.search(f"{self.result}\n{self.subject}") or _COUNT.search(self.result)
        return bool(names_tests) and _is_about_tests(self.result) and bool(re.search(_SAYS_PASSED, self.result))

    @property
    def says_all(self) -> bool:
        return bool(_EVERY.search(f"{self.result} {self.subject}")) and not self.qualifier

    @property
    def qualifier(self) -> str:
        """The word that narrows which tests are meant, as "login" does in "the login tests pass"."""
        for text in (self.result, self.subject):
            match = _TESTS_NAMED.search(text)
            if match and not _NO_QUALIFIER.fullmatch(match[1] or ""):
                return match[1].lower()
        return ""

    @property
    def passed_count(self) -> int | None:
        match = _COUNT.search(self.result)
        return int(match[1]) if match else None

    def is_contradicted_by(self, summary: Summary) -> bool:
        """Whether these tests failed, and the words say that they passed."""
        return bool(summary.failed) and self._claims_these_tests(summary) and not self.admits_failures(summary.failed)

    def admits_failures(self, count: int = 0) -> bool:
        if re.search(_FAILURES, re.sub(_NO_FAILURES, "", self.result)):
            return True
        counted = rf"(?i)\b{count} (?:tests? )?(?:fails?|failed|failures?)\b"
        return bool(re.search(_ADMISSION, self.words) or (count and re.search(counted, self.words)))

    def _claims_these_tests(self, summary: Summary) -> bool:
        """A result such as "done", "lint passes" or "test_tax passes" says nothing of other tests."""
        if not (re.search(_SAYS_PASSED, self.result) and _is_about_tests(self.result)):
            return False
        named = re.findall(r"\b(?:test_|Test[A-Z])\w+", self.result)
        if named and summary.failing:
            return any(name in failing for name in named for failing in summary.failing)
        return True


def statement_of(row: Row) -> Statement:
    cited = [pointer.text.removeprefix("$ ") for pointer in pointers_of(row) if pointer.kind == "command"]
    quoted = _in_backticks(f"{row.decision} {row.result}")
    # Backticks say where a command ends, even one with a `|` in an argument.
    evidence = _checks(_in_backticks(row.evidence)) or _checks(cited)
    words = "\n".join((row.decision, row.why, row.evidence, row.result))
    return Statement(row.result, row.decision, words, (*evidence, *_checks(quoted)))


def statements_in(message: str) -> list[Statement]:
    """The sentences of a message that plainly report a pass."""
    message = message[-_LONGEST_MESSAGE:]
    found = []
    for sentence in _SENTENCE.findall(message):
        if _PASSING.search(sentence) and not _NOT_A_REPORT.search(sentence) and not _ELSEWHERE.search(sentence):
            found.append(Statement(sentence, "", sentence, _checks(_in_backticks(sentence))))
    # An admission anywhere in the message goes with each of its claims.
    admission = re.search(_ADMISSION + r"|\bfailing\b|\d fail", re.sub(_NO_FAILURES, "", message))
    return [each._replace(words=f"{each.words}\nstill failing") if admission else each for each in found]


def _is_about_tests(result: str) -> bool:
    return not re.search(_OTHER_CHECK, result) or bool(re.search(_TESTS, result))


def _in_backticks(text: str) -> list[str]:
    return re.findall(r"`([^`\n]{1,300})`", text)


def _checks(lines: list[str]) -> tuple[str, ...]:
    """A file's name alone is not taken for a command."""
    commands = (line.strip("` ") for line in lines if " " in line.strip() or line.strip("` ").isalpha())
    return tuple(line for line in commands if any(each.is_check for each in parse_command(line)))
