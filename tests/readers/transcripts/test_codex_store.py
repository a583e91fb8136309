"""Sessions that Codex has forked, archived or compressed."""

from datetime import UTC, datetime

import pytest
from made_up import Codex

from decisionlog.readers.transcripts.find import find_transcripts
from decisionlog.readers.transcripts.hosts.base import MISSING_START
from decisionlog.readers.transcripts.hosts.records import zstd
from decisionlog.readers.transcripts.read import read_transcript

LATER = "2026-02-07T10:00:00Z"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


def next_ordinal(session):
    return session.records[0]["payload"].get("history_base", {}).get("end_ordinal_exclusive", 0) + len(session.records)


def fork(parent, rollout=None):
    session = Codex(start=LATER)
    base = {"thread_id": rollout or parent.session, "end_ordinal_exclusive": next_ordinal(parent)}
    session.records[0]["payload"]["history_base"] = base
    return session


def store(session, home, how=""):
    for ordinal, record in enumerate(session.records, next_ordinal(session) - len(session.records)):
        record["ordinal"] = ordinal
    file = session.install(home)
    if "archived" in how:
        (home / ".codex/archived_sessions").mkdir(exist_ok=True)
        file = file.rename(home / ".codex/archived_sessions" / file.name)
    if "compressed" in how:
        file.write_bytes(zstd.compress(file.read_bytes()))
        file = file.rename(f"{file}.zst")
    return file


def seen(file):
    transcript = read_transcript(file)
    return [command.text for command in transcript.commands], transcript.gaps


def found_on(day, home):
    start = datetime(2026, 1, day, tzinfo=UTC)
    return find_transcripts([home / "shop"], start, start.replace(hour=23))


each_way = pytest.mark.parametrize("how", ["", "archived", "compressed", "archived and compressed"])


@each_way
def test_a_fork_has_its_parents_commands_up_to_the_fork(home, how):
    first = Codex().bash("pytest")
    second = fork(first).bash("mypy")
    third = fork(second).bash("ruff check")
    store(first.bash("after the fork"), home, how)
    store(second.bash("after the second fork"), home)
    assert seen(store(third, home, how)) == (["pytest", "mypy", "ruff check"], [])


def test_a_rewound_thread_is_found_by_its_files_own_id(home):
    first = Codex().bash("pytest")
    rewound = fork(first).bash("mypy")
    rewound.name = first.name.replace(".jsonl", "_second.jsonl")
    store(first, home)
    store(rewound, home)
    assert seen(store(fork(rewound, "second"), home)) == (["pytest", "mypy"], [])


@pytest.mark.parametrize("fault", ["missing", "short", "circular", "malformed"])
def test_history_that_cannot_be_read_is_a_gap(home, fault):
    parent = Codex().say("Hello.")
    session = fork(parent).bash("mypy")
    if fault == "short":
        parent.records.pop()
        store(parent, home)
    elif fault != "missing":
        session.records[0]["payload"]["history_base"]["thread_id"] = session.session if fault == "circular" else []
    assert seen(store(session, home)) == (["mypy"], [MISSING_START])


@each_way
def test_auto_finds_a_session_and_its_sub_agent_however_they_are_kept(home, how):
    parent = Codex(home / "shop").call("spawn_agent").result("ok")
    store(Codex(home / "shop", "2026-01-02T10:01:00Z").child_of(parent).bash("pytest"), home, "compressed")
    store(Codex(home / "other").bash("mypy"), home, how)
    file = store(parent, home, how)
    assert (found_on(2, home), found_on(3, home)) == ([file], [])
    assert seen(file) == (["pytest"], [])


def test_a_session_that_is_being_compressed_is_found_once(home):
    session = Codex(home / "shop").bash("pytest")
    store(session, home, "compressed")
    plain = store(session, home)
    assert found_on(2, home) == [plain]


def test_a_damaged_compressed_file_is_a_gap_or_a_clear_error(home, folder):
    file = store(Codex().bash("pytest"), home, "compressed")
    file.write_bytes(file.read_bytes() + zstd.compress(b"{}")[:-2])
    assert seen(file) == (["pytest"], ["its last line is cut"])
    file.write_bytes(b"not compressed")
    assert "not a transcript" in folder.run("transcript", file, status=2).stderr
