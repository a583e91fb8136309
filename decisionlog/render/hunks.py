"""Hunks as lines that are safe to show."""

from decisionlog.checks.masking import hunk_lines
from decisionlog.render.symbols import HUNK_COLOURS

__all__ = ["HUNK_COLOURS", "hunk_lines"]
