"""Bring a Markdown decision log into the ledger."""

from pathlib import Path

from decisionlog.errors import InputError
from decisionlog.ledger.import_plan import ImportPlan, plan_import
from decisionlog.ledger.markdown_parser import MarkdownLog
from decisionlog.ledger.sources import load_ledger
from decisionlog.trail.append import encode_row
from decisionlog.trail.paths import ProjectPaths

MAX_BYTES = 16 * 1024 * 1024


def read_import(root: ProjectPaths, path: Path, by: str) -> ImportPlan:
    """What importing this file would add. Nothing is written."""
    if not path.is_file():
        raise InputError(f"There is no file at {path}. Name a Markdown decision log.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over 16 MiB, the limit for an import. Split it into parts.")
    log = MarkdownLog(path.read_bytes())
    if not log.entries:
        raise InputError(f"{path} has no entry. It must be UTF-8, with headings like `## 2026-03-02 -- Pricing`.")
    plan = plan_import(log, load_ledger(root), by)
    for cells in plan.rows:
        encode_row(cells)  # a row that would be refused stops the import before it starts
    return plan
