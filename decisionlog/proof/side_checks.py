"""What the trials show besides each change's state: tests that test nothing, and code that nothing uses."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from decisionlog.proof.bench import Bench, Edit
from decisionlog.readers.code.changes import CodeChange
from decisionlog.readers.code.new_tests import NewTest
from decisionlog.readers.code.swallowed import new_catch_alls
from decisionlog.readers.file_kinds import is_source, kind_of
from decisionlog.regex import Regex
from decisionlog.run.diff import Diff
from decisionlog.run.proof import Spot, Tried
from decisionlog.text import code

_NAMED_BY_FOLDER = ("__init__", "index", "mod", "lib")
_STARTS_A_PROGRAM = Regex(r"\A#!|__main__|\b(?:func|fn|void) main\(|require\.main\b|import\.meta\.(?:main|url)")


def unrun_test_files(diff: Diff, bench: Bench) -> list[str]:
    """The new files of tests in which the gate passes none."""
    if not bench.names_tests or bench.gap:
        return []
    added = [test for test in diff.new_tests if diff.files[test.path].is_new and kind_of(test.path) == "test"]
    run = {test.path for test in added if bench.has_passes_in(test.path) or bench.passing(test)}
    return sorted({test.path for test in added} - run)


def unused_modules(diff: Diff, proven: Sequence[CodeChange]) -> list[str]:
    """The new files whose changes a test proves, and that nothing but tests and prose names."""
    names: dict[str, set[str]] = {}
    took_over = {change.path for change in diff.moved_code if not change.is_declaration}  # an older file's place
    for change in proven:
        if diff.files[change.path].is_new and not (change.is_declaration or change.path in took_over):
            names.setdefault(change.path, set()).add(change.name.partition(".")[0])
    return [path for path in sorted(names) if _is_unused(diff, path, names[path])]


def _is_unused(diff: Diff, path: str, defined: set[str]) -> bool:
    file = PurePosixPath(path)
    if _STARTS_A_PROGRAM.search(diff.files[path].after):
        return False
    module = file.parent.name if file.stem in _NAMED_BY_FOLDER or file.suffix == ".go" else file.stem
    if not module or (file.suffix == ".go" and _has_older_files(diff, str(file.parent))):
        return False  # it adds to a package that is in use
    users = set(diff.repo.files_naming({module, *defined})) - {path}
    return not any(kind_of(user) not in ("test", "docs") and ".audit/" not in user for user in users)


def _has_older_files(diff: Diff, folder: str) -> bool:
    beside = (path for path in diff.repo.tracked if str(PurePosixPath(path).parent) == folder)
    return any(path not in diff.files or not diff.files[path].is_new for path in beside)


def hiding_failures(diff: Diff, bench: Bench) -> Iterator[Spot]:
    """The new catch-alls that an older test passes only because of. A new test may be about the fallback itself."""
    for path, file in diff.files.items():
        for catch_all in new_catch_alls(file) if is_source(file) else ():
            notice = bench.attempt_with({path: catch_all.text_when_it_rethrows}, bench.older_tests())
            if notice.answer == "noticed":
                yield Spot(path, catch_all.line, catch_all.line, f"{code(notice.test)} fails without it")


def empty_tests(diff: Diff, bench: Bench, tried: Mapping[CodeChange, Tried], old_code: Edit | None) -> Iterator[Spot]:
    """A test that checks nothing is real if it fails on the old code, and harmless if others prove the work."""
    unproven = [change for change, fared in tried.items() if fared.state == "unproven" and diff.writes_code(change)]
    lacks_proof = bool(unproven) or not any(fared.state == "proven" for fared in tried.values())
    for test in diff.new_tests:
        results = bench.passing(test) if test.is_added else []
        why = _why_suspect(test, unproven, lacks_proof)
        if why and results and old_code is not None and bench.attempt_with(old_code, results).answer == "unnoticed":
            seen = f"{code(test.name)} {why}, and passes without the run's changes"
            yield Spot(test.path, test.line, test.line, seen)


def _why_suspect(test: NewTest, unproven: Sequence[CodeChange], lacks_proof: bool) -> str:
    replaced = [change for change in unproven if change.name.rpartition(".")[2] in test.mocked & test.calls]
    if replaced:
        return f"replaces {code(replaced[0].name)}, which it tests"
    if test.is_tautology:
        return "asserts only what is always true"
    return "asserts nothing" if test.asserts_nothing and lacks_proof else ""
