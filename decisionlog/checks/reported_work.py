"""What a row's own words say was done."""

import re

from decisionlog.trail.row import Row, is_proposal

_EDIT = re.compile(
    r"(?i)(?:(?:I|we|also|then) )?(?:add|adjust|align|bump|chang|clamp|convert|correct|delet|edit|extend|extract|fix"
    r"|harden|implement|inlin|modifi|patch|refactor|remov|renam|repair|replac|rework|simplifi|switch|tighten|tweak"
    r"|updat|mov|pinn|wir|introduc|port|guard|round|increas|lower|rais)ed\b"
    r"|(?:(?:I|we|also|then) )?(?:rewrote|wrote|split)\b"
)
# After one of those verbs, these say that no file was edited.
_NO_EDIT = re.compile(
    r"(?i)\w+ (?:no|nothing|none|zero|up|down|on|with|course|approach|plans?|tack|my|our|to)\b"
    r"|wrote (?:it|this|that) (?:up|down)\b"
    r"|raised (?:an? |the )?(?:issue|concern|question|ticket|pr)\b"
    r"|.*\b(?:without (?:chang|touch|edit|modify)|unchanged|untouched|no (?:code )?(?:change|edit)s?\b|already"
    r"|temporar|locally|left \S+ (?:alone|as))"
)
_FINISHED = re.compile(r"(?i)\b(?:done|completed?|finished|implemented|fixed|added|shipped|works|working|landed)\b")
_STUB = re.compile(
    r"(?i)\b(?:stub|placeholder|scaffold|skeleton|to-?do|fixme|unimplemented|not ?(?:yet )?implemented|signatures?\b"
    r"|no-?op\b|abstract|interface|partial|for now|follow-?up|defer|postpon|out of scope"
    r"|(?:leave|left) (?:\S+ ){0,3}(?:out|for)\b)"
)
# A choice or a reading can be done while the code is still to come.
_NO_CODE = re.compile(r"(?i)(?:chose|decided|designed|planned|picked|selected|read|reviewed|found|noted|sketched)\b")
_UNDER_WAY = re.compile(r"(?i)\b(?:not|pending|blocked|planned|todo|wip)\b")


def reports_an_edit(row: Row) -> bool:
    """Whether the decision opens with a verb for an edit that has been made, and the result does not take it back."""
    if not _stands_as_work(row) or row.outcome in ("fail", "reverted"):
        return False
    if not _EDIT.match(row.decision):
        return False
    return not (_NO_EDIT.match(row.decision[:1000]) or _NO_EDIT.match(row.result[:1000]))


def reports_finished_work(row: Row) -> bool:
    if not _stands_as_work(row) or admits_a_stub(row) or _NO_CODE.match(row.decision):
        return False
    if row.outcome == "unknown":
        return bool(_FINISHED.search(row.result)) and not _UNDER_WAY.search(row.result)
    return row.outcome == "pass"


def admits_a_stub(row: Row) -> bool:
    """The reason does not count: "it was a stub" is why one writes the real thing."""
    said = f"{row.decision}\n{row.result}"
    return bool(_STUB.search(said)) and not re.match(r"(?i)(?:replaced|removed|filled)\b", row.decision)


def _stands_as_work(row: Row) -> bool:
    # A row with a command is declog's own, and its evidence is the command's output.
    return row.state == "standing" and "command" not in row.fields and not is_proposal(row)
