import os
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from made_up import Claude
from PIL import Image
from tui.driving import reviewing

from decisionlog.actions.check import open_project
from decisionlog.run.evidence.preview import preview, since_then
from decisionlog.tui.external_programs import editor_command


def held(project, evidence, *, against_now=False):
    project.row("looked", evidence=evidence)
    review = open_project()
    row = review.trailset.rows[-1]
    found = review.resolver.evidence(row)[0]
    result = since_then(review.resolver, row, found) if against_now else preview(review.resolver, found)
    review.close()
    return result


async def test_source_is_shown_as_it_was_and_against_now(project):
    project.write("src/b.py", "".join(f"line_{n} = {n}\n" for n in range(1, 400)) + "x" * 150 + "far_right\n")
    sha = project.commit("add b")
    project.row("cited", evidence=f"src/b.py:300; commit {sha[:9]}; src/")
    project.commit()
    project.replace("src/b.py", "line_300 = 300", "line_300 = None")
    async with reviewing(size=(80, 24)) as s:
        await s.press("j")
        assert "▸300 line_300 = 300" in s.pane and "changed" in s.pane
        await s.press("d")
        assert "+line_300 = None" in s.pane
        await s.press("d", "enter")
        assert not s.main.rows.display and "▸300 line_300 = 300" in s.pane
        await s.press("G", *["right"] * 7)
        assert "far_right" in s.pane and "src/b.py:300" in s.pane and s.decision == "cited"
        await s.press("left", "tab")
        assert "add b" in s.pane and "+line_1 = 1" in s.pane
        await s.press("tab")
        assert "a.py" in s.pane and "b.py" in s.pane
        await s.press("shift+tab", "escape")
        assert s.main.rows.display and s.main.detail.evidence.commit == sha


async def test_a_failed_command_shows_the_end_of_its_output(project):
    code = "print(*range(900), 'the' + ' cause', sep='\\n'); exit(1)"
    project.spawn("exec", "t", "verify", "ran it", "the gate", "--", sys.executable, "-c", code)
    async with reviewing(size=(80, 24)) as s:
        await s.press("n")
        assert "901 the cause" in s.pane


async def test_e_opens_the_editor_the_browser_or_a_picture(project, monkeypatch):
    Image.new("RGB", (64, 48), "red").save(project.path / "shot.png")
    project.row("cited", evidence="src/a.py:2; https://example.com/run; shot.png; just words")
    monkeypatch.setenv("VISUAL", """sh -c 'echo "$@" > opened' editor""")
    async with reviewing() as s:
        links = []
        monkeypatch.setattr(s.app, "open_url", links.append)
        monkeypatch.setattr(s.app, "suspend", nullcontext)
        for key in ("j", "e", "tab", "e", "tab", "e"):
            await s.press(key)
        assert project.read("opened") == f"+2 {project.path}/src/a.py\n"
        assert links == ["https://example.com/run", (project.path / "shot.png").as_uri()]
        assert "▀▀▀▀" in s.pane and "64 × 48" in s.page
        await s.press("tab")
        await s.press("e")
        assert "Only a file or a link" in s.toasts


def test_editors_are_told_the_line_in_their_own_way():
    assert editor_command("code -w", Path("/a.py"), 3) == ["code", "-w", "--goto", "/a.py:3"]
    assert editor_command("/bin/hx", Path("/a.py"), 3) == ["/bin/hx", "/a.py:3"]


def test_a_line_deep_in_a_huge_file(project):
    project.write("big.txt", b"0123456789abcdef\n" * 2_500_000 + b"the needle\n" + b"after\n" * 1000)
    found = held(project, "big.txt:2500001")
    assert found.lines[2_500_001 - found.first] == "the needle" and len(found.lines) <= 600
    assert "not in the" in held(project, "big.txt:9999999").note


def test_a_huge_older_version_says_that_it_was_cut(project, monkeypatch):
    monkeypatch.setattr("decisionlog.run.evidence.preview._LARGEST_BLOB", 100)
    project.write("run.log", "line\n" * 100)
    project.row("looked", evidence="run.log")
    project.commit()
    assert len(held(project, "run.log").lines) == 100
    project.write("run.log", "other\n")
    assert "first 100 of its 500 bytes" in held(project, "run.log").note


@pytest.mark.parametrize(
    ("content", "name", "note"),
    [(b"\0\1\2", "a.bin", "binary"), (b"", "a.txt", "empty"), (b"text", "a.png", "Not a picture")],
)
def test_what_cannot_be_drawn_is_described(project, content, name, note):
    project.write(f"out/{name}", content)
    found = held(project, f"out/{name}")
    assert note in found.note and not found.lines


def test_pipes_giant_pictures_and_endless_lines_are_not_read(project):
    os.mkfifo(project.path / "pipe.log")
    Image.new("1", (9000, 9000)).save(project.path / "giant.png")
    project.write("min.js", "x" * 5_000_000)
    assert "never opened" in held(project, "pipe.log:3").note
    assert "too large" in held(project, "giant.png").note
    assert [len(line) for line in held(project, "min.js").lines] == [501]


def test_anchors_globs_and_ranges(project):
    first = project.git("rev-parse", "HEAD")
    project.write("tests/test_x.py", "# calls test_two\n\ndef test_one(): ...\ndef test_two(): ...\n")
    last = project.commit("add tests")
    assert held(project, "tests/test_x.py::test_two").cited == ((4, 4),)
    assert held(project, "src/*.py").lines == ["src/a.py"]
    lines = held(project, f"{first[:9]}..{last[:9]}").lines
    assert lines[0].endswith("add tests") and "+def test_one(): ..." in lines


def test_comparing_says_why_there_is_no_patch(project):
    project.write("new.py", "new\n")
    assert "The same now" in held(project, "src/a.py", against_now=True).note
    assert "no version" in held(project, "new.py", against_now=True).note
    assert "Only a cited file" in held(project, "PR #4", against_now=True).note


async def test_a_recorded_run_is_evidence(project):
    session = Claude(project.path, "2026-03-01T21:59:00Z").bash("pytest | tail", "the cause\n1 failed in 0.1s\n")
    project.row("ran the suite", "tests pass", "pytest")
    async with reviewing(transcripts=[str(session.save(project.path.parent / "session.jsonl"))]) as s:
        await s.press("n")
        assert "recorded in the transcript" in s.page and "the cause" in s.pane
