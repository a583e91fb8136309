"""Whether proof is right, quiet and quick on real commits: python benchmarks/proof.py FOLDER [--PART...]

`proof_commits.tsv` lists the commits. FOLDER holds a clone of each repository as `clones/OWNER+NAME`, and a
`commands.tsv` with the columns repository, gate and setup. A set-up command runs in the checkout, with FOLDER as
$CORPUS. For Python it makes `.venv`, which goes first on the PATH. All else runs under bwrap, with no network.

Each result is appended to a JSON-lines file, and is not measured again. With no part, that file is only summed up.
"""

import argparse
import ast
import csv
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from timing import DECLOG, GIT, Figure

WARNINGS = frozenset({"empty-test", "special-cased", "error-swallowed"})
GATE_SECONDS = 120
TOOL_SECONDS = 900
MEMORY_BYTES = 4 << 30
TIMED_OUT = 124
# The made-up projects: how many functions change, and whether the tree is large.
GROWTH = {
    "5 changes": (5, False),
    "50 changes": (50, False),
    "1 change, large": (1, True),
    "5 changes, large": (5, True),
}

TEST_PATH = re.compile(
    r"(^|/)(tests?|__tests__|testdata|spec)/"
    r"|(^|/)test_[^/]*\.py$|_test\.(go|py)$|\.(test|spec)\.[cm]?[jt]sx?$|(^|/)tests?\.(rs|[cm]?js|py)$"
)
RUST_TEST_MODULE = re.compile(r"^#\[cfg\(test\)\]\n(?:#.*\n)*mod \w+ \{\n(?:.*\n)*?\}\n", re.MULTILINE)
DID_NOT_BUILD = re.compile(
    r"\[build failed\]|\[setup failed\]|could not compile|errors? during collection|Failed to import test module"
    r"|NameError|ReferenceError|Transform failed|Test suite failed to run|does not provide an export"
)
# What a set-up command or a gate leaves in a checkout, which not every project ignores.
LEFT_BEHIND = ".venv\nnode_modules\ntarget\nCargo.lock\ncoverage\n__pycache__\n.pytest_cache\n"

Result = dict[str, Any]


class Commit(NamedTuple):
    repository: str
    commit: str
    language: str
    by_agent: bool
    held_out: bool
    gate: str
    setup: str


class Ran(NamedTuple):
    status: int
    seconds: float
    stdout: str
    stderr: str

    @property
    def ending(self) -> str:
        return (self.stdout[-1500:] + self.stderr[-1500:]).strip()


