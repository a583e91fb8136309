import os
import resource
import shutil
import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from playground import DECLOG, HEADER, LOG_SH, tool

import decisionlog
from decisionlog.printable import clean
from decisionlog.trail.append import MAX_ROW_BYTES
from decisionlog.trail.cells import decode, encode, row_id
from decisionlog.trail.fields import join_block, split_block

AWKWARD = [
    *(text.encode() for text in "\t\n\r\x0b\x1c\x85\u2028\u202e\u2066\ufeff\x7f\x9b\"' =+-@＝－,;\\%&é中😀a{}"),
    *(b"\x1b[31m", b"\x1b[", b"\xff", b"\xc3", b"\xa9", b"\xed\xa0\x80", b"\xe2\x80", b"\xf4\x90\x80\x80", b"\xc0\x80"),
]
cells = st.lists(st.sampled_from(AWKWARD) | st.binary(max_size=2).filter(lambda b: 0 not in b), max_size=8).map(
    b"".join
)
WRITERS = {"shell": [LOG_SH], "declog": [*DECLOG, "log"]}
writers = pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)


def run(writer, *args, **options):
    return subprocess.run([*writer, *args], capture_output=True, **options)


def test_the_documented_id():
    cells = ["2026-05-24T09:02:00Z", "perf", 'used "fast" mode', "café", "a.py {tags: x}", "-12%"]
    assert row_id([decode(encode(cell)) for cell in cells]) == "7f80e6098a8c"


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("a\tb\u2028c", "a b c"),
        ("\x1b[1;31mred\x1b[0m\x07", "red\ufffd"),
        (" '=1+1", "' '=1+1"),
        ('"=1+1"', '"""=1+1"""'),
        ("a, =1", '"a, =1"'),
        ("'tis", "'tis"),
    ],
)
def test_encoding(text, cell):
    assert encode(text) == cell


@given(cells)
def test_a_cell_reads_back(raw):
    text = os.fsdecode(raw)
    assert decode(encode(text)) == clean(text).strip(" ")


@given(
    st.lists(st.sampled_from(["{", "}", " {}", "{tags: x}", "a", " ", ";", "%3B"])).map("".join), st.text("a;{}%3B:,")
)
def test_evidence_and_fields_stay_apart(evidence, value):
    evidence = evidence.strip()
    assert split_block(join_block(evidence, {})) == (evidence, {})
    if value:
        assert split_block(join_block(evidence, {"mine": value})) == (evidence, {"mine": value})


@pytest.mark.parametrize("awk", ["awk", "mawk", "gawk", "busybox", "original-awk"])
@settings(max_examples=60)
@given(row=st.tuples(*[cells] * 5))
@example(row=(b"-v", b"a=b", b"\\n", b"\xc3\x1b[0m\xa9", b"'"))
@example(row=(b"p", b"d", b"a,", b"=b", b""))
def test_shell_and_python_write_the_same_bytes(tmp_path, awk, row):
    if not (tmp_path / "awk").exists():
        (tmp_path / "awk").symlink_to(tool(awk))
    trail = tmp_path / "t.tsv"
    trail.unlink(missing_ok=True)
    done = run([LOG_SH], trail, *row, env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    texts = [os.fsdecode(cell) for cell in row]
    if clean(texts[1]).strip(" "):
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
        assert trail.read_bytes()[len(HEADER) + 21 :] == ("\t".join(map(encode, texts)) + "\n").encode()
    else:
        assert (done.returncode, trail.exists()) == (2, False)


@pytest.mark.parametrize(
    "cell",
    [
        *(text.encode() for text in ['say "no"', '-"a"', " '=1", "'", "a; =b", "a =b", '"' * 4000, "& \\ * $x"]),
        *(character.encode() for character in "\x9f\xa0\u0800\u2027\u2028\u202e\u202f\u2066\u2069\ufe0f\ufeff＋中😀"),
        *(b"\xe0\x80\x80", b"\xed\xa0\x80", b"\xf0\x80\x80\x80", b"\xc3\xa9\xa9", b"a\xc3"),
    ],
    ids=lambda cell: ascii(cell[:12]),
)
def test_the_shells_quick_encoding_is_the_same_at_its_edges(tmp_path, cell):
    trail = tmp_path / "t.tsv"
    run([LOG_SH], trail, "p", "café", cell, "", "r")
    assert trail.read_bytes().endswith(f"\tp\tcafé\t{encode(os.fsdecode(cell))}\t\tr\n".encode())


@writers
def test_a_slug_is_found_from_a_subfolder(project, writer):
    assert run(writer, "ночь-1", "p", "--tag", "-h", "--", "-12%", cwd="src").returncode == 0
    [row] = project.rows()
    assert (row["trail"], row["decision"], row["evidence"], row["result"]) == (
        ".audit/ночь-1.tsv",
        "--tag",
        "--",
        "-12%",
    )


@writers
def test_declog_dir_and_paths(folder, writer, monkeypatch):
    monkeypatch.setenv("DECLOG_DIR", "logs")
    for trail in ("t", "deep/er/x.log", "UP.TSV"):
        assert run(writer, trail, "p", "d", "w", "e", "r").returncode == 0
    assert all(folder.read(name).startswith(HEADER) for name in ("logs/t.tsv", "deep/er/x.log", "UP.TSV"))


@writers
@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["t", "kept", " \t", "w", "e", "r"], b"decision is empty"),
        (["t", "kept", "d", "w"], b"EVIDENCE RESULT"),
        (["t", "kept", "d", "w", "e", "r", "more"], b"EVIDENCE RESULT"),
        (["no good", "kept", "d", "w", "e", "r"], b"slug"),
        (["t", "kept", "d", "é" * 33_000, "e", "r"], b"64 KiB"),
    ],
    ids=["empty", "few", "many", "slug", "huge"],
)
def test_a_refused_row_comes_back(folder, writer, args, cause):
    done = run(writer, *args)
    assert done.returncode == 2
    assert cause in done.stderr and b"kept" in done.stderr and len(done.stderr) < 3000
    assert not list(folder.path.iterdir())


