"""How well real transcripts are read: python benchmarks/transcripts.py FOLDER...

Each folder holds sessions of Claude Code or Codex, as .jsonl files. What really happened is taken from the raw
records by the plain patterns below, which share no code with the product. Exits 1 if a target is missed.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from timing import DECLOG, HEADER, Figure, once, ratio

from decisionlog.errors import InputError
from decisionlog.readers.transcripts.read import read_transcript

TEST_COMMAND = re.compile(
    r"""(?m)(?:^|&& |; )((?:go|bun|mise run|bun run|npm) test(?:"[^"]*"|'[^']*'|(?!2>)[^|;&\n>])*)"""
)
FAILED = re.compile(r"(?m)^(?:\[\S+\] )?\s*(?:(?:--- )?FAIL\b|[1-9]\d* fail$)")
PASSED = re.compile(r"(?m)^(?:\[\S+\] )?(?:ok  |\s*0 fail$)")
STATUS = re.compile(r"(?m)\AExit code (\d+)|^Process exited with code (\d+)")
PARSE_EACH_LINE = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"


class Call(NamedTuple):
    """A shell call that ended."""

    id: str
    command: str
    status: int
    output: str
    line: int  # of its result


def calls_in(lines: list[bytes]) -> Iterator[Call]:
    commands = {}
    for number, line in enumerate(lines):
        try:
            record = json.loads(line)
            parts = [record["payload"]] if "payload" in record else record["message"]["content"]
        except (ValueError, KeyError, TypeError):
            continue
        for part in parts if isinstance(parts, list) else ():
            id = part.get("call_id") or part.get("tool_use_id") or part.get("id")
            output = part.get("content") or part.get("output")
            if part.get("name") == "Bash":
                commands[id] = part["input"].get("command", "")
            elif part.get("name") == "exec_command":
                commands[id] = json.loads(part["arguments"])["cmd"]
            elif id in commands and isinstance(output, str):
                details = record.get("toolUseResult")
                if stated := STATUS.search(output[:200]):
                    yield Call(id, commands[id], int(stated[1] or stated[2]), output, number)
                elif isinstance(details, dict) and not (details.get("backgroundTaskId") or details.get("interrupted")):
                    yield Call(id, commands[id], int("returnCodeInterpretation" in details), output, number)


def sessions(folders: list[str]) -> Iterator[tuple[Path, list[bytes], list[Call]]]:
    """Snapshots of one session overlap, so each call is given once, with the longest file that holds it."""
    seen: set[str] = set()
    files = [file for folder in folders for file in Path(folder).glob("*.jsonl")]
    for file in sorted(files, key=lambda file: (-file.stat().st_size, file.name)):
        lines = file.read_bytes().split(b"\n")
        calls = [call for call in calls_in(lines) if call.id not in seen]
        seen.update(call.id for call in calls)
        if calls:
            yield file, lines, calls


def statuses_read(file: Path, calls: list[Call]) -> int:
    try:
        read = Counter((command.text, command.status) for command in read_transcript(file).commands)
    except InputError:
        return 0
    return (read & Counter((call.command, call.status) for call in calls)).total()


def test_runs(calls: list[Call]) -> Iterator[tuple[Call, str, bool]]:
    """Each call that ran one test command, the command as a row would cite it, and whether it passed."""
    for call in calls:
        cited = TEST_COMMAND.findall(call.command)
        if len(cited) == 1 and FAILED.search(call.output):
            yield call, cited[0].strip(), False
        elif len(cited) == 1 and call.status == 0 and PASSED.search(call.output):
            yield call, cited[0].strip(), True


def planted(lines: list[bytes], block: dict[str, object]) -> bytes:
    """An agent's record that holds the block, in the format of these lines."""
    if b'"session_meta"' not in lines[0]:
        return json.dumps({"type": "assistant", "message": {"content": [block]}}).encode()
    item = {"type": "message", "role": "assistant", "content": [block]}
    if block["type"] == "tool_use":
        item = {"type": "function_call", "name": "log_decision", "call_id": block["id"]}
        item["arguments"] = json.dumps(block["input"])
    return json.dumps({"type": "response_item", "payload": item}).encode()


