"""Bring a Markdown decision log into the ledger."""

from pathlib import Path

from decisionlog.errors import InputError
from decisionlog.ledger.import_plan import ImportPlan, plan_import
from decisionlog.ledger.markdown_parser import MarkdownLog
from decisionlog.ledger.model import Ledger
from decisionlog.trail.append import append, encode_row
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.reader import read_ledger

MAX_BYTES = 16 * 1024 * 1024


def plan(root: ProjectPaths, path: Path, by: str) -> ImportPlan:
    if not path.is_file():
        raise InputError(f"There is no file at {path}. Name a Markdown decision log.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over 16 MiB, the limit for an import. Split it into parts.")
    log = MarkdownLog(path.read_bytes())
    if not log.entries:
        raise InputError(f"{path} has no entry. It must be UTF-8, with headings like `## 2026-03-02 -- Pricing`.")
    planned = plan_import(log, Ledger(read_ledger(root).rows), by)
    for cells in planned.rows:
        encode_row(cells)  # a row that would be refused stops the import before it starts
    return planned


def carry_out(root: ProjectPaths, planned: ImportPlan) -> None:
    for cells in planned.rows:
        append(root.ledger_path, cells)
