"""Which tests a runner's command line selects. Each runner's flags are data."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from decisionlog.readers.commands.shell import join_folder


class RunnerFlags(NamedTuple):
    """How a test runner is called. Each text is a list of words. A flag that ends in `=` takes a value."""

    name: str
    starts: str  # the ways to start it, separated by commas
    harmless: str = ""  # flags with a value that do not change which tests run
    narrowing: str = ""  # flags that leave tests out, or let them pass more easily
    widening: str = ""  # flags that add tests or make them stricter
    runs_nothing: str = ""
    names_are_paths: bool = True  # otherwise its arguments filter tests by name


_JS_HARMLESS = "--reporter= --reporters= --maxWorkers= -w= --timeout= --testTimeout= --outputFile= --workers= --pool="

RUNNERS = (
    RunnerFlags(
        "pytest",
        "pytest, py.test",
        harmless="-n= -p= -r= --tb= --color= --maxfail= --durations= --junitxml= --junit-xml= --cov= --cov-report= "
        "--timeout= --dist= --basetemp= --import-mode= --capture= --log-level= --rootdir=",
        narrowing="-k= -m= -c= -o= --deselect= --ignore= --ignore-glob= --lf --last-failed --sw --stepwise --reruns= "
        "--snapshot-update --testmon",
        widening="-W= --cov-fail-under= --doctest-modules --runslow",
        runs_nothing="--collect-only --co --fixtures --markers --setup-plan",
    ),
    RunnerFlags("unittest", "unittest discover, unittest", harmless="-t=", narrowing="-k= -p= --pattern="),
    RunnerFlags(
        "jest",
        "jest",
        harmless=_JS_HARMLESS,
        narrowing="-t= --testNamePattern= --testPathPattern= --testPathPatterns= --testPathIgnorePatterns= -o -u "
        "--onlyChanged --onlyFailures --changedSince= --findRelatedTests --shard= --selectProjects= --updateSnapshot "
        "-c= --config=",
        runs_nothing="--listTests --showConfig",
    ),
    RunnerFlags(
        "vitest",
        "vitest run, vitest",
        harmless=_JS_HARMLESS,
        narrowing="-t= --testNamePattern= --project= --changed --exclude= --shard= --dir= -u --update --retry= "
        "-c= --config=",
    ),
    RunnerFlags(
        "mocha",
        "mocha",
        harmless=f"{_JS_HARMLESS} -R= -t= -r= --require=",
        narrowing="-g= --grep= -f= --fgrep= --ignore= --exclude= --retries= --pass-on-failing-test-suite",
        runs_nothing="--dry-run",
    ),
    RunnerFlags(
        "node",
        "node --test, tsx --test",
        harmless="--test-reporter= --test-concurrency= --test-timeout= --import= --require=",
        narrowing="--test-name-pattern= --test-skip-pattern= --test-only --test-shard= --test-update-snapshots",
    ),
    RunnerFlags("bun", "bun test", "--timeout= --preload=", "-t= --test-name-pattern= --only -u --update-snapshots"),
    RunnerFlags(
        "playwright",
        "playwright test",
        harmless=f"{_JS_HARMLESS} -j= --trace=",
        narrowing="-g= --grep= --grep-invert= --project= --last-failed --only-changed --shard= -u --update-snapshots "
        "--retries= -c= --config=",
        runs_nothing="--list",
    ),
    RunnerFlags(
        "go",
        "go test, gotestsum",
        harmless="-count= -timeout= -p= -parallel= -coverprofile= -covermode= -coverpkg= -shuffle= --format=",
        narrowing="-run= -skip= -short -update",
        widening="-race -tags=",
        runs_nothing="-list= -c",
    ),
    RunnerFlags(
        "cargo",
        "cargo test, cargo t, cargo nextest run",
        harmless="-j= --jobs= --color= --test-threads= --target-dir= --profile= --message-format=",
        narrowing="-p= --package= --lib --bins --bin= --test= --doc --exclude= --skip= -E= --ignored --retries= "
        "--manifest-path=",
        widening="--features= -F= --all-features --no-default-features --include-ignored",
        runs_nothing="--no-run --list",
        names_are_paths=False,
    ),
    RunnerFlags(
        "rspec",
        "rspec",
        harmless="-f= --format= -o= --out= -r= --require= --seed= --order=",
        narrowing="-e= --example= -t= --tag= --only-failures --next-failure -P= --pattern= --exclude-pattern=",
        runs_nothing="--dry-run",
    ),
    RunnerFlags(
        "maven",
        "mvn test, mvn verify, mvn package, mvn install",
        harmless="-T= -s=",
        narrowing="-Dtest= -Dit.test= -Dgroups= -DexcludedGroups= -pl= --projects= -f= -Dmaven.test.failure.ignore",
        widening="-P=",
        runs_nothing="-DskipTests -Dmaven.test.skip",
        names_are_paths=False,
    ),
    RunnerFlags(
        "gradle",
        "gradle test, gradle check, gradle build",
        harmless="--console=",
        narrowing="--tests= -x= --exclude-task= -p=",
        runs_nothing="--dry-run -m",
        names_are_paths=False,
    ),
    RunnerFlags(
        "dotnet",
        "dotnet test",
        harmless="-c= --configuration= -v= --verbosity= -l= --logger= --collect= --results-directory=",
        narrowing="--filter=",
        runs_nothing="--list-tests -t",
    ),
    RunnerFlags("tap", "prove, bats", harmless="-j= -I=", narrowing="--filter= --filter-tags="),
    RunnerFlags("phpunit", "phpunit, pest", narrowing="--filter= --group= --exclude-group= --testsuite="),
    RunnerFlags("ctest", "ctest", harmless="-j= -C= --test-dir=", narrowing="-R= -E= -L= -LE=", runs_nothing="-N"),
    RunnerFlags("deno", "deno test", narrowing="--filter= --ignore="),
    RunnerFlags("swift", "swift test", narrowing="--filter= --skip="),
    RunnerFlags("mix", "mix test", narrowing="--only= --exclude= --failed --stale"),
)

# By convention these hold all of a project's tests.
_ALL_TESTS = frozenset({"test", "tests", "spec", "t"})
_HELP = ("--help", "-h", "--version")


class Selection(NamedTuple):
    """The tests that a command line asks for."""

    targets: tuple[str, ...]  # files, folders or test ids; a folder stands for all under it
    filters: frozenset[str]
    extras: frozenset[str]
    runs_nothing: bool

    def includes(self, other: "Selection") -> bool:
        if not (self.filters <= other.filters and other.extras <= self.extras):
            return False
        return all(any(is_within(target, own) for own in self.targets) for target in other.targets)


def select(runner: RunnerFlags, arguments: Sequence[str], folder: str) -> Selection:
    targets = []
    filters = set()
    extras = set()
    runs_nothing = False
    remaining = iter(arguments)
    for word in remaining:
        if not word.startswith("-"):
            if runner.names_are_paths:
                targets.append(_target(runner, word, folder))
            else:
                filters.add(word)
            continue
        flag, has_value, value = word.partition("=")
        if runner.name == "pytest" and re.fullmatch(r"-[kmco].+", word):
            flag, has_value, value = word[:2], "=", word[2:]
        if not has_value and f"{flag}=" in " ".join(runner[2:6]).split():
            value = next(remaining, "")
        if _is_among(flag, runner.narrowing):
            filters.add(f"{flag}={value}")
        elif _is_among(flag, runner.widening):
            extras.add(f"{flag}={value}")
        runs_nothing = runs_nothing or flag in _HELP or _is_among(flag, runner.runs_nothing)
    targets = targets or [_target(runner, ".", folder)]
    return Selection(tuple(targets), frozenset(filters), frozenset(extras), runs_nothing)


def is_within(target: str, outer: str) -> bool:
    """Whether a file or test is the other one, or inside it."""
    if not outer:
        return not target.startswith(("/", "..", "~", "$"))
    return target == outer or target.startswith((f"{outer}/", f"{outer}:", f"{outer}[", f"{outer}."))


def _is_among(flag: str, flags: str) -> bool:
    names = flags.split()
    return flag in names or f"{flag}=" in names


def _target(runner: RunnerFlags, word: str, folder: str) -> str:
    if runner.name == "go":
        # A Go package leaves out those below it, unless it ends in three dots.
        if word.endswith("..."):
            return join_folder(folder, word.removesuffix("...") or ".")
        return join_folder(folder, f"{word}/(package)")
    if join_folder("", word) in _ALL_TESTS or word.endswith(".sln"):
        return folder
    return join_folder(folder, word)
