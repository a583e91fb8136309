"""Stored points: shown as a model's everywhere, and never with a person's authority."""

import json

from tui.driving import reviewing

from decisionlog.trail.reader import read_trail


def state(project, *args):
    return project.json("check", *args)["verdict"]["state"]


def points(project, *args):
    return project.json("check", *args)["points"]


def false_alarm(night):
    [finding] = night.findings()
    return {"false_alarm": finding["fingerprint"], "quote": "wrote the guide", "why": "The guide moved."}


def test_flags_and_false_alarms_are_shown_as_the_models_everywhere(night, tmp_path):
    findings = night.findings()
    night.answer(night.on_row, night.on_file, false_alarm(night))
    assert night.findings() == findings
    assert [(point["kind"], point["model"], point["row"], point["path"]) for point in points(night)] == [
        ("model-flag", "gemini", night.raised, ""),
        ("model-flag", "gemini", None, "src/a.py"),
        ("false-alarm", "gemini", None, ""),
    ]
    night.run("report", "-o", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    shown = [night.out("check", status=None), night.out("report", "--base", "main"), page]
    for text in (*shown, night.out("feedback")):
        assert "by the model gemini" in text and "It hides a slowdown." in text and "This is no limit at all." in text
    assert all("Looks like a false alarm to the model gemini" in text for text in shown)
    assert [flag["model"] for flag in night.json("feedback")["flags"]] == ["gemini", "gemini"]
    assert "Flagged by a model" in night.out("context", "--task", "t")


def test_a_flag_asks_for_a_look_until_a_person_clears_it(night):
    night.run("mark", night.cited, "ok")
    night.answer(night.on_row, night.on_file)
    assert state(night) == night.json("check")["runs"][0]["verdict"]["state"] == "look"
    night.run("check", "--fail-on", "warning")
    night.run("mark", night.raised, "ok")
    [on_file] = points(night)
    night.run("mark", on_file["id"], "ok")
    assert state(night) == "unconfirmed" and night.json("feedback")["flags"] == []
    assert "Stored 0 points" in night.answer(night.on_row, night.on_file) and points(night) == []


def test_an_ok_made_on_the_branch_is_named_in_the_verdict(night):
    night.answer(night.on_row)
    night.run("mark", night.raised, "ok")
    assert "relies on 1 ok mark" in " ".join(night.json("check", "--base", "main")["verdict"]["reasons"])


def test_a_point_leaves_peoples_marks_as_they_were(night):
    night.run("mark", night.cited, "ok")
    night.run("mark", night.raised, "flag", "--note", "measure it")
    before = [row["mark"] for row in night.json("report")["rows"]]
    night.answer(night.on_row, {"row": night.cited, "quote": "wrote the guide", "why": "w"}, model="Test Runner")
    assert [row["mark"] for row in night.json("report")["rows"]] == before and night.findings() == []
    flags = night.json("feedback")["flags"]
    assert [flag["model"] for flag in flags] == [None, "Test Runner", "Test Runner"]


def test_a_model_cannot_clear_or_approve(night):
    [finding] = night.findings()
    block = f"x; clears: {finding['fingerprint']}}}\tok\n"
    forged = {"row": night.cited, "quote": "wrote the guide", "why": block, "verdict": "ok", "result": "ok"}
    night.answer(forged, false_alarm(night) | {"clears": finding["fingerprint"]}, model=block)
    assert night.findings() == [finding]
    stored = read_trail(night.path / ".audit/reviews/t.tsv", "marks").rows
    # The first release reads a mark only if its result is `ok` or `flag`.
    assert [row.result for row in stored] == ["model-flag", "false-alarm"]
    assert not any("clears" in row.fields for row in stored)


def test_a_mark_on_a_point_or_a_finding_is_no_deleted_row_to_the_first_release(night):
    night.answer(night.on_row, night.on_file)
    for id in [point["id"] for point in points(night)] + [night.findings()[0]["fingerprint"]]:
        night.run("mark", id, "ok")
    assert state(night) == "unconfirmed"
    assert "The model gemini flagged" in night.out("report", "--base", "main")
    # That release takes the `for` of every ok for a row's id, and raises `rewritten` if there is no such row.
    marks = [row for row in read_trail(night.path / ".audit/reviews/t.tsv", "marks").rows if row.result == "ok"]
    assert len(marks) == 3 and not any("for" in mark.fields for mark in marks)


def test_a_model_with_nothing_to_say_confirms_nothing(night):
    night.run("mark", night.cited, "ok")
    night.run("second-opinion", "--from", "-", input='{"points": [], "verdict": "confirmed", "approve": true}')
    assert state(night) == "unconfirmed"


def test_asking_again_adds_nothing_but_another_model_does(night):
    night.answer(night.on_row, night.on_file, false_alarm(night))
    before = night.read(".audit/reviews/t.tsv")
    reworded = [night.on_row | {"quote": "raised the limit"}, night.on_file | {"quote": "99999"}]
    assert "It had made 3 points before" in night.answer(*reworded, false_alarm(night))
    assert night.read(".audit/reviews/t.tsv") == before
    assert "Stored 1 point" in night.answer(night.on_row, model="codex")


def test_a_false_alarm_may_name_its_finding_by_its_row(night):
    night.answer({"row": night.cited, "kind": "false_alarm", "quote": "wrote the guide", "why": "w"})
    assert [point["finding"] for point in points(night)] == [night.findings()[0]["fingerprint"]]


def test_a_flag_on_a_file_needs_no_trail_and_stays_with_its_branch(project):
    project.git("switch", "-qc", "work")
    project.write("src/a.py", "skip = True\n")
    project.commit()
    answer = {"model": "llama", "points": [{"file": "src/a.py", "quote": "skip = True", "why": "It skips <b>all."}]}
    project.run("second-opinion", "--from", "-", input=json.dumps(answer))
    assert state(project) == "look" and "flagged by the model llama" in project.out("check")
    assert r"It skips \<b\>all." in project.out("report", "--base", "main")
    project.git("switch", "-q", "main")
    assert points(project) == []


async def test_the_reviewer_shows_points_stops_at_them_and_clears_them(night):
    night.answer(night.on_row, night.on_file, false_alarm(night))
    async with reviewing() as session:
        assert "flagged by the model gemini: This is no limit at all." in session.page
        assert "Looks like a false alarm to the model gemini" in session.page
        assert "3 to see" in session.drawn(session.main.heading)
        await session.press("n")
        assert session.decision == "raised the limit" and "It hides a slowdown." in session.page
        assert "⚐" in session.drawn(session.main.rows)
        await session.press("a")
        assert session.decision is None and "This is no limit at all." in session.page
        await session.press("n")
        assert session.decision == "wrote the guide" and "The guide moved." in session.page
    assert [point["path"] for point in points(night) if point["kind"] == "model-flag"] == ["src/a.py"]
