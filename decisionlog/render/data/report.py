"""The report as JSON. Unlike `declog show --json` it is made to be shared, so secrets are masked."""

from decisionlog.redaction import mask
from decisionlog.render.data.objects import facts_data, finding_data, row_data, run_data, verdict_data
from decisionlog.render.review_words import headline
from decisionlog.review.report import BranchAct, Report
from decisionlog.trail.row import Row


def report_data(report: Report) -> dict[str, object]:
    reports = [report, *report.others]
    for each in reports:
        each.review.previews.prefetch(each.rows)
    data: dict[str, object] = {
        "verdict": verdict_data(report.verdict),
        "level": report.level,
        "headline": headline(report),
        "runs": (run_data(review, run) for review in report.review.trees for run in review.all_runs),
        "findings": (finding_data(finding) for finding in report.review.everywhere(cleared=True)),
        "sign_offs": (_sign_off(item) for each in reports for item in each.sign_offs),
        "rows": (_row(each, row) for each in reports for row in each.rows),
        **facts_data(report.review),
    }
    return mask(data)


def _sign_off(item: BranchAct) -> dict[str, object]:
    commit = item.commit and {"sha": item.commit.sha, "author": item.commit.author, "email": item.commit.email}
    return {"row": item.row.id, "act": item.act, "decision": item.row.decision, "by": item.by, "commit": commit}


def _row(report: Report, row: Row) -> dict[str, object]:
    mark = report.project.marks.on(row)
    pointers = [
        {
            "kind": evidence.pointer.kind,
            "text": evidence.pointer.text,
            "status": evidence.status,
            "url": report.links.evidence(evidence) or None,
        }
        for evidence in report.review.previews.evidence(row)
    ]
    return row_data(row) | {
        "trail": report.project.tree.name(row.trail),
        "url": report.links.row(row) or None,
        "pointers": pointers,
        "mark": mark and {"verdict": mark.kind, "by": mark.by, "note": mark.note},
    }
