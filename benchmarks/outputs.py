"""How often a failing test run is seen from its output alone: python benchmarks/outputs.py [REPOSITORY REF]

With a repository, it also reads the Claude Code transcripts named `full.jsonl` on that ref.
Exits 1 if a target is missed.
"""

import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from decisionlog.readers.commands.output import read_output

SAMPLES = Path(__file__).parent.parent / "tests" / "cases" / "outputs.jsonl"
TARGET = 0.95


def is_failure(output: str) -> bool:
    summary = read_output(output)
    return summary is not None and summary.outcome == "fail"


def report(name: str, failing: list[str], passing: list[str]) -> bool:
    """Print one line of figures. True if both targets are met."""
    seen = sum(map(is_failure, failing))
    accused = sum(map(is_failure, passing))
    met = seen >= TARGET * len(failing) and not accused
    note = "" if met else "  MISSED"
    print(f"{name:<14}failures seen {seen}/{len(failing)}, passes called failures {accused}/{len(passing)}{note}")
    return met


def captured() -> Iterator[bool]:
    """Runs of each runner on a project with a known fault, whole and cut by `tail`."""
    samples = [json.loads(line) for line in SAMPLES.read_text("utf-8").splitlines()]
    failing = [sample["output"] for sample in samples if sample["case"] in ("fail", "broken")]
    passing = [sample["output"] for sample in samples if sample["status"] == 0]
    yield report("whole", failing, passing)
    for lines in (20, 10, 5):
        yield report(f"tail -{lines}", tails(failing, lines), tails(passing, lines))


def tails(outputs: list[str], lines: int) -> list[str]:
    return ["".join(output.splitlines(keepends=True)[-lines:]) for output in outputs]


def shell_calls(repository: str, ref: str) -> list[tuple[str, bool, str]]:
    """Each shell call in the transcripts, once: its command, whether it was an error, and its output."""

    def git(*args: str) -> bytes:
        # A partial copy lacks some files. Git says which, and the rest are read.
        return subprocess.run(["git", "-C", repository, *args], stdout=subprocess.PIPE).stdout

    blobs = {line.split()[2] for line in git("ls-tree", "-r", ref).decode().splitlines() if line.endswith("full.jsonl")}
    commands = {}
    calls = {}
    for blob in sorted(blobs):
        for block in blocks(git("cat-file", "blob", blob)):
            if block.get("name") == "Bash":
                commands[block["id"]] = block["input"].get("command", "")
            elif (call := block.get("tool_use_id")) in commands and isinstance(block.get("content"), str):
                calls[call] = (commands[call], bool(block.get("is_error")), block["content"])
    return list(calls.values())


def blocks(transcript: bytes) -> Iterator[dict]:
    for line in transcript.split(b"\n"):
        try:
            content = json.loads(line)["message"]["content"]
        except (ValueError, KeyError, TypeError):
            continue
        if isinstance(content, list):
            yield from content


def recorded(repository: str, ref: str) -> bool:
    """A Go project's runs. One failed if a test command printed a FAIL line, and passed if nothing hid its exit 0."""
    calls = shell_calls(repository, ref)
    tests = [output for command, _, output in calls if re.search(r"go test|run test", command)]
    failing = [output for output in tests if re.search(r"(?m)^\s*(--- )?FAIL", output)]
    passing = [output for command, error, output in calls if not error and not re.search(r"[|;\n]", command)]
    started = time.perf_counter()
    size = sum(len(output) for _, _, output in calls)
    for _, _, output in calls:
        read_output(output)
    print(f"{len(calls):,} calls, {size / 1e6:.1f} MB, read in {time.perf_counter() - started:.2f} s")
    return report("transcripts", failing, passing)


if __name__ == "__main__":
    results = list(captured())
    if len(sys.argv) == 3:
        results.append(recorded(*sys.argv[1:]))
    sys.exit(not all(results))
