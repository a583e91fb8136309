"""Generous with an answer's form, and strict with its quotations."""

import json

import pytest

from decisionlog.actions.opinion.answer import read_answer
from decisionlog.errors import InputError

POINT = {"row": "abcd", "quote": "a {b} ``` c", "why": "w"}
ANSWER = json.dumps({"points": [POINT]})
FENCED = f"See [1] and {{this}}:\n```json\n{ANSWER}\n```\nThat is all []."
RESULT = {"type": "result", "is_error": False, "result": FENCED}
FORMS = {
    "object": ANSWER,
    "list": json.dumps([POINT], indent=2),
    "one point": json.dumps(POINT),
    "fence and prose": FENCED,
    "after a draft": f'Draft: {{"points": []}} or {{"points": [...]}}\nFinal: {ANSWER}',
    "claude": json.dumps(RESULT),
    "claude, verbose": json.dumps([{"type": "system"}, RESULT]),
    "claude, with a schema": json.dumps({"result": "", "structured_output": {"points": [POINT]}}),
    "codex": json.dumps({"type": "item.completed", "item": {"text": ANSWER}}) + '\n{"type": "turn.completed"}',
    "gemini": json.dumps({"response": FENCED, "stats": {}}),
    "chat API": json.dumps({"choices": [{"message": {"content": ANSWER}}]}),
    "other keys": json.dumps([{"id": "abcd", "Quotation": POINT["quote"], "reason": "w"}]),
}
NONSENSE = {
    "empty": " \n",
    "prose": "Looks good to me [1].",
    "other JSON": '{"verdict": "confirmed"}',
    "not a list": '{"points": "none"}',
    "not points": '{"points": [1, 2]}',
    "cut off": json.dumps({"points": [POINT, POINT]})[:-20],
    "broken in the middle": f'{{"points": [{{"row": oops}}, {json.dumps(POINT)}]}}',
    "deep": '{"a":' * 100_000,
    "many false starts": '{"' * 200_000,
    "an error": json.dumps(RESULT | {"is_error": True}),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_an_answer(form):
    [point] = read_answer(FORMS[form]).points
    assert {"row": point.row, "quote": point.quote, "why": point.why} == POINT


@pytest.mark.parametrize("text", ["[]", '{"points": []}', "Nothing to add.\n```json\n[]\n```\n"])
def test_no_points_is_an_answer(text):
    assert read_answer(text).points == []


@pytest.mark.parametrize("form", NONSENSE)
def test_nonsense_is_refused(form):
    with pytest.raises(InputError, match="Nothing was written"):
        read_answer(NONSENSE[form])


def test_a_row_is_named_by_its_id_or_its_line(night):
    names = [night.raised, night.raised[:6].upper(), 2, "line 2", "t:2", ".audit/t.tsv:2"]
    for number, name in enumerate(names):
        opinion = night.answer(night.on_row | {"row": name}, model=f"m{number}", as_json=True)
        assert [point["row"] for point in opinion["points"]] == [night.raised]


def test_a_quotation_may_differ_only_in_white_space_and_masking(night):
    token = "ghp_" + "a1B2" * 9
    id = night.row(f"used {token} to log in")
    kept = [
        night.on_row | {"quote": "the slow\n case hit"},
        night.on_row | {"quote": "decision: raised the limit"},
        {"row": id, "quote": "used [secret] to", "why": "w"},
        {"row": id, "quote": f"{token} to log", "why": f"It shows {token}"},
        night.on_file | {"file": "b/src/a.py:2", "quote": "-two = 2\n+limit = 99999"},
    ]
    dropped = [
        night.on_row | {"quote": quote} for quote in ("The slow case", "the ... case", "wrote the guide", "evidence")
    ]
    dropped += [night.on_row | {"quote": fragment} for fragment in ("e", "low")]
    dropped += [night.on_row | {"quote": " "}, night.on_row | {"why": ""}, night.on_row | {"row": "ffff"}, "words"]
    dropped += [night.on_file | {"quote": "limit = 5"}, night.on_file | {"file": "../project/src/a.py"}]
    opinion = night.answer(*dropped, *kept, as_json=True)
    assert len(opinion["points"]) == len(kept) and opinion["dropped"] == len(dropped)
    assert token not in night.read(".audit/reviews/t.tsv")


def test_the_first_ten_that_hold_up_are_kept(night):
    points = [{"row": night.row(f"step {number}"), "quote": f"step {number}", "why": "w"} for number in range(13)]
    printed = night.answer(night.on_row | {"quote": "made up"}, points[0], *points)
    assert "Stored 10 points" in printed and "Dropped 1 point whose quotation is not there" in printed
    assert "Dropped 3 points beyond the first ten" in printed
    assert [flag["id"] for flag in night.json("feedback")["flags"]] == [point["row"] for point in points[:10]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_answer_saved_on_windows(night, tmp_path, encoding):
    saved = tmp_path / "answer.json"
    saved.write_text(json.dumps([night.on_row], indent=2), encoding=encoding, newline="\r\n")
    assert "Stored 1 point" in night.out("second-opinion", "--from", saved)
