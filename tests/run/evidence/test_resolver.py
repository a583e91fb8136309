import pytest
from playground import table

from decisionlog.run.evidence.pointers import find_pointers


def statuses(project, *args):
    return {found["text"]: found["status"] for found in project.json("check", *args)["evidence"]}


@pytest.mark.parametrize(("name", "target"), [("pointers", 0.95), ("pointers-more", 0.9), ("pointers-held-out", 0.9)])
def test_pointers(name, target):
    def listed(cell):
        return " | ".join(f"{p.kind}:{p.text}" for p in find_pointers(cell) if p.kind not in ("text", "command"))

    cases = table(f"{name}.tsv")
    wrong = [(cell, listed(cell)) for cell, right in cases if listed(cell) != right]
    assert len(wrong) <= (1 - target) * len(cases), wrong


def test_paths_are_judged_as_of_the_row(project):
    for name in ("same.py", "edited.py", "gone.py", "dirty.py"):
        project.write(f"src/{name}", "1\n2\n")
    project.write(".gitignore", "build/\n")
    expected = {
        "src/same.py:2": "found",
        "src/edited.py:2": "changed",
        "src/gone.py": "changed",
        "src/dirty.py": "changed",
        "src/same.py:3": "missing",
        "src/never.py": "missing",
        "build/out.log": "local",
        "/var/log/run.log": "local",
        "../../elsewhere.txt": "local",
        "https://example.com/x": "unchecked",
        "commit 1234abc": "missing",
    }
    for text in expected:
        project.row(text, evidence=text)
    project.commit()
    project.write("src/edited.py", "1\n")
    (project.path / "src/gone.py").unlink()
    project.commit()
    project.write("src/dirty.py", "3\n")
    assert statuses(project) == {text.removeprefix("commit "): status for text, status in expected.items()}


@pytest.mark.parametrize(
    "cell",
    [
        "deep/db.ts, redis.ts",
        "redis.ts",
        "../deep/db.ts",
        "deep/{db,redis}.ts",
        "deep/*.ts",
        "deep/",
        "deep\\db.ts",
        "docs/My Notes.md",
        "app/(shop)/[id]/page.tsx:1",
        "app/(shop)",
    ],
)
def test_ways_that_people_write_a_path(project, cell):
    for name in ("deep/db.ts", "deep/redis.ts", "docs/My Notes.md", "app/(shop)/[id]/page.tsx"):
        project.write(name, "x\n")
    project.commit()
    project.row("d", evidence=cell)
    assert set(statuses(project).values()) == {"found"}


def test_an_uncommitted_row_falls_back_to_the_commit_before_it(project):
    project.row("d", evidence="src/a.py:3")
    (project.path / "src/a.py").unlink()
    project.commit("drop", "src")
    assert statuses(project) == {"src/a.py:3": "changed"}


def test_without_git_absence_proves_nothing(folder):
    folder.write("src/a.py", "x\n")
    folder.row("d", evidence="src/a.py; src/b.py; commit 1234abc")
    assert statuses(folder) == {"src/a.py": "found", "src/b.py": "unchecked", "1234abc": "unchecked"}


def test_cells_never_reach_git_as_options_or_break_later_lookups(project):
    project.row(
        "d", evidence="--output=x.txt; src/../../x.py; commit " + "0" * 40 + "; :(top)a.py; " + "y" * 300 + ".py"
    )
    project.row("e", evidence="src/a.py")
    project.commit()
    found = statuses(project)
    assert (found["0" * 40], found["src/a.py"]) == ("missing", "found")
    assert not (project.path / "x.txt").exists()


@pytest.mark.parametrize("tracked", [False, True])
def test_a_trail_that_is_committed_late_still_shows_the_code_of_its_time(project, tracked):
    project.write("src/a.py", "redis\n")
    then = project.commit(at="01:00")
    project.row("used Redis", evidence="src/a.py:1", at="01:01")
    project.write("src/a.py", "postgres\n")
    project.commit("later", "src", at="03:00")
    if tracked:
        project.commit(at="08:00")
    [found] = project.json("check")["evidence"]
    assert found["status"] == "changed" and then[:7] in found["detail"]