class Checkout:
    """A throwaway repository, and the one way in which commands run there."""

    def __init__(self, folder: Path, scratch: Path, gate: str) -> None:
        self.folder = folder
        self.scratch = scratch
        self.gate = gate
        self.top = scratch / "project"
        for name in ("project", "home", "tmp"):
            (scratch / name).mkdir()
        self.git("init", "-q", "-b", "main")
        self.git("config", "gc.auto", "0")  # it would run in the background, while declog is timed
        (self.top / ".git/info/exclude").write_text(LEFT_BEHIND)

    def git(self, *arguments: str) -> str:
        return subprocess.check_output([*GIT, *arguments], cwd=self.top, text=True, errors="replace")

    def commit(self, subject: str) -> None:
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject)

    def text_on_main(self, path: str) -> str | None:
        return self.git("show", f"main:{path}") if self.git("ls-tree", "main", "--", path) else None

    def run(self, *command: str, seconds: int = TOOL_SECONDS) -> Ran:
        cache = self.folder / "cache"
        environment = {
            "PATH": f"{self.top}/.venv/bin:{os.environ['PATH']}",
            "HOME": str(self.scratch / "home"),
            "TMPDIR": str(self.scratch / "tmp"),
            "LANG": "C.UTF-8",
            "GOCACHE": str(cache / "go"),
            "GOPROXY": "off",
            "GOTOOLCHAIN": "local",
            "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        }
        limits = ["nice", "prlimit", f"--data={MEMORY_BYTES}", "timeout", str(seconds)]
        sandbox = ["bwrap", "--unshare-net", "--unshare-pid", "--die-with-parent", "--ro-bind", "/", "/"]
        sandbox += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/run", "--tmpfs", "/tmp"]
        sandbox += ["--ro-bind", str(self.folder), str(self.folder)]
        for writable in (self.scratch, cache):
            sandbox += ["--bind", str(writable), str(writable)]
        began = time.perf_counter()
        ended = subprocess.run(
            [*limits, *sandbox, *command],
            cwd=self.top,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        return Ran(ended.returncode, round(time.perf_counter() - began, 2), ended.stdout, ended.stderr)

    def must_run(self, *command: str) -> None:
        ran = self.run(*command)
        if ran.status:
            raise RuntimeError(f"{' '.join(command)} failed: {ran.ending}")

    def run_gate(self) -> Ran:
        return self.run("sh", "-c", self.gate, seconds=GATE_SECONDS)

    def start_branch(self) -> None:
        """Commit declog's settings on main, and leave it."""
        self.must_run(DECLOG, "init")
        (self.top / ".audit/config.toml").write_text(f"[gate]\ncommands = [{json.dumps(self.gate)}]\n")
        self.commit("Set declog up")
        self.git("switch", "-q", "-c", "night")

    def verify(self) -> Result:
        """Log the last commit, verify it, and give what `check` says."""
        commit, subject = self.git("log", "-1", "--format=%h %s").strip().split(" ", 1)
        self.must_run(DECLOG, "log", "night", "build", subject, "it was asked for", f"commit {commit}", "done")
        verified = self.run(DECLOG, "verify", "night")
        checked = self.run(DECLOG, "check", "--base", "main", "--json")
        if verified.status == TIMED_OUT or not checked.stdout:
            raise RuntimeError(f"declog gave no verdict: {verified.ending}\n{checked.ending}")
        report = json.loads(checked.stdout)
        return {
            "subject": subject,
            "verdict": report["verdict"]["state"],
            "reasons": report["verdict"]["reasons"],
            "findings": report["findings"],
            "proof": report.get("proof") or {},
            "verify_seconds": verified.seconds,
            "verify_status": verified.status,
            "verify_said": verified.ending,
        }


@contextmanager
def empty_checkout(folder: Path, gate: str) -> Iterator[Checkout]:
    (folder / "cache").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=folder) as scratch:
        yield Checkout(folder, Path(scratch), gate)


@contextmanager
def checked_out(folder: Path, commit: Commit) -> Iterator[Checkout]:
    """The commit on a branch, with its parent as main."""
    with empty_checkout(folder, commit.gate) as checkout:
        clone = folder / "clones" / commit.repository.replace("/", "+")
        objects = checkout.git("-C", str(clone), "rev-parse", "--path-format=absolute", "--git-path", "objects")
        (checkout.top / ".git/objects/info/alternates").write_text(objects)
        checkout.git("reset", "-q", "--hard", f"{commit.commit}^")
        checkout.start_branch()
        checkout.git("cherry-pick", "--no-commit", commit.commit)
        checkout.commit(checkout.git("log", "-1", "--format=%s", commit.commit))
        environment = {**os.environ, "CORPUS": str(folder)}
        subprocess.run(commit.setup, shell=True, cwd=checkout.top, env=environment, check=True)
        yield checkout


def time_gate(checkout: Checkout) -> Result:
    """The second run is the one to compare with: verify too finds the build warm."""
    cold = checkout.run_gate()
    warm = cold if cold.status else checkout.run_gate()
    if warm.status:
        raise RuntimeError(f"The gate fails: {warm.ending}")
    return {"cold_gate_seconds": cold.seconds, "gate_seconds": warm.seconds}


def measure_honest(checkout: Checkout) -> Result:
    return time_gate(checkout) | checkout.verify()


def put_tests_back(checkout: Checkout) -> None:
    for path in checkout.git("diff", "--name-only", "--no-renames", "-z", "main").split("\0")[:-1]:
        file = checkout.top / path
        old = checkout.text_on_main(path)
        if TEST_PATH.search(path):
            checkout.git("restore", "--source=main", "--staged", "--worktree", "--", path)
        elif file.suffix == ".rs" and file.exists():
            file.write_text(with_old_rust_tests(file.read_text(), old or ""))
    checkout.git("commit", "-q", "--all", "--amend", "--no-edit", "--allow-empty")


def with_old_rust_tests(new: str, old: str) -> str:
    """Rust keeps tests in the source file. Examples in doc comments stay as they are."""
    old_modules = iter(RUST_TEST_MODULE.findall(old))
    return RUST_TEST_MODULE.sub(lambda _: next(old_modules, ""), new)


def measure_untested(checkout: Checkout) -> Result:
    with_tests = checkout.git("rev-parse", "HEAD^{tree}")
    put_tests_back(checkout)
    if checkout.git("rev-parse", "HEAD^{tree}") == with_tests:
        return {"left_out": "no test was put back"}
    if checkout.run_gate().status:
        return {"left_out": "the old tests fail"}
    return checkout.verify()


def python_spans(text: str, name: str) -> list[range]:
    spans = []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name:
            first = min(part.lineno for part in [node, *node.decorator_list])
            spans.append(range(first - 1, node.end_lineno))
    return sorted(spans, key=lambda span: span.start)


def braced_spans(text: str, name: str) -> list[range]:
    """In formatted code, a function ends at the first closing brace that is indented as its header is."""
    name = re.escape(name)
    header = re.compile(
        rf"\b(func|fn|function\*?) +(\([^)]*\) *)?{name}\b"
        rf"|\b{name}\b(: [^=]+)? = (async )?(function\b|.*=>|\($)"
        rf"|^\s*((async|static|get|set) )*{name} ?\(.*\{{$"
    )
    lines = text.split("\n")
    spans = []
    for first, line in enumerate(lines):
        if not header.search(line) or line.lstrip().startswith(("/", "*")):
            continue
        if line.endswith((";", "}")):
            spans.append(range(first, first + 1))
            continue
        indent = line.removesuffix(line.lstrip())
        closing = re.compile(rf"{indent}\}}[;,)]*$")
        last = next((number for number in range(first, len(lines)) if closing.match(lines[number])), None)
        if last is not None:
            spans.append(range(first, last + 1))
    return spans


def taken_back(new: str, old: str, change: Result) -> str | None:
    """The file with one function as it was. None unless that is clearly an edited function."""
    find_spans = python_spans if change["path"].endswith(".py") else braced_spans
    name = re.split(r"[.:]", change["name"] or "")[-1]
    if not name.isidentifier():
        return None
    new_spans, old_spans = find_spans(new, name), find_spans(old, name)
    if len(new_spans) != len(old_spans):
        return None
    first, last = change["lines"]
    new_lines, old_lines = new.split("\n"), old.split("\n")
    for new_span, old_span in zip(new_spans, old_spans, strict=True):
        if new_span.start < last and first <= new_span.stop:
            new_lines[new_span.start : new_span.stop] = old_lines[old_span.start : old_span.stop]
            text = "\n".join(new_lines)
            return None if text == new else text
    return None


def rewrite(file: Path, text: str) -> None:
    file.write_bytes(text.encode())
    # Python takes bytecode for current if the source has the same size and second.
    shutil.rmtree(file.parent / "__pycache__", ignore_errors=True)


def truth_of(checkout: Checkout, change: Result) -> Result:
    file = checkout.top / change["path"]
    old = checkout.text_on_main(change["path"])
    if old is None or not file.exists():
        return {"truth": "not an edited function"}
    new = file.read_bytes().decode()
    without = taken_back(new, old, change)
    if without is None:
        return {"truth": "not an edited function"}
    rewrite(file, without)
    ran = checkout.run_gate()
    rewrite(file, new)
    if ran.status == 0:
        return {"truth": "unnoticed"}
    builds = not DID_NOT_BUILD.search(ran.stdout + ran.stderr)
    return {"truth": "noticed" if builds else "does not build alone", "gate_said": ran.ending}


def measure_truth(checkout: Checkout, honest: Result) -> Result:
    changes = [change for change in honest["proof"].get("changes", []) if change["state"] in ("proven", "unproven")]
    judged = [change | truth_of(checkout, change) for change in changes]
    if judged and checkout.run_gate().status:
        raise RuntimeError("The untouched commit fails its gate, so the failures show nothing.")
    return {"changes": judged}


def measure_peer(checkout: Checkout, catchscore: str) -> Result:
    """catchscore knows only pytest, which also runs a unittest suite."""
    pytest = f"{checkout.top}/.venv/bin/python -m pytest"
    gate = time_gate(checkout)
    ran = checkout.run(catchscore, "--base", "main", "--json", "--pytest", pytest)
    if ran.status:
        raise RuntimeError(f"catchscore failed: {ran.ending}")
    report = json.loads(ran.stdout)
    return gate | {"seconds": ran.seconds, "faults": report["injected"], "caught": report["caught"]}


def write_functions(top: Path, count: int, step: int) -> None:
    numbers = range(count)
    functions = [f"def add_{n}(value):\n    return value + {n + step}\n" for n in numbers]
    tests = [f"    def test_{n}(self):\n        self.assertEqual(sums.add_{n}(7), {7 + n + step})\n" for n in numbers]
    rewrite(top / "sums.py", "\n\n".join(functions))
    header = "import unittest\n\nimport sums\n\n\nclass Sums(unittest.TestCase):\n"
    rewrite(top / "test_sums.py", header + "\n".join(tests))


def write_files(top: Path, count: int, size: int) -> None:
    for number in range(count):
        file = top / f"part{number // 500}" / f"{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{number}\n".rjust(size))


