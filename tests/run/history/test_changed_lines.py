import random

from playground import HEADER

from decisionlog.git.repo import open_repo
from decisionlog.run.history.changed_lines import ChangedLines
from decisionlog.run.history.row_edits import compare
from decisionlog.trail.reader import parse

NAME = ".audit/t.tsv"


def line(chance):
    return (
        f"2026-03-01T0{chance.randrange(9)}:00:00Z\tbuild\td{chance.randrange(30)}\tw{chance.randrange(9)}\te\tdone\n"
    )


def edited(lines, chance):
    lines = list(lines)
    for _ in range(chance.randint(1, 3)):
        index = chance.randrange(len(lines))
        before = lines[index]
        choices = ([], [line(chance)], [before, line(chance)], [before.replace("done", "done!")], [before, lines[0]])
        lines[index : index + 1] = chance.choice(choices)
    return [*lines, line(chance)]


def summary(old, new):
    edits = compare(NAME, old, new)
    return [(edit.kind, edit.old.id, edit.old.line, edit.new and (edit.new.id, edit.new.line)) for edit in edits]


def test_comparing_lines_finds_the_edits_that_comparing_whole_trails_finds(project):
    chance = random.Random(1)
    pairs = []
    for number in range(200):
        old = [line(chance) for _ in range(8)]
        for side, lines in (("old", old), ("new", edited(old, chance))):
            project.write(f"{side}/{number}", HEADER + "".join(lines))
        pairs.append((f"old/{number}", f"new/{number}"))
    head = project.commit()
    compared = 0
    with open_repo(project.path) as repo:
        for names in pairs:
            changed = ChangedLines(repo).between(NAME, *(repo.at(head, name).sha for name in names))
            if changed:
                whole = (parse(NAME, project.read(name).encode()).rows for name in names)
                assert summary(*changed) == summary(*whole)
                compared += 1
    assert compared > 100
