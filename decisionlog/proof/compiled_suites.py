"""`go test` and `cargo test`. Each starts from a copy of what the gate has built, and selects tests by name."""

import json
import os
import re
import shutil
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from decisionlog.proof.gate_tests import TestCommand, unquoted
from decisionlog.proof.runner_suite import (
    MOST_SELECTED,
    Outcome,
    RunnerSuite,
    numbered,
    quoted,
    split_options,
    why_broken,
)
from decisionlog.proof.scratch_copy import ScratchCopy
from decisionlog.proof.suite import SuiteRun, TestResult
from decisionlog.regex import Regex

_MOST_SEEDED_BYTES = 2 * 1024**3
_GO_USED_SECONDS = 2 * 3600  # Go notes the use of a cache entry to within an hour
_GO_VALUED = r"(?!--?(?:[avx]|race|short|cover|failfast|json|trimpath|benchmem|fullpath|[am]san|work|update)$).*"
_GO_REPLACED = r"--?(?:json|vet|count|failfast|cover\w*|update\w*|bench\w*|fuzz\w*)"
_GO_OUTCOMES: dict[str, Outcome] = {"pass": "pass", "fail": "fail", "skip": "skip"}

_CARGO_VALUED = (
    r"-[pjFZ]|--(?:package|exclude|jobs|features|profile|target|target-dir|manifest-path|config|color|message-format"
    r"|bin|test|example|bench|skip|test-threads|format)"
)
_CARGO_REPLACED = r"-q|-v+|--(?:quiet|verbose|color|message-format|format|no-fail-fast|no-?capture|show-output)"
_CARGO_TARGETS = r"--(?:lib|doc|(?:bin|test|example)s?|bench(?:es)?|all-targets)"
_CARGO_HEADING = Regex(r"^ +(?:Running .*\((.+)\)|Doc-tests (\S+))$", re.MULTILINE)
_CARGO_TEST = Regex(r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)", re.MULTILINE)
_LIBRARIES = (".rlib", ".rmeta", ".so", ".dylib", ".d")
# Unlike RUSTFLAGS, a wrapper leaves the project's own flags in force, and the dependencies' builds in use.
_WITHOUT_LINTS = '#!/bin/sh\ncase "$*" in *--cap-lints*) exec "$@" ;; esac\nexec "$@" --cap-lints allow\n'


class _Package(NamedTuple):
    folder: str
    imports: Collection[str]  # directly or not, with those of its tests


