"""No input crashes a parser or goes unaccounted for."""

import re
import resource
import subprocess
from contextlib import suppress

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from playground import HEADER

from decisionlog.errors import InputError
from decisionlog.ledger.import_plan import plan_import
from decisionlog.ledger.markdown_parser import MarkdownLog
from decisionlog.ledger.model import Ledger
from decisionlog.redaction import mask
from decisionlog.run.evidence.pointers import find_pointers
from decisionlog.trail.fields import KNOWN, join_block, split_block
from decisionlog.trail.outcome import OUTCOMES, read_outcome
from decisionlog.trail.reader import MAX_BYTES, MAX_LINES, parse
from decisionlog.trail.times import parse_time

PIECES = [
    *"\t\t\t\n\n\r,;\"' {}[]()*:#./\\-=%@`\0\ufeff\u2028é²٣",
    *(
        "2026-11-03T22:00:00Z",
        "2026-02-30",
        "9999-12-31T23:59:59-23:00",
        "\\t",
        "<<<<<<< a",
        "```",
        "..",
        "../",
        "src/a.py",
    ),
    *(
        ":999999999",
        "commit ",
        "3a9f1c2",
        "https://",
        "PR #1",
        "supersedes ",
        "row 0",
        "exit ",
        "0",
        "1/0",
        "FAIL",
        "open",
    ),
    *("passed", "not ", "proposed", "approved", "~", "*.py", "{a,b}", "C:\\", "nan", "1e999", "start"),
    *(f"{{{name}: " for name in sorted(KNOWN)),
]
text = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join)
cell = st.lists(st.sampled_from([p for p in PIECES if p not in "\t\n\r"]), max_size=5).map("".join)
rows = st.lists(st.tuples(cell, cell, cell, cell, cell.map("{}}}".format) | cell, cell).map("\t".join), max_size=6)
MARKDOWN = [
    *(
        "\n## 2026-03-02 -- A",
        "\n## [2026-03-03]",
        "\n## Notes",
        "\n",
        "\n- ",
        "\n- [x] ",
        "\n  ",
        " -- ",
        "—",
        "word",
        "[",
        "]",
    ),
    *(
        f"\n**{name}:** "
        for name in ("Decision", "Supersedes", "Superseded by", "Rejected", "Action Items", "Confidence")
    ),
    *(
        "\n**Status:** rejected",
        "\n### Rejected\n",
        "Owner: ",
        "Due: ",
        "2026-03-02",
        "[DO_NOT_RESURFACE]",
        "\n**Result:** ",
    ),
]


@settings(max_examples=400)
@given(text, st.binary(max_size=8))
def test_every_line_is_a_row_damage_or_layout(body, noise):
    data = (HEADER + body).encode() + noise
    trail = parse("t", data)
    seen = {row.line for row in trail.rows} | set(trail.damage)
    for number, line in enumerate(data.splitlines()[1:], 2):
        bare = line.decode(errors="replace").removeprefix("\ufeff").replace("\\t", "")
        assert number in seen or re.fullmatch(r'[\s"]*|\s*(```|~~~)\S*\s*', bare), line


@settings(max_examples=400)
@given(text)
def test_cell_parsers_take_anything(cell):
    with suppress(InputError):
        parse("t", cell.encode())
    evidence, fields = split_block(cell)
    assert split_block(join_block(evidence, fields))[1] == fields
    assert all(pointer.text.lstrip("#") in cell for pointer in find_pointers(cell))
    assert read_outcome(cell) in OUTCOMES and mask(cell).count("\n") == cell.count("\n")
    assert (time := parse_time(cell)) is None or time.utcoffset().total_seconds() == 0


@settings(max_examples=300)
@given(st.lists(st.sampled_from(MARKDOWN), max_size=25).map("".join))
def test_any_markdown_imports_once(source):
    log = MarkdownLog(source.encode())
    first = plan_import(log, Ledger([]), "me")
    ledger = parse("l", (HEADER + "".join("\t".join(cells) + "\n" for cells in first.rows)).encode())
    assert plan_import(log, Ledger(ledger.rows), "me").rows == []
    assert all(0 < line <= source.count("\n") + 1 for line, _ in first.unplaced)


@settings(max_examples=25, phases=[Phase.generate])  # shrinking through whole commands takes minutes
@given(rows, rows)
def test_every_reading_command_takes_any_trail_and_ledger(project, trail, ledger):
    project.write(".audit/t.tsv", HEADER + "\n".join(trail))
    for name in ("approved/decisions", "reviews/t"):
        project.write(f".audit/{name}.tsv", HEADER + "\n".join(ledger))
    for command in ("show", "check", "report", "report --format html", "feedback", "decisions", "overdue", "stats"):
        result = project.run("--debug", *command.split(), status=None)
        assert result.exit_code in (0, 1) and "\x1b" not in result.output


def capped(megabytes, seconds):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)

    return {"preexec_fn": cap}


# A quadratic pattern needs minutes for these, so the cap is far from any honest run.
UNITS = [
    "a",
    "a ",
    "1",
    "1/",
    '"',
    ',"',
    "{",
    "{a,b}",
    " {}",
    "(",
    "a/",
    ".",
    "a.",
    "no ",
    "not ",
    "eyJ",
    "sk-",
    "://a:",
    "*a",
    "`",
]
UNITS += ["row 1 supersedes ", "token=", "-----BEGIN PRIVATE KEY-----", "fixed ", "failed ", "' ", "[", "a-"]


@pytest.mark.parametrize("command", ["check", "report", "show"])
def test_no_cell_makes_a_pattern_slow(project, command):
    for unit in UNITS:
        long = unit * (60_000 // len(unit))
        project.row(long, long, long, why=long, phase=long[:9000])
    done = project.spawn(command, **capped(1024, 120))
    assert (done.returncode, done.stderr) == (0, "")


def test_no_line_makes_the_import_slow(folder):
    lines = (
        f"{lead}{unit * (30_000 // len(unit))}\n" for unit in [*UNITS, " -- ", "<!--"] for lead in ("", "## ", "- ")
    )
    folder.write("log.md", "".join(f"## 2026-03-02 -- {n}\n**Rejected:**\n{line}" for n, line in enumerate(lines)))
    assert folder.spawn("import", "log.md", **capped(1024, 120)).returncode == 0


@pytest.mark.parametrize(
    ("args", "size", "cause"),
    [
        (["show"], MAX_BYTES + 1, "256 MiB"),
        (["import"], 16 * 2**20 + 1, "16 MiB"),
        (["show"], 200 * 2**20, "not a trail"),
    ],
)
def test_input_past_a_limit_is_refused_in_little_memory(folder, args, size, cause):
    with folder.write("big.tsv", "").open("r+b") as file:
        file.truncate(size)
    done = folder.spawn(*args, "big.tsv", **capped(100, 20))
    assert done.returncode == 2 and cause in done.stderr


def test_too_many_lines_are_refused(folder):
    folder.write("big.tsv", HEADER + "x\n" * MAX_LINES)
    assert "lines, the limit" in folder.spawn("show", "big.tsv", **capped(100, 20)).stderr


def test_exec_holds_endless_output_in_little_memory(folder):
    command = ["head", "-c", str(300 * 2**20), "/dev/zero"]
    done = folder.spawn("exec", "t", "p", "d", "w", "--", *command, stdout=subprocess.DEVNULL, **capped(200, 60))
    assert done.returncode == 0 and "left out" in folder.rows()[0]["result"]
