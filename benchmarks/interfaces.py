"""Python, the MCP server, the start hook and the action, each beside the command that does the same."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from commands import PLAIN
from timing import DECLOG, Figure, build, once, ratio

RUNS = 5
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
_CELLS = dict(zip(("phase", "decision", "why"), PLAIN, strict=False))
# Each tool's arguments, and its command.
_TOOLS = {
    "log_decision": ({"trail": "long", **_CELLS}, ["log", "long", *PLAIN]),
    "propose_decision": ({"trail": "long", **_CELLS}, ["propose", "long", *PLAIN[:3]]),
    "record_outcome": ({"row": "long:2", "result": "done"}, ["resolve", "long:2", "done"]),
    "search_decisions": ({"query": "lock"}, ["search", "lock"]),
    "recall_decisions": ({"query": "lock"}, ["recall", "lock"]),
    "get_context": ({"task": "long"}, ["context", "--task", "long"]),
    "check": ({}, ["check", "--fail-on=never"]),
}
_ACTION = (["report", "--format=html"], ["publish", "--dry-run"])  # what its steps run, without the network


def measure(folder: Path) -> Iterator[Figure]:
    for rows in (3, 10_000):
        project = build(folder / str(rows), rows).parent.parent
        for call, command in ((f"log('long', *{PLAIN})", ["log", "long", *PLAIN]), ("check()", ["check"])):
            python = [sys.executable, "-c", f"import decisionlog; decisionlog.{call}"]
            yield ratio(
                f"Python's {command[0]}, {rows:,} rows / the command", python, [DECLOG, *command], project, RUNS, None
            )
        start_hook = [DECLOG, "context", "--format", "claude"]
        yield ratio(
            f"the start hook, {rows:,} rows / declog --version", start_hook, [DECLOG, "--version"], project, RUNS, None
        )
        for step in _ACTION:
            yield ratio(
                f"the action's {step[0]}, {rows:,} rows / check",
                [DECLOG, *step],
                [DECLOG, "check"],
                project,
                RUNS,
                None,
            )
        yield from _server(project, rows)


def _server(project: Path, rows: int) -> Iterator[Figure]:
    declog = ["env", "DECLOG_SEMANTIC=0", DECLOG]
    began = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*declog, "mcp"], cwd=project, **pipes) as server:
        _seconds_for(server, "initialize", _HELLO)
        ours = time.perf_counter() - began
        floor = once([sys.executable, "-c", "import mcp.server"], project)[0]
        yield Figure(f"the MCP server's start / import mcp.server ({ours:.2f} / {floor:.2f} s)", ours / floor, None)
        for tool, (arguments, command) in _TOOLS.items():
            call = {"name": tool, "arguments": arguments}
            turns = [
                (_seconds_for(server, "tools/call", call), once([*declog, *command], project)[0]) for _ in range(RUNS)
            ]
            ours, floor = map(median, zip(*turns, strict=True))
            yield Figure(f"{tool}, {rows:,} rows / the command ({ours:.3f} / {floor:.3f} s)", ours / floor, None)


def _seconds_for(server: subprocess.Popen[str], method: str, params: object) -> float:
    began = time.perf_counter()
    print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=server.stdin, flush=True)
    answer = json.loads(server.stdout.readline())
    if "error" in answer or answer["result"].get("isError"):
        raise SystemExit(f"The server refused {params}: {answer}")
    return time.perf_counter() - began
