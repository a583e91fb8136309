import time

from playground import HEADER
from tui.driving import reviewing

from decisionlog.trail.paths import find_root
from decisionlog.trail.reader import HEAD_BYTES
from decisionlog.trail.watch import STABLE_SECONDS, TrailWatcher
from decisionlog.tui.app import make_app

ROW = "2026-03-01T23:00:00Z\tbuild\t{}\twhy\tsrc/a.py\tdone"


def append(project, text):
    with (project.path / ".audit/t.tsv").open("a") as file:
        file.write(text)


def decisions(update):
    return [row.decision for row in update.trailset.rows]


def test_an_unterminated_line_is_held_back_until_it_holds_still(project):
    project.row("one")
    append(project, ROW.format("two")[:-2])
    watcher, now = TrailWatcher(find_root()), (project.path / ".audit/t.tsv").stat().st_mtime
    assert decisions(watcher.poll(now)) == ["one"]
    assert watcher.poll(now + STABLE_SECONDS / 2) is None
    assert [row.result for row in watcher.poll(now + 2 * STABLE_SECONDS).trailset.rows] == ["done", "do"]
    append(project, "ne\n")
    assert [(row.line, row.result) for row in watcher.poll(time.time()).trailset.rows] == [(2, "done"), (3, "done")]


def test_appends_leave_earlier_trail_sets_alone_and_marks_are_told_apart(project):
    project.row("one")
    watcher = TrailWatcher(find_root())
    first = watcher.poll(time.time())
    project.row("two")
    second = watcher.poll(time.time())
    assert (decisions(first), decisions(second), second.only_marks) == (["one"], ["one", "two"], False)
    assert second.trailset.rows[0] is first.trailset.rows[0]
    project.run("mark", "t:last", "ok")
    assert watcher.poll(time.time()).only_marks


def test_a_row_stands_again_when_its_replacement_is_deleted(project):
    old = project.row("one")
    project.row("two", evidence=f"{{supersedes: {old}}}", trail="u")
    watcher = TrailWatcher(find_root())
    assert watcher.poll(time.time()).trailset.rows[0].state == "superseded"
    (project.path / ".audit/u.tsv").unlink()
    assert [row.state for row in watcher.poll(time.time()).trailset.rows] == ["standing"]


async def test_the_first_frame_is_the_head_and_the_rest_follows(project):
    project.write(".audit/t.tsv", HEADER + "".join(ROW.format(f"{n} {'x' * 2000}") + "\n" for n in range(300)))
    assert 0 < len(make_app().first_snapshot.trailset.rows) <= HEAD_BYTES // 2000
    async with reviewing() as s:
        assert len(s.listed) == 300


async def test_rows_findings_marks_and_trails_arrive_while_it_is_open(project):
    project.row("one")
    project.row("two")
    async with reviewing() as s:
        await s.press("j")
        project.row("three")
        await s.until(lambda: len(s.listed) == 3)
        assert s.decision == "one"
        await s.press("G")
        project.row("four", "FAILED")
        await s.until(lambda: len(s.listed) == 4)
        assert s.decision == "four" and "! A failure still stands" in s.page
        project.run("mark", "t:last", "ok", "--by", "a model")
        await s.until(lambda: "marked ok by a model" in s.page)
        project.row("five", at="2999-01-01T00:00:00Z")
        project.row("other", trail="u")
        await s.press("b")
        await s.until(lambda: "u unconfirmed · open · 1 row" in s.page)
        assert "1 new row since your last review" in s.page


async def test_it_survives_truncation_replacement_and_deletion(project):
    for name in ("one", "two", "six"):
        project.row(name)
    path = project.path / ".audit/t.tsv"
    async with reviewing("t") as s:
        await s.press("j", "j")
        project.replace(".audit/t.tsv", "six", "ten")
        await s.until(lambda: s.listed == ["one", "two", "ten"])
        assert s.decision == "two"
        path.write_text("")
        await s.until(lambda: not s.listed)
        assert "has no rows" in s.page
        project.write("new", HEADER + ROW.format("fresh") + "\n").replace(path)
        await s.until(lambda: s.listed == ["fresh"])
        path.write_bytes(b"\0\1\2 binary\n")
        await s.until(lambda: "not a trail" in s.page)
        path.unlink()
        await s.until(lambda: "no longer there" in s.page)
        project.row("back")
        await s.until(lambda: s.listed == ["back"])