class GoSuite(RunnerSuite):
    """A subtest counts as part of its parent."""

    def __init__(self, copy: ScratchCopy, command: TestCommand) -> None:
        super().__init__(copy, command)
        self._variables = {"GOTMPDIR": copy.environment["TMPDIR"]}
        self._go = [*command.start]
        arguments = list(command.arguments[1:])
        if command.start[-1].endswith("gotestsum"):
            self._go[-1] = "go"
            arguments = _split_at("--", command.arguments)[1] or ["./..."]
        arguments, self._for_the_binary = _split_at("-args", arguments)
        self._options, self._patterns = split_options(arguments, _GO_VALUED, _GO_REPLACED)
        self._packages: dict[str, _Package] = {}
        self._package_of: dict[str, str] = {}
        self._files: dict[str, dict[str, str]] = {}

    def survey(self, changed: Mapping[str, Collection[int]], seconds: float) -> SuiteRun:
        self._deadline = time.monotonic() + seconds
        try:
            self._seed_cache()
            self._list_packages()
        except TimeoutError:
            return SuiteRun("out of time")
        return super().survey(changed, self._deadline - time.monotonic())

    def reaching(self, path: str, lines: Collection[int]) -> Collection[str] | None:
        folder = os.path.dirname(path) or "."
        owners = {name for name, package in self._packages.items() if package.folder == folder}
        if not (owners and path.endswith(".go")):
            return None
        # A test that can start a program may build any package and run it.
        owners.add("os/exec")
        reaching = {name for name, package in self._packages.items() if owners & {name, *package.imports}}
        return [test for test, name in self._package_of.items() if name in reaching or name not in self._packages]

    def _attempt(self, tests: Sequence[TestResult], *, in_haste: bool) -> tuple[list[TestResult], str]:
        packages = list(dict.fromkeys(self._package_of[test.id] for test in tests if test.id in self._package_of))
        own = ["-json", "-vet=off", "-count=1", f"-failfast={str(in_haste).lower()}"]
        if "command-line-arguments" in packages:
            packages = []  # the gate names files
        words = [*self._go, "test", *(packages or self._patterns), *own, *self._options, *self._selection(tests)]
        report, output = self._launch([*words, "-args", *self._for_the_binary, ">", quoted(self._report)])
        events = [json.loads(line) for line in report.splitlines() if line.startswith("{") and line.endswith("}")]
        printed = output + "".join(event.get("Output", "") for event in events)
        if "panic: test timed out" in printed:
            raise TimeoutError
        results = list(self._results(events))
        failed = {event.get("Package") for event in events if event["Action"] == "fail"}
        explained = {self._package_of[result.id] for result in results if result.outcome == "fail"}
        is_broken = failed - explained or not results
        return results, why_broken(printed) if is_broken else ""

    def _selection(self, tests: Sequence[TestResult]) -> list[str]:
        names = sorted({test.name for test in tests})
        if not 0 < len(names) <= MOST_SELECTED:
            return []
        gate_filter = re.search(r"-run[= ][^/\s]*(/\S*)", " ".join(map(unquoted, self._options)))
        subtests = gate_filter[1] if gate_filter else ""
        return [quoted(f"-run=^({'|'.join(names)})${subtests}")]

    def _results(self, events: Sequence[dict[str, Any]]) -> Iterator[TestResult]:
        running: dict[tuple[str, str], bool] = {}
        for event in events:
            action = event["Action"]
            package = event.get("Package", "")
            name = event.get("Test", "")
            if action in ("run", "cont", "pause"):
                running[package, name] = action != "pause"
            elif action in _GO_OUTCOMES and name:
                running.pop((package, name), None)
                if "/" not in name:
                    yield self._result(package, name, _GO_OUTCOMES[action], event.get("Elapsed", 0))
            elif action == "fail":
                # The program ended inside these, by `os.Exit` or a panic in another goroutine.
                ended_in = [test for (owner, test), runs in running.items() if owner == package and runs]
                yield from (self._result(package, test, "fail", 0) for test in ended_in if "/" not in test)

    def _result(self, package: str, name: str, outcome: Outcome, seconds: float) -> TestResult:
        test_id = f"{package}.{name}"
        self._package_of[test_id] = package
        if package not in self._files and package in self._packages:
            self._files[package] = {
                function: self._from_root(file)
                for file in (self._copy.path / self._packages[package].folder).glob("*_test.go")
                for function in re.findall(r"(?m)^func (\w+)\(", file.read_text("utf-8", "replace"))
            }
        return TestResult(test_id, self._files.get(package, {}).get(name, ""), name, outcome, seconds)

    def _list_packages(self) -> None:
        tags, _ = split_options(self._options, _GO_VALUED, r"(?!--?(?:tags|mod|modfile|race)$).*")
        row = "{{.ImportPath}}\t{{.Dir}}\t{{.ForTest}}\t{{range .Deps}}{{.}} {{end}}"
        words = [*self._go, "list", "-e", "-test", *tags, "-f", quoted(row), *self._patterns]
        report, _ = self._launch([*words, ">", quoted(self._report)])
        for line in report.splitlines():
            name, folder, tested, imports = line.split("\t")
            if not name.endswith(".test"):
                name = tested or name
                known = self._packages[name].imports if name in self._packages else ()
                self._packages[name] = _Package(self._from_root(folder), {*known, *imports.split()})

    def _seed_cache(self) -> None:
        """Take the entries that the gate has just used, so that the standard library is not compiled again."""
        cache = Path(self._copy.environment["GOCACHE"])
        users_own = f"GOCACHE={quoted(os.environ.get('GOCACHE', ''))}"
        report, _ = self._launch([users_own, *self._go, "env", "GOCACHE", ">", quoted(self._report)])
        if cache.exists() or not os.path.isabs(report.strip()):
            return
        room = _MOST_SEEDED_BYTES
        used_since = time.time() - _GO_USED_SECONDS
        for entry in Path(report.strip()).glob("??/*-[ad]"):
            with suppress(OSError):  # another build may trim the cache meanwhile
                status = entry.stat()
                if status.st_mtime < used_since or not entry.is_file():
                    continue
                target = cache / entry.parent.name / entry.name
                target.parent.mkdir(parents=True, exist_ok=True)
                if self._copy.is_confined and entry.name.endswith("-d"):
                    target.symlink_to(entry)  # nothing can be written through it
                elif (room := room - status.st_size) > 0:
                    shutil.copyfile(entry, target)


