"""Log an unattended run's decisions, and read them back. The names in `__all__` are the public API."""

from decisionlog.api import check, close_decision, log, read, recall, resolve, to_dataframe
from decisionlog.errors import DeclogError

__all__ = ["DeclogError", "check", "close_decision", "log", "read", "recall", "resolve", "to_dataframe"]
