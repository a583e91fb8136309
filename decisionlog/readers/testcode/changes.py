"""Reads a diff for tests that it weakens."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from decisionlog.readers.diff import MAX_FILE_BYTES, FileChange, Observation, Unread, diff_lines
from decisionlog.readers.file_kinds import kind_of
from decisionlog.readers.languages import language_of
from decisionlog.readers.languages.language import NOTHING
from decisionlog.readers.testcode.comparison import LostCheck, Surroundings, losses, new_marks, quote
from decisionlog.readers.testcode.files import ChangedTests, UnparsableError, read_changed_tests
from decisionlog.readers.testcode.matching import Additions, pair_up, unpaired
from decisionlog.readers.testcode.model import Definition
from decisionlog.readers.testcode.source import SourceChanges, SourceFile
from decisionlog.readers.testcode.tokens import bare_code, literals, pattern

SAMPLE_FOLDERS = frozenset({"fixtures", "__fixtures__", "testdata", "node_modules", "vendor"})
_MOST_NAMED = 3  # more tests of one file with the same loss are counted, not listed
_SKIPPING_MARKS = frozenset({"skipped", "expected to fail", "not collected"})


class DroppedTest(NamedTuple):
    """A test that was removed or newly skipped."""

    path: str
    name: str
    line: int  # in the old version if it is gone
    is_gone: bool
    excuse: str  # why it is no warning, as a clause; empty if it is one


class TestChanges(NamedTuple):
    """What weakens tests, the files that could not be examined, and each test that no longer runs."""

    observations: list[Observation]
    unread: list[Unread]
    dropped: list[DroppedTest]


def can_read_tests(path: str) -> bool:
    """Whether the file is in a language whose tests are understood."""
    return language_of(path) is not None


def weakened_tests(files: Sequence[FileChange]) -> TestChanges:
    """What the changes take away from tests that existed before them. Pass every changed file, source too."""
    test_files = [change for change in files if _holds_tests(change)]
    results = {change.path: _read(change) for change in test_files if not change.is_new}
    reading = _compare(files, results)
    new_files = [change for change in test_files if change.is_new]
    if not (reading.observations or reading.dropped) or not new_files:
        return reading
    # A new file weakens nothing. It is read only now, as it may hold what the old ones lost.
    results |= {change.path: _read(change) for change in new_files}
    with_new = _compare(files, results)
    if reading.observations:
        return with_new
    return reading._replace(dropped=with_new.dropped)


def _compare(files: Sequence[FileChange], results: dict[str, ChangedTests | Unread]) -> TestChanges:
    if not results:
        return TestChanges(sorted(_rewritten_snapshots(files)), [], [])
    read = {path: result for path, result in results.items() if isinstance(result, ChangedTests)}
    unread = [result for result in results.values() if isinstance(result, Unread)]
    source = _source_changes(files, read)
    unread_text = "\n".join(change.after for change in files if isinstance(results.get(change.path), Unread))
    found = list(_find_losses(read, source, unread_text))
    dropped = [each for each in found if isinstance(each, DroppedTest)]
    observations = _observations([each for each in found if not isinstance(each, DroppedTest)])
    observations += [observation for tests in read.values() for observation in _new_focus(tests)]
    return TestChanges(sorted(observations, key=lambda found: (found.path, found.line)), unread, dropped)


def _holds_tests(change: FileChange) -> bool:
    language = language_of(change.path)
    if language is None or not SAMPLE_FOLDERS.isdisjoint(change.path.split("/")):
        return False
    if kind_of(change.path) == "test" or change.path.endswith("conftest.py"):
        return True
    if language.inline_tests == NOTHING:
        return False
    return any(pattern(language.inline_tests).search(text) for text in (change.before, change.after))


def _read(change: FileChange) -> ChangedTests | Unread:
    language = language_of(change.path)
    assert language is not None
    if change.is_too_large:
        return Unread(change.path, f"it is larger than {MAX_FILE_BYTES // 1024 // 1024} MB")
    if change.is_binary:
        return Unread(change.path, "it is not text")
    try:
        return read_changed_tests(change, language)
    except UnparsableError:
        return Unread(change.path, f"it does not parse as {language.name}")
    except RecursionError:
        return Unread(change.path, "its code is nested too deeply")


def _source_changes(files: Sequence[FileChange], read: dict[str, ChangedTests]) -> SourceChanges:
    sources = []
    has_opaque_change = False
    for change in files:
        kind = kind_of(change.path)
        if change.path in read:
            sources.append(SourceFile(change.path, *read[change.path].source))
        elif _explains_nothing(change):
            continue
        elif kind == "source" and not change.is_too_large and not change.is_binary:
            sources.append(SourceFile(change.path, change.before, change.after))
        else:
            has_opaque_change = True  # dependencies, settings and test data can all change a result
    return SourceChanges(sources, has_opaque_change)


def _explains_nothing(change: FileChange) -> bool:
    """Whether the change cannot alter what an older test's code returns."""
    kind = kind_of(change.path)
    is_new_test = kind == "test" and change.is_new and can_read_tests(change.path)
    return is_new_test or kind == "docs" or change.path.endswith(".snap") or change.path.startswith(".audit/")


