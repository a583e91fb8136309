"""Reading a JUnit XML report."""

import re
from dataclasses import replace

from decisionlog.testruns.model import Summary

_ROOT = re.compile(r"(?m)^(?:<\?xml[^>\n]{0,200}>)?(<(testsuites?)[ >])")


def read_junit(text: str) -> Summary | None:
    """The counts in the last report, with the failures of earlier ones. None if the text holds no whole report."""
    reports = [report for part in re.split(r"(?=<\?xml )", text) if (report := _read_report(part))]
    if not reports:
        return None
    last = reports[-1]
    failures = [report for report in reports if report.failed]
    return replace(
        last,
        failed=sum(report.failed for report in failures),
        failing=tuple(name for report in failures for name in report.failing),
        may_be_fixed=bool(failures) and all(last.passed >= each.passed + each.failed for each in failures),
    )


def _read_report(text: str) -> Summary | None:
    root = _ROOT.search(text)
    if root is None:
        return None
    closing = f"</{root[2]}>"
    end = text.rfind(closing)
    if end < 0:
        return None

    from junitparser import JUnitXml, JUnitXmlError  # slow to import, and seldom needed

    try:
        # Starting at the root element leaves out any DOCTYPE, so no entity is ever expanded.
        report = JUnitXml.fromstring(text[root.start(1) : end] + closing)
        cases = [case for suite in report for case in suite]
    except (SyntaxError, ValueError, RecursionError, JUnitXmlError):
        return None
    failing = [case for case in cases if case.is_failure or case.is_error]
    skipped = sum(case.is_skipped and not (case.is_failure or case.is_error) for case in cases)
    names = tuple(".".join(filter(None, (case.classname, case.name))) for case in failing)
    return Summary("JUnit XML", len(cases) - len(failing) - skipped, len(failing), skipped, names)