@writers
def test_an_unwritable_place_gives_the_row_back(folder, writer):
    folder.write(".audit", "a file where the folder should be")
    done = run(writer, "t", "p", "my decision", "w", "e", "r")
    assert done.returncode == 3 and b"my decision" in done.stderr


@writers
@pytest.mark.parametrize("size", [300, 5000])
def test_a_full_disk_fails_loudly_and_spoils_no_other_row(folder, writer, size):
    folder.row("before")
    limit = len(folder.read(".audit/t.tsv")) + 40
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))}
    done = run(writer, "t", "p", "does not fit", "w" * size, "e", "r", **full)
    assert done.returncode == 3 and b"does not fit" in done.stderr
    assert run(writer, "t", "p", "after", "w", "e", "r").returncode == 0
    rows = folder.rows()
    assert (len(rows), rows[0]["decision"], rows[2]["decision"]) == (3, "before", "after")


@writers
def test_a_lock_left_by_a_killed_writer_only_delays(folder, writer):
    folder.write("t.tsv", HEADER + "torn")
    (folder.path / "t.tsv.lock").mkdir()
    assert run(writer, "t.tsv", "p", "d", "w", "e", "r").returncode == 0
    assert folder.read("t.tsv").split("\n")[1] == "torn" and not (folder.path / "t.tsv.lock").exists()


@pytest.mark.parametrize(
    "start", [None, "", HEADER + "2026-01-01T00:00:00Z\tp\told\tw\te\tr"], ids=["new", "empty", "torn"]
)
def test_32_mixed_writers_lose_and_interleave_nothing(folder, start):
    if start is not None:
        folder.write("t.tsv", start)
    sizes = [10, 990, 5000, MAX_ROW_BYTES - 50]
    shell = 'read; for n in "${@:3}"; do "$1" t.tsv p "$2-$n" "$(printf "%${n}s" | tr " " x)" é r || exit; done'
    python = (
        "import sys, decisionlog; input()\n"
        "for n in sys.argv[3:]: decisionlog.log('t.tsv', 'p', f'{sys.argv[2]}-{n}', 'x' * int(n), 'é', 'r')"
    )
    programs = [[shutil.which("bash"), "-c", shell, "-"], [sys.executable, "-c", python]]
    jobs = [
        subprocess.Popen([*programs[n % 2], LOG_SH, str(n), *map(str, sizes)], stdin=subprocess.PIPE) for n in range(32)
    ]
    for job in jobs:
        job.stdin.write(b"\n")
        job.stdin.close()
    assert [job.wait() for job in jobs] == [0] * 32
    lines = folder.read("t.tsv").splitlines()
    assert lines[: 2 if start else 1] == (start or HEADER).splitlines()
    expected = [f"p\t{n}-{size}\t{'x' * size}\té\tr" for n in range(32) for size in sizes]
    assert sorted(line[21:] for line in lines[2 if start else 1 :]) == sorted(expected)


def test_the_command_line_merges_options_into_a_typed_block(folder, monkeypatch):
    first = folder.out("log", "t", "p", "one", "w", "e", "r")
    monkeypatch.setenv("DECLOG_AGENT", "night")
    options = ["--tag", "b", "--alt", "x; y", "--alt", "z", "--confidence", "4", "--supersedes", "t:last"]
    second = folder.out("log", "t", "p", "two", "w", "a.py {tags: a; mine: 1}", "r", *options)
    old, new = folder.rows()
    assert (new["id"], new["evidence"], old["superseded_by"]) == (second, "a.py", [second])
    fields = {"tags": "a, b", "mine": "1", "alt": ["x; y", "z"], "confidence": "0.8", "agent": "night"}
    assert new["fields"] == fields | {"supersedes": first}


def test_the_api_takes_fields_only_by_name(folder):
    first = decisionlog.log("t", "p", "one", "w", "e", "open", tags=["a", "b"])
    forged = decisionlog.log("t", "p", "two", "w", f"x {{supersedes: {first.id}}}\x1b[0m", "r")
    assert (forged.line, forged.fields, forged.evidence) == (3, {}, f"x {{supersedes: {first.id}}}")
    assert decisionlog.read("t")[0].state == "standing"
    closing = decisionlog.resolve(first, "tests green", rating="good")
    read = decisionlog.read("t")
    assert (read[0].state, read[2].id, closing.decision, closing.outcome) == ("resolved", closing.id, "one", "pass")


def test_log_refuses_the_ledger_and_marks(folder):
    for path in (".audit/approved/decisions.tsv", ".audit/reviews/t.tsv"):
        assert "what a reviewer decided" in folder.run("log", path, "p", "d", "w", "e", "ok", status=2).stderr


def test_log_loads_nothing_heavy(folder):
    done = run(
        [sys.executable, "-X", "importtime", "-m", "decisionlog", "log"], "t", "p", "d", "w", "e", "r", text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded and not loaded & {"pandas", "textual", "git", "rich", "numpy"}


def test_the_paths_for_bash_3_write_the_same_row(folder):
    old = folder.write("old.sh", LOG_SH.read_text().replace("recent_bash=yes", ":"))
    folder.write("t.tsv", HEADER + "torn")
    for _ in range(2):
        assert run(["bash", old], "t.tsv", "p", "d", "w", "e", "r").returncode == 0
    assert [(row["decision"], bool(row["time"])) for row in folder.rows("t.tsv")] == [
        ("torn", False),
        *[("d", True)] * 2,
    ]