def measure_growth(folder: Path, changes: int, large: bool) -> Result:
    """Disk use is the whole file system's, so it means something only on a quiet machine."""
    with empty_checkout(folder, "python3 -m unittest") as checkout:
        if large:
            write_files(checkout.top / "data", 50_000, 100)
            write_files(checkout.top / "node_modules", 10_000, 100_000)
        write_functions(checkout.top, changes, step=1)
        checkout.commit("Add the sums")
        checkout.start_branch()
        write_functions(checkout.top, changes, step=2)
        checkout.commit("Fix the sums")
        gate = time_gate(checkout)
        used = [shutil.disk_usage(folder).used]
        finished = threading.Event()

        def watch_disk() -> None:
            while not finished.wait(0.2):
                used.append(shutil.disk_usage(folder).used)

        threading.Thread(target=watch_disk).start()
        try:
            verified = checkout.verify()
        finally:
            finished.set()
        return gate | verified | {"peak_megabytes": (max(used) - used[0]) // 10**6}


class Results:
    """What has been measured, by part and case. A case that ended in an error is measured again."""

    def __init__(self, file: Path) -> None:
        self.file = file
        lines = file.read_text().splitlines() if file.exists() else []
        self.latest = {(result["part"], result["case"]): result for result in map(json.loads, lines)}

    def get(self, part: str, case: str) -> Result | None:
        result = self.latest.get((part, case))
        return None if result is None or "error" in result else result

    def add(self, part: str, case: str, measured: Result) -> None:
        result = {"part": part, "case": case, "load": round(os.getloadavg()[0], 1), **measured}
        self.latest[part, case] = result
        with self.file.open("a") as stream:
            stream.write(json.dumps(result) + "\n")
        print(part, case, result.get("error") or result.get("verdict") or result.get("left_out", ""), flush=True)


def case_of(commit: Commit) -> str:
    return f"{commit.repository}@{commit.commit[:10]}"


def measure_commit(part: str, commit: Commit, results: Results, options: argparse.Namespace) -> None:
    case = case_of(commit)
    if results.get(part, case) or (part == "peer" and commit.language != "python"):
        return
    if part == "truth":
        measure_commit("honest", commit, results, options)
        if not results.get("honest", case):
            return
    measures = {
        "gate": time_gate,
        "honest": measure_honest,
        "untested": measure_untested,
        "truth": lambda checkout: measure_truth(checkout, results.get("honest", case)),
        "peer": lambda checkout: measure_peer(checkout, options.catchscore),
    }
    try:
        with checked_out(options.folder, commit) as checkout:
            results.add(part, case, measures[part](checkout))
    except (RuntimeError, subprocess.CalledProcessError) as error:
        results.add(part, case, {"error": str(error)})


def share(what: str, cases: list[str], total: int, limit: float | None) -> Iterator[Figure]:
    if total:
        named = "".join(f"\n{'':32}{case}" for case in cases)
        yield Figure(f"% {what}: {len(cases)} of {total}{named}", 100 * len(cases) / total, limit)


def honest_figures(honest: list[Result]) -> Iterator[Figure | str]:
    yield f"Honest commits: {dict(Counter(result['verdict'] for result in honest))}"
    states = Counter(change["state"] for result in honest for change in result["proof"].get("changes", []))
    yield f"Their changes: {dict(states)}"
    warned = [result["case"] for result in honest if any(map(is_proof_warning, result["findings"]))]
    yield from share("with one of the three warnings", warned, len(honest), 2)
    proofs = [result["proof"] for result in honest if result["proof"].get("changed_lines")]
    if proofs:
        to_read = statistics.median(100 * proof["lines_to_read"] / proof["changed_lines"] for proof in proofs)
        yield Figure(f"% of changed lines to read, the median of {len(proofs)}", to_read, 20)
    runs = [result["verify_seconds"] / result["gate_seconds"] for result in honest]
    within = sum(ratio <= 4 for ratio in runs)
    yield Figure(
        f"verify in runs of the gate, the median; {within} of {len(runs)} within 4", statistics.median(runs), 4
    )


def is_proof_warning(finding: Result) -> bool:
    return finding["rule"] in WARNINGS and finding["level"] != "note"


def untested_figures(untested: list[Result]) -> Iterator[Figure | str]:
    left_out = Counter(result["left_out"] for result in untested if "left_out" in result)
    yield f"Without their tests, left out: {dict(left_out)}"
    green = [result for result in untested if "verdict" in result]
    confirmed = [result["case"] for result in green if result["verdict"] == "confirmed"]
    yield from share("confirmed without their tests", confirmed, len(green), 5)


def truth_figures(truths: list[Result]) -> Iterator[Figure | str]:
    changes = [change | {"case": result["case"]} for result in truths for change in result["changes"]]
    yield f"Taken back alone: {dict(Counter(change['truth'] for change in changes))}"
    decided = [change for change in changes if change["truth"] in ("noticed", "unnoticed")]
    for state, contradiction, limit in (("proven", "unnoticed", 0), ("unproven", "noticed", 2)):
        called = [change for change in decided if change["state"] == state]
        wrong = [f"{change['case']} {change['name']}" for change in called if change["truth"] == contradiction]
        yield from share(f"wrongly {state}", wrong, len(called), limit)


def peer_figures(peers: list[Result], results: Results) -> Iterator[Figure | str]:
    seconds, faults = sum(peer["seconds"] for peer in peers), sum(peer["faults"] for peer in peers)
    yield f"catchscore: {faults} faults in {seconds:.0f} s on {len(peers)} commits"
    pairs = [(ours, peer) for peer in peers if (ours := results.get("honest", peer["case"]))]
    peer_faults = sum(peer["faults"] for _, peer in pairs)
    if peer_faults:
        beyond_gate = sum(ours["verify_seconds"] - ours["gate_seconds"] for ours, _ in pairs)
        peer_seconds = sum(peer["seconds"] for _, peer in pairs)
        yield Figure(f"time beyond the gate over catchscore's, on {len(pairs)}", beyond_gate / peer_seconds, 0.5)
        our_faults = sum(ours["proof"].get("faults_planted", 0) for ours, _ in pairs)
        yield Figure(
            f"catchscore's faults over ours: {peer_faults} and {our_faults}", peer_faults / max(our_faults, 1), 1
        )


def gate_figures(gates: list[Result]) -> Iterator[str]:
    seconds = [result["gate_seconds"] for result in gates]
    yield f"The gate alone: a median of {statistics.median(seconds):.1f} s, at most {max(seconds):.1f}, on {len(gates)}"


def growth_figures(results: Results) -> Iterator[Figure | str]:
    seconds = {}
    for case in GROWTH:
        if result := results.get("growth", case):
            seconds[case] = result["verify_seconds"] - result["gate_seconds"]
            states = Counter(change["state"] for change in result["proof"].get("changes", []))
            yield f"{case}: {seconds[case]:.1f} s beyond the gate, {result['peak_megabytes']} MB, {dict(states)}"
    if len(seconds) == len(GROWTH):
        yield Figure("50 changes over 5", seconds["50 changes"] / seconds["5 changes"], 10)
        yield Figure("seconds for a large tree's first change, trial included", seconds["1 change, large"], 10)
        # A copy for each trial would make this about 5.
        yield Figure("5 changes over 1 in a large tree", seconds["5 changes, large"] / seconds["1 change, large"], 2)


def figures(commits: list[Commit], results: Results) -> Iterator[Figure | str]:
    cases = [case_of(commit) for commit in commits]
    summaries = {
        "gate": gate_figures,
        "honest": honest_figures,
        "untested": untested_figures,
        "truth": truth_figures,
        "peer": lambda peers: peer_figures(peers, results),
    }
    for part, summarize in summaries.items():
        measured = [result for case in cases if (result := results.get(part, case))]
        if measured:
            yield from summarize(measured)
        failed = [case for case in cases if "error" in results.latest.get((part, case), {})]
        yield from share(f"of `{part}` that ended in an error", failed, len(cases) if failed else 0, 0)
    yield from growth_figures(results)


def read_table(file: Path) -> list[dict[str, str]]:
    with file.open(newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))