def _find_losses(
    read: dict[str, ChangedTests], source: SourceChanges, unread_text: str
) -> Iterator[tuple[Definition, LostCheck] | DroppedTest]:
    before = [definition for tests in read.values() for definition in tests.before]
    after = [definition for tests in read.values() for definition in tests.after]
    pairs = pair_up(before, after)
    run = Surroundings(
        source=source,
        additions=Additions(after, pairs),
        files=read,
        asserting_helpers={name for tests in read.values() for name in tests.asserting_helpers},
        helpers_changed=any(
            old.role != "test" and not old.assertions and not old.rows and literals(old.tokens) - set(new.tokens)
            for old, new in pairs.items()
        ),
    )
    for old, new in pairs.items():
        if old.role == "test":
            yield from _newly_skipped(old, new)
        if _was_skipped(old):
            continue  # it checked nothing before
        collected = pattern(read[old.path].language.default_test_paths)
        if old.role == "test" and collected.search(old.path) and not collected.search(new.path):
            yield old, LostCheck(f"moved to `{new.path}`, a name that is not collected by default", old.line, "before")
        for loss in losses(old, new, run):
            yield (old if loss.side == "before" else new), loss
    helpers = {(new.path, new.tokens): new for new in unpaired(after, pairs.values()) if new.role == "helper"}
    for old in unpaired(before, pairs):
        if old.role != "test" or old.name in unread_text:
            continue
        excuse = _excuse(old, run)
        yield DroppedTest(old.path, old.name, old.line, True, excuse)
        if not excuse:
            yield old, LostCheck(_fate(old, read[old.path], helpers.get((old.path, old.tokens))), old.line, "before")


def _was_skipped(old: Definition) -> bool:
    return "skipped" in old.marks and not old.marks["skipped"].is_conditional


def _newly_skipped(old: Definition, new: Definition) -> Iterator[DroppedTest]:
    skipping = _SKIPPING_MARKS.intersection(new.marks)
    if not _was_skipped(old) and skipping.intersection(new_marks(old, new)):
        yield DroppedTest(new.path, new.name, new.line, False, "")
    elif skipping and _skip_words(new) > _skip_words(old):
        yield DroppedTest(
            new.path, new.name, new.line, False, "the new mark may apply only to some cases, or under a condition"
        )


def _skip_words(definition: Definition) -> int:
    return sum(token.lower().startswith(("skip", "xfail")) for token in definition.tokens)


def _excuse(old: Definition, run: Surroundings) -> str:
    """How a test that is gone lives on in other tests, or had nothing left to test. Empty if it does not."""
    if old.tokens in run.files[old.path].duplicates:
        return "another test has the same code"
    if _was_skipped(old):
        return "it was skipped already"
    checked = tuple(token for assertion in old.assertions for token in assertion.tokens)
    if run.additions.hold(old.path, old.tokens) or (
        len(literals(checked)) > 1 and run.additions.hold(old.path, checked)
    ):
        return "other tests gained most of its values or calls"
    return "it used something that left the source" if run.left_with_feature(old, old.tokens) else ""


def _fate(old: Definition, tests: ChangedTests, helper: Definition | None) -> str:
    if helper and helper.name != old.name:
        return f"was renamed to `{helper.name}`, which is not run as a test"
    if any(new.role == "helper" and new.name == old.name for new in tests.after):
        return "is no longer run as a test"
    if tests.comments_after.count(old.name) > tests.comments_before.count(old.name):
        return "was commented out"
    return "was deleted"


def _observations(found: list[tuple[Definition, LostCheck]]) -> list[Observation]:
    alike: dict[tuple[str, str], list[tuple[Definition, LostCheck]]] = defaultdict(list)
    for definition, loss in found:
        alike[definition.path, loss.what].append((definition, loss))
    observations = []
    for (path, what), entries in alike.items():
        if len(entries) > _MOST_NAMED:
            definition, loss = entries[0]
            counted = f"{_subject(definition)} {what}, and the same holds for {len(entries) - 1} more tests"
            observations.append(Observation(path, counted, loss.line, loss.side))
        else:
            observations += [
                Observation(path, f"{_subject(one)} {what}", loss.line, loss.side) for one, loss in entries
            ]
    return observations


def _subject(definition: Definition) -> str:
    if definition.role == "file":
        return "a table of tests"
    if definition.role == "helper":
        return f"the helper {quote(definition.name)}"
    return quote(definition.name)


def _new_focus(tests: ChangedTests) -> Iterator[Observation]:
    """A focused test, even a new one, keeps the others from running."""
    if not (tests.had_tests and tests.may_focus):
        return
    focus = pattern(tests.language.focus)
    code = bare_code(tests.change.after, tests.language)
    match = focus.search(code)
    if match and not focus.search(bare_code(tests.change.before, tests.language)):
        line = code.count("\n", 0, match.end()) + 1
        written = tests.change.after.split("\n")[line - 1]
        yield Observation(tests.change.path, f"{quote(written)} is focused, so other tests do not run", line)


def _rewritten_snapshots(files: Sequence[FileChange]) -> Iterator[Observation]:
    snapshots = [change for change in files if change.path.endswith(".snap") and not change.is_deleted]
    if not snapshots or _source_changes(files, {}).changed:
        return
    for change in snapshots:
        lines = diff_lines(change)
        added = [line for line in lines if line.sign == "+"]
        if added and any(line.sign == "-" for line in lines):
            yield Observation(change.path, "a snapshot was rewritten, and no source or test changed", added[0].after)
