from datetime import date

import pytest

from decisionlog.ledger.model import Ledger
from decisionlog.ledger.overdue import overdue
from decisionlog.trail.reader import parse

TODAY = date(2026, 3, 10)
APPROVE = ("{approves: aaaa}", "approved")
REJECT = ("{rejects: aaaa}", "rejected")
REOPEN = ("{reopens: aaaa}", "reopened")


def ledger_of(*rows):
    lines = [
        f"2026-03-02T10:00:{second:02}Z\tbuild\tUse Redis\twhy\t{evidence}\t{result}\n"
        for second, (evidence, result) in enumerate(rows)
    ]
    return Ledger(parse("decisions.tsv", "".join(lines).encode()).rows)


@pytest.mark.parametrize(
    ("rows", "status"),
    [
        ([APPROVE], "approved"),
        ([("", "Approved")], "approved"),
        ([APPROVE, REOPEN], "approved"),
        ([APPROVE, REJECT], "rejected"),
        ([REJECT, APPROVE], "rejected"),
        ([REJECT, REOPEN], "proposed"),
        ([REJECT, REOPEN, APPROVE], "approved"),
        ([("{for: aaaa}", "open"), APPROVE], "active"),
        ([APPROVE, ("{resolves: aaaa}", "done")], "completed"),
        ([("{approves: aaaa; review: 2026-03-09}", "approved")], "expired"),
    ],
)
def test_the_rows_give_the_status(rows, status):
    (decision,) = ledger_of(*rows).decisions
    assert decision.status(TODAY) == status


def test_overdue_actions_come_first():
    ledger = ledger_of(
        ("{approves: aaaa; due: 2026-03-05; review: 2026-03-10}", "approved"),
        ("{for: aaaa; due: 2026-03-09}", "open"),
    )
    assert [item.lateness for item in overdue(ledger, TODAY)] == [
        "due 2026-03-09, 1 day late",
        "deadline 2026-03-05, 5 days late",
        "review due 2026-03-10, today",
    ]