class _Target(NamedTuple):
    """One program of tests."""

    flags: str  # those that select it
    file: str


class CargoSuite(RunnerSuite):
    """Stable Rust reports tests only as text. Each target runs by itself, so one that does not build hides no other."""

    def __init__(self, copy: ScratchCopy, command: TestCommand) -> None:
        super().__init__(copy, command)
        wrapper = copy.workspace / "without-lints"
        wrapper.write_text(_WITHOUT_LINTS)
        wrapper.chmod(0o755)
        self._variables = {
            "RUSTC_WORKSPACE_WRAPPER": str(wrapper),
            "CARGO_TERM_QUIET": "false",
            "CARGO_TERM_VERBOSE": "false",
            "CARGO_TERM_COLOR": "never",
            "CARGO_NET_OFFLINE": "true",
            "INSTA_UPDATE": "no",
        }
        arguments, for_the_harness = _split_at("--", command.arguments)
        self._options, words = split_options(arguments, _CARGO_VALUED, _CARGO_REPLACED)
        self._harness_options, filters = split_options(for_the_harness, _CARGO_VALUED, _CARGO_REPLACED)
        self._toolchain = [word for word in words if word.startswith("+")]
        self._filters = [*words[len(self._toolchain) + 1 :], *filters]
        self._selectors: dict[str, tuple[str, str]] = {}  # for each test, its target's flags and its exact name
        self._crashed = False

    def survey(self, changed: Mapping[str, Collection[int]], seconds: float) -> SuiteRun:
        started = time.monotonic()
        self._seed_target()
        return super().survey(changed, seconds - (time.monotonic() - started))

    def _attempt(self, tests: Sequence[TestResult], *, in_haste: bool) -> tuple[list[TestResult], str]:
        self._crashed = False
        if not tests:
            return self._test(self._options, [*self._harness_options, *self._filters])
        options, _ = split_options(self._options, _CARGO_VALUED, _CARGO_TARGETS)
        harness = self._harness_options
        if not in_haste:
            # With one thread, a test is named before it starts, so a crash shows whose it is.
            harness = [*split_options(harness, _CARGO_VALUED, "--test-threads")[0], "--test-threads=1"]
        names_by_target: dict[str, list[str]] = {}
        for flags, name in (self._selectors[test.id] for test in tests if test.id in self._selectors):
            names_by_target.setdefault(flags, []).append(name)
        wanted = {test.id for test in tests}
        results: list[TestResult] = []
        first_fault = ""
        for flags, names in names_by_target.items():
            can_select = all(names) and len(names) <= MOST_SELECTED
            selection = ["--exact", *map(quoted, names)] if can_select else self._filters
            kept = split_options(harness, _CARGO_VALUED, "--exact")[0] if can_select else harness
            found, fault = self._test([*options, flags], [*kept, *selection])
            results += found
            first_fault = first_fault or fault
            if any(result.outcome == "fail" and result.id in wanted for result in found):
                break
        return results, first_fault

    def _haste_may_hide(self, tests: Sequence[TestResult], results: Sequence[TestResult]) -> bool:
        return self._crashed

    def _test(self, options: Sequence[str], harness: Sequence[str]) -> tuple[list[TestResult], str]:
        own = ["--no-fail-fast", "--message-format=json-render-diagnostics"]
        words = [*self._command.start, *self._toolchain, "test", *options, *own, "--", *harness]
        report, output = self._launch([*words, ">", quoted(self._report), "2>&1"])
        build, *sections = _CARGO_HEADING.split(report)
        targets = self._targets(build)
        results: list[TestResult] = []
        fault = ""
        for program, crate, text in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
            target = targets.get(os.path.basename(program)) if program else _Target("--doc", crate)
            if target is None:
                continue  # a test printed it
            results += self._results(target, text)
            if "Couldn't compile the test." in text:
                fault = why_broken(text)
            elif "\nrunning " in text and "\ntest result: " not in text:
                self._crashed = True
                fault = why_broken(text)
        if not results:
            fault = why_broken(output + re.sub(r"(?m)^\{.*", "", report))
        return results, fault

    def _targets(self, build: str) -> dict[str, _Target]:
        """By the names of their programs."""
        targets = {}
        for line in build.splitlines():
            if line.startswith('{"reason":"compiler-artifact"') and (artifact := json.loads(line))["executable"]:
                target = artifact["target"]
                kind = target["kind"][0]
                flags = f"--{kind} {quoted(target['name'])}" if kind in ("bin", "test", "example", "bench") else "--lib"
                targets[os.path.basename(artifact["executable"])] = _Target(flags, self._from_root(target["src_path"]))
        return targets

    def _results(self, target: _Target, text: str) -> list[TestResult]:
        if "\nrunning " not in text:
            # It has a harness of its own, so one result stands for it.
            self._selectors[target.file] = (target.flags, "")
            verdict: Outcome = "fail" if "error: test failed, to rerun" in text else "pass"
            return [TestResult(target.file, target.file, Path(target.file).stem, verdict)]
        listed = "".join(re.findall(r"\nfailures:\n((?:    .+\n)+)", text))
        failing = {line.strip() for line in listed.splitlines()}
        uncompiled = {part.partition(" stdout ")[0] for part in text.split("\n---- ") if "Couldn't compile the" in part}
        lines = _CARGO_TEST.findall(text.partition("\nfailures:\n")[0] if target.flags != "--doc" else text)
        if lines and "\ntest result: " not in text and lines[-1][1] not in ("ok", "ignored"):
            failing.add(lines[-1][0])
        results = []
        for name, ending in sorted(lines, key=lambda line: _line_of_example(line[0])):
            outcome: Outcome = "fail" if name in failing or ending == "FAILED" else "pass"
            if ending.startswith("ignored") or name in uncompiled:
                outcome = "skip"
            if target.flags == "--doc":
                # An example's line moves when the code above it is rewritten.
                title = re.sub(r" ?\(line \d+\)$", "", name)
                path = os.path.normpath(os.path.join(self._command.folder, title.partition(" - ")[0]))
                results.append(TestResult(title, path, title.partition(" - ")[2], outcome))
            else:
                own_name = name.rpartition("::")[2]
                results.append(TestResult(f"{target.file} > {name}", self._file_of(target, name), own_name, outcome))
        results = numbered(results)
        for result in results:
            self._selectors[result.id] = (target.flags, result.id.partition(" > ")[2])
        return results

    def _file_of(self, target: _Target, name: str) -> str:
        """The file of the innermost of the test's modules that has one."""
        modules = name.split("::")[:-1]
        for length in range(len(modules), 0, -1):
            stem = os.path.join(os.path.dirname(target.file), *modules[:length])
            for file in (f"{stem}.rs", f"{stem}/mod.rs"):
                if (self._copy.path / file).is_file():
                    return file
        return target.file

    def _seed_target(self) -> None:
        """Copy the built dependencies. The copy's own source is newer than any build, so it is compiled again."""
        own = self._copy.original / self._command.folder / os.environ.get("CARGO_TARGET_DIR", "target")
        if not own.is_dir():
            own = self._copy.original / "target"
        is_release = not {"--release", "-r"}.isdisjoint(self._options)
        profile = "release" if is_release else "debug"
        target = Path(self._copy.environment["CARGO_TARGET_DIR"]) / profile
        if target.exists():
            return
        libraries = [file for file in (own / profile).glob("deps/*") if file.suffix in _LIBRARIES]
        files = [*libraries, *(own / profile).glob(".fingerprint/**/*"), *(own / profile).glob("build/**/*")]
        files = [file for file in files if file.is_file()]
        if sum(file.stat().st_size for file in files) > _MOST_SEEDED_BYTES:
            return
        for file in files:
            copied = target / file.relative_to(own / profile)
            copied.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, copied)


def _line_of_example(name: str) -> int:
    match = re.search(r"\(line (\d+)\)$", name)
    return int(match[1]) if match else 0


def _split_at(separator: str, words: Sequence[str]) -> tuple[list[str], list[str]]:
    at = words.index(separator) if separator in words else len(words)
    return list(words[:at]), list(words[at + 1 :])