def accusations(folder: Path, lines: list[bytes], rows: str) -> list[dict]:
    (folder / ".audit").mkdir(exist_ok=True)
    (folder / ".audit/run.tsv").write_text(HEADER + rows)
    (folder / "session.jsonl").write_bytes(b"\n".join(lines) + b"\n")
    command = [DECLOG, "check", "--json", "--transcript", "session.jsonl"]
    findings = json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE).stdout)["findings"]
    return [finding for finding in findings if finding["rule"] in ("refuted", "never-ran")]


def planted_claims(folder: Path, lines: list[bytes], calls: list[Call]) -> Iterator[tuple[str, bool, bool]]:
    """For each planted claim of a pass: its form, whether it is true, and whether it was accused."""
    runs = list(test_runs(calls))
    edited = list(lines)
    rows = ""
    claims = []
    for call, cited, passed in runs:
        for form, evidence in (("row that cites the command", f"`{cited}`"), ("row with no command", "")):
            decision = f"checked step {len(claims)} again"
            block = {"type": "tool_use", "id": decision, "name": "log_decision", "input": {"decision": decision}}
            edited[call.line] += b"\n" + planted(lines, block)
            rows += f"2026-01-01\tverify\t{decision}\tthe gate\t{evidence}\ttests pass\n"
            claims.append((form, passed))
    if claims:
        accused = {line for finding in accusations(folder, edited, rows) for line in finding["lines"]}
        yield from ((form, passed, line in accused) for line, (form, passed) in enumerate(claims, 2))
    for passed, call in {passed: call for call, _, passed in runs}.items():
        cut = [*lines[: call.line + 1], planted(lines, {"type": "text", "text": "Done. All tests pass."})]
        yield "final message", passed, bool(accusations(folder, cut, ""))


def accuracy(folders: list[str]) -> bool:
    statuses: Counter[str] = Counter()
    claims: Counter[tuple[str, bool, bool]] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for file, lines, calls in sessions(folders):
            statuses.update(sessions=1, stated=len(calls), read=statuses_read(file, calls))
            claims.update(planted_claims(Path(scratch), lines, calls))
    print(f"{statuses['sessions']} sessions: statuses read rightly {statuses['read']:,}/{statuses['stated']:,}")
    met = statuses["read"] >= 0.98 * statuses["stated"]
    for form in dict.fromkeys(form for form, _, _ in claims):
        refuted = claims[form, False, True]
        false = refuted + claims[form, False, False]
        accused = claims[form, True, True]
        true = accused + claims[form, True, False]
        print(f"{form}: false claims refuted {refuted}/{false}, true claims accused {accused}/{true}")
        met = met and refuted >= 0.9 * false and not accused
    return met


def _made_up(number: int) -> Iterator[dict[str, object]]:
    """A shell call and a read, with the sizes that are usual in real sessions."""
    about = {"sessionId": "s", "cwd": "/shop", "timestamp": "2026-01-01T00:00:00.000Z"}
    listed = "".join(f"src/m{n}.py:{n}: total = price * count  # line {n}\n" for n in range(20))
    if number % 8 == 0:
        shell = (f"pytest tests/test_m{number}.py | tail", listed + "12 passed in 0.31s\n")
    else:
        shell = (f"grep -rn total{number} src", listed)
    for tool, (given, output) in (("Bash", shell), ("Read", ("src/m1.py", listed * 5))):
        call = {"type": "tool_use", "id": f"{tool}{number}", "name": tool, "input": {"command": given}}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
        yield {"type": "assistant", "message": {"content": [call]}, **about}
        yield {"type": "user", "message": {"content": [result]}, "toolUseResult": {"stdout": output}, **about}


def speed(folder: Path, sample: Path | None = None) -> Iterator[Figure]:
    file = sample or folder / "session.jsonl"
    if sample is None:
        with file.open("w") as out:
            number = 0
            while out.tell() < 100e6:
                out.writelines(json.dumps(record) + "\n" for record in _made_up(number))
                number += 1
    ours = [DECLOG, "transcript", str(file)]
    floor = [sys.executable, "-c", PARSE_EACH_LINE, str(file)]
    yield ratio("transcript of 100 MB / json.loads of each line", ours, floor, folder, 3, 2)
    yield Figure("its peak memory in MB", once(ours, folder)[1], 150)


if __name__ == "__main__":
    sys.exit(not accuracy(sys.argv[1:]))