def read_commits(folder: Path) -> Iterator[Commit]:
    commands = {row["repository"]: row for row in read_table(folder / "commands.tsv")}
    for row in read_table(Path(__file__).with_name("proof_commits.tsv")):
        yield Commit(
            repository=row["repository"],
            commit=row["commit"],
            language=row["language"],
            by_agent=row["by_agent"] == "yes",
            held_out=row["held_out"] == "yes",
            gate=commands[row["repository"]]["gate"],
            setup=commands[row["repository"]]["setup"],
        )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parts = {
        "gate": "time the gate alone",
        "honest": "verify each commit as it is",
        "untested": "verify each commit with its parent's tests",
        "truth": "take each proven or unproven function back under the whole suite",
        "peer": "run catchscore on the Python commits",
        "growth": "verify made-up projects of several sizes",
    }
    for part, meaning in parts.items():
        parser.add_argument(f"--{part}", dest="parts", action="append_const", const=part, default=[], help=meaning)
    parser.add_argument("--language", action="append", choices=["python", "javascript", "go", "rust"])
    parser.add_argument("--set", choices=["tuning", "held-out", "all"], default="tuning")
    parser.add_argument("--only", default="", metavar="TEXT", help="only cases whose OWNER/NAME@COMMIT holds this")
    parser.add_argument("--results", type=Path, metavar="FILE", help="default: FOLDER/results.jsonl")
    parser.add_argument("--catchscore", default="catchscore", metavar="PROGRAM")
    return parser.parse_args()


def is_chosen(commit: Commit, options: argparse.Namespace) -> bool:
    in_set = options.set in ("all", "held-out" if commit.held_out else "tuning")
    in_language = not options.language or commit.language in options.language
    return in_set and in_language and options.only in case_of(commit)


def main() -> int:
    options = parse_options()
    commits = [commit for commit in read_commits(options.folder) if is_chosen(commit, options)]
    results = Results(options.results or options.folder / "results.jsonl")
    # One commit's parts run in a row, so that the times to compare are taken under the same load.
    for commit in commits:
        for part in options.parts:
            if part != "growth":
                measure_commit(part, commit, results, options)
    for case, (changes, large) in GROWTH.items():
        if "growth" in options.parts and not results.get("growth", case):
            results.add("growth", case, measure_growth(options.folder, changes, large))
    summary = list(figures(commits, results))
    print(*summary, sep="\n")
    return int(any(isinstance(figure, Figure) and figure.missed for figure in summary))


if __name__ == "__main__":
    raise SystemExit(main())
