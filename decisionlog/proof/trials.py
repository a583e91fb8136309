"""Try each change of a diff: take it back, break it, and see whether a test notices."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import chain, groupby, islice, zip_longest
from queue import SimpleQueue
from typing import TypeVar

from decisionlog.config import Config
from decisionlog.errors import SystemFault
from decisionlog.proof import side_checks
from decisionlog.proof.bench import Bench, Edit, Notice, OutOfTime, Unusable, span_of
from decisionlog.proof.links import ChangeLinks
from decisionlog.proof.scratch_copy import ScratchCopy
from decisionlog.readers.code.changes import CodeChange
from decisionlog.readers.code.edits import Fault, NoDefault, emptied, faults, taken_back
from decisionlog.readers.diff import FileChange
from decisionlog.run.diff import Diff
from decisionlog.run.proof import CHANGE_STATES, Spot, Trials, Tried, named, tests_cited

Item = TypeVar("Item")
# Hears what is being done, how many of them are done, and how many there are.
Progress = Callable[[str, int, int], None]

_FAULTS_TO_COVER = 6  # that build, before an edit is called unproven


def try_changes(
    diff: Diff, gate: Config, faults_until: float, progress: Progress, citations: Sequence[str] = ()
) -> Trials:
    """`faults_until` is the moment, by `time.monotonic`, after which no further fault is planted.

    `citations` are the texts in which rows may cite a test for an ask.
    """
    trials = _Trials(diff, gate, progress)
    why = ""
    try:
        with ExitStack() as stack:
            trials.open_benches(stack)
            trials.run(faults_until, citations)
    except OutOfTime:
        why = f"time ran out after {gate.proof.minutes:g} min; `[proof] minutes` gives more"
    except Unusable as cause:
        why = str(cause)
    except (OSError, SystemFault) as error:
        why = f"the scratch copy could not be used ({error})"
    changes = {change.key: trials.tried.get(change, Tried("not-tried", why=why)) for change in diff.code_changes}
    return trials.found._replace(changes=changes)


class _Trials:
    """One go at a diff. What it has learnt so far is in `tried` and `found`, whenever it has to stop."""

    def __init__(self, diff: Diff, gate: Config, progress: Progress) -> None:
        self._diff = diff
        self._gate = gate
        self._progress = progress
        self._deadline = time.monotonic() + gate.proof.minutes * 60
        self._changes = sorted(diff.code_changes, key=lambda change: -len(change.changed_lines))
        self._links = ChangeLinks(self._changes)
        self._benches: list[Bench] = []
        self._taken_back: dict[frozenset[CodeChange], Notice] = {}
        self._proving_edits: dict[CodeChange, Edit] = {}  # what a test noticed, for each proven change
        self._planted = 0
        self.tried: dict[CodeChange, Tried] = {}
        self.found = Trials({})

    def open_benches(self, stack: ExitStack) -> None:
        changed: dict[str, set[int]] = {}
        for change in self._changes:
            changed.setdefault(change.path, set()).update(span_of(change))
        jobs = min(self._gate.proof.jobs, len(self._changes))
        for done in range(jobs):
            self._progress("Running the tests in a scratch copy", done, jobs)
            copy = stack.enter_context(ScratchCopy(self._diff.repo, for_trials=self._gate.proof))
            bench = Bench(copy, self._diff.new_tests, self._deadline)
            stack.callback(bench.close)
            bench.survey(self._gate.commands, changed)
            self._benches.append(bench)

    def run(self, faults_until: float, citations: Sequence[str]) -> None:
        bench = self._benches[0]
        if foreign := bench.foreign_code():
            self.found = Trials({}, foreign_code=foreign)
            raise Unusable(foreign)
        if bench.why_unconfined:
            self._say_unconfined(bench)
        self.found = self.found._replace(unrun_test_files=side_checks.unrun_test_files(self._diff, bench))
        unreadable = Tried("not-tried", why="its file is too large, or is not UTF-8 text")
        self.tried |= {change: unreadable for change in self._changes if not _is_whole_text(self._file(change))}
        followers = [change for change in self._changes if self._links.leaders_of(change)]
        leaders = [change for change in self._changes if not self._links.leaders_of(change)]
        try:
            self._try_deletions([change for change in self._untried(leaders) if change.kind == "deleted"])
            self._for_each("Taking changes back", self._take_back, self._untried(leaders))
            if citations:
                self._try_cited_tests(bench, citations)
            self._for_each("Breaking changes", self._break, self._untried(leaders))
        finally:
            self._share_states(followers)
        self._check_sides(bench)
        with suppress(OutOfTime):
            self._plant_more_faults(faults_until)

    def _say_unconfined(self, bench: Bench) -> None:
        said = f"Trials run unconfined, like the gate, because {bench.why_unconfined}"
        if not self._may_plant(bench):
            said += ". They plant no faults unless `[proof] unconfined_faults` is set"
        self._progress(said, 0, 1)
        self.found = self.found._replace(unconfined=said)

    def _untried(self, changes: Iterable[CodeChange]) -> list[CodeChange]:
        return [change for change in changes if change not in self.tried]

    def _try_deletions(self, deleted: Sequence[CodeChange]) -> None:
        """Tests seldom notice that unused code is back, so one run usually answers for all of it."""
        if len(deleted) > 1 and self._without(self._benches[0], deleted).answer == "unnoticed":
            self.tried |= dict.fromkeys(deleted, Tried("unproven", why="no test fails when it is put back"))

    def _take_back(self, bench: Bench, change: CodeChange) -> None:
        notice = Notice("broken")
        for group in self._links.groups_of(change):
            notice = self._without(bench, group)
            if notice.answer != "broken":
                break
        if notice.answer == "noticed":
            self._proving_edits[change] = take_back(self._diff, group)
        if notice.answer == "broken" and change.signature_changed:
            # The tests only build with the new signature, so it is tried as new code is.
            texts = emptied(self._file(change), change)[:1]
            notice = self._first_noticed(bench, change, texts)
            if notice.answer == "noticed":
                self._proving_edits[change] = {change.path: texts[0]}
        if notice.answer == "noticed":
            self.tried[change] = Tried("proven", [notice.test])
        elif notice.answer == "unclear":
            self.tried[change] = Tried("not-tried", why=notice.detail)
        elif change.only_removes:
            self.tried[change] = Tried("unproven", why="no test fails when the removed code is put back")

    def _try_cited_tests(self, bench: Bench, citations: Sequence[str]) -> None:
        """A trial ends at the first test that fails, which need not be the one that a row cites."""
        cases = bench.citable_tests()
        cited = {test for text in citations for test in tests_cited(text, list(cases))}
        reaching = {change: bench.reaching(change) for change in self._proving_edits}
        for test, own in cases.items():
            proved = [change for change in reaching if any(case.id in self.tried[change].tests for case in own)]
            if test in cited and not proved:
                for change, edit in self._proving_edits.items():
                    if bench.attempt_with(edit, reaching[change].intersection(own)).answer == "noticed":
                        proved.append(change)
                        break
            if test in cited or proved:
                tried = test._replace(proves=named(proved[0]) if proved else "")
                self.found = self.found._replace(cited=[*self.found.cited, tried])

    def _without(self, bench: Bench, group: Collection[CodeChange]) -> Notice:
        key = frozenset(group)
        if key not in self._taken_back:
            try:
                self._taken_back[key] = bench.attempt(take_back(self._diff, group), group)
            except NoDefault:
                self._taken_back[key] = Notice("broken", detail="no default value can be written for it")
        return self._taken_back[key]

    def _break(self, bench: Bench, change: CodeChange) -> None:
        """For a change that no test tells from the old code."""
        built = any(notice.answer == "unnoticed" for group, notice in list(self._taken_back.items()) if change in group)
        is_never_run = bool(change.changed_lines) and len(bench.lines_not_run(change)) == len(change.changed_lines)
        notice = Notice("unnoticed") if is_never_run else self._noticed_when_broken(bench, change, built)
        if notice.answer == "noticed":
            self.tried[change] = Tried("covered", [notice.test], "tests run it, but none tells it from the old code")
        elif notice.answer == "unclear" or not (built or notice.answer == "unnoticed"):
            self.tried[change] = Tried("not-tried", why=notice.detail or "the code does not build without it")
        elif bench.gap:
            self.tried[change] = Tried("not-tried", why=bench.gap)
        else:
            self.tried[change] = Tried(
                "unproven", why="no test runs it" if is_never_run else "no test fails without it"
            )

    def _noticed_when_broken(self, bench: Bench, change: CodeChange, built: bool) -> Notice:
        file = self._file(change)
        is_new_function = change.kind == "added" and change.unit == "function"
        # A fault may make new code throw, which any test that merely calls it would notice.
        if self._may_plant(bench) and not (is_new_function and built):
            notice = self._first_noticed(bench, change, (fault.text for fault in self._faults(bench, change)))
            if notice.answer != "broken":
                return notice
        return self._first_noticed(bench, change, emptied(file, change)[1 if is_new_function else 0 :])

    def _first_noticed(self, bench: Bench, change: CodeChange, texts: Iterable[str]) -> Notice:
        """The answer is "broken" only if none of the texts builds."""
        notices = (bench.attempt({change.path: text}, [change]) for text in islice(texts, 2 * _FAULTS_TO_COVER))
        best = Notice("broken")
        for notice in islice((each for each in notices if each.answer != "broken"), _FAULTS_TO_COVER):
            self._planted += 1
            if notice.answer == "noticed":
                return notice
            if best.answer != "unclear":  # with a test that failed or hung, it cannot be said that none would
                best = notice
        return best

    def _share_states(self, followers: Sequence[CodeChange]) -> None:
        """A new import, type or constant has the best state of the code that it serves."""
        for change in followers:
            states = [self.tried[leader] for leader in self._links.leaders_of(change) if leader in self.tried]
            if states:
                self.tried[change] = min(states, key=lambda tried: CHANGE_STATES.index(tried.state))

    def _check_sides(self, bench: Bench) -> None:
        diff = self._diff
        proven = [change for change in self._changes if self.tried[change].state == "proven"]
        self.found = self.found._replace(
            faults_planted=self._planted,
            unused_modules=side_checks.unused_modules(diff, proven),
            weak_lines=[spot for change in proven for spot in _never_run(bench, change)],
        )
        self.found = self.found._replace(hiding_failures=list(side_checks.hiding_failures(diff, bench)))
        if proven and not bench.gap and self._passes_on_old_code(bench):
            self.found = self.found._replace(passes_on_old_code=True)
        old_code = self._without_everything()
        self.found = self.found._replace(empty_tests=list(side_checks.empty_tests(diff, bench, self.tried, old_code)))

    def _passes_on_old_code(self, bench: Bench) -> bool:
        """A new helper, or half of a rewrite, is missed when taken back alone, though the whole may change nothing."""
        if self._without(bench, self._changes).answer == "unnoticed":
            return True
        # There a new method still returned a default, and hid any that the old code inherited.
        added = [change for change in self._changes if change.kind == "added" and change.unit == "function"]
        if not any("." in change.name for change in added):
            return False
        files = [self._file(change) for change in self._changes]
        old_files = {file.path: None if file.is_new else file.mark + file.before for file in files}
        return bench.attempt(old_files, self._changes).answer == "unnoticed"

    def _without_everything(self) -> Edit | None:
        with suppress(NoDefault):
            return take_back(self._diff, [change for change in self._changes if not change.is_declaration])
        return None

    def _plant_more_faults(self, until: float) -> None:
        """One from each proven change in turn, so that all get some."""
        bench = self._benches[0]
        if not self._may_plant(bench) or bench.gap or time.monotonic() > until:
            return
        proven = [change for change in self._changes if self.tried[change].state == "proven"]
        by_change = [[(change, fault) for fault in self._faults(bench, change)] for change in proven]
        unnoticed: dict[tuple[str, int], Spot] = {}

        def plant(bench: Bench, planned: tuple[CodeChange, Fault]) -> None:
            change, fault = planned
            if time.monotonic() > until or (change.path, fault.line) in unnoticed:
                return
            notice = bench.attempt({change.path: fault.text}, [change], is_quick=True)
            self._planted += notice.answer != "broken"
            if notice.answer == "unnoticed":
                why = f"no test fails when {fault.what}"
                unnoticed[change.path, fault.line] = Spot(change.path, fault.line, fault.line, why)

        try:
            self._for_each("Planting faults", plant, list(filter(None, chain(*zip_longest(*by_change)))))
        finally:
            weak_lines = sorted([*self.found.weak_lines, *unnoticed.values()])
            self.found = self.found._replace(weak_lines=weak_lines, faults_planted=self._planted)

    def _faults(self, bench: Bench, change: CodeChange) -> list[Fault]:
        not_run = set(bench.lines_not_run(change))
        return [fault for fault in faults(self._file(change), change) if fault.line not in not_run]

    def _may_plant(self, bench: Bench) -> bool:
        return bench.is_confined or self._gate.proof.unconfined_faults

    def _file(self, change: CodeChange) -> FileChange:
        return self._diff.files[change.path]

    def _for_each(self, what: str, work: Callable[[Bench, Item], None], items: Sequence[Item]) -> None:
        """On whichever bench is free. With one, all stays on this thread, which hears a request to stop."""
        if len(self._benches) == 1:
            for done, item in enumerate(items):
                self._progress(what, done, len(items))
                work(self._benches[0], item)
            return
        free: SimpleQueue[Bench] = SimpleQueue()
        for bench in self._benches:
            free.put(bench)

        def on_a_free_bench(item: Item) -> None:
            bench = free.get()
            try:
                work(bench, item)
            finally:
                free.put(bench)

        with ThreadPoolExecutor(len(self._benches)) as pool:
            for done, _ in enumerate(pool.map(on_a_free_bench, items)):
                self._progress(what, done, len(items))


def take_back(diff: Diff, changes: Collection[CodeChange]) -> Edit:
    by_path = groupby(sorted(changes, key=lambda change: change.path), key=lambda change: change.path)
    return {path: taken_back(diff.files[path], list(own)) for path, own in by_path}


def _is_whole_text(file: FileChange) -> bool:
    return file.is_utf8 and not (file.is_too_large or file.is_binary)


def _never_run(bench: Bench, change: CodeChange) -> Iterator[Spot]:
    """Changed lines that follow each other are one entry."""
    not_run = set(bench.lines_not_run(change))
    for is_unrun, group in groupby(change.changed_lines, key=not_run.__contains__):
        if is_unrun:
            lines = list(group)
            yield Spot(change.path, lines[0], lines[-1], "no test runs it")
