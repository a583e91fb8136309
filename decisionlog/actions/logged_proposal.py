"""Warn of a proposal that was written with `log` and repeats a rejection. Logging itself never blocks."""

from decisionlog.errors import DeclogError
from decisionlog.trail.paths import ProjectPaths


def repeat_warnings(root: ProjectPaths, decision: str, result: str) -> list[str]:
    """Empty for a row that is no proposal. No model is loaded."""
    if result.strip().lower() != "proposed":
        return []
    # Imported here, so that other rows are logged as quickly as ever.
    from decisionlog.ledger.conflicts import repeated_rejections
    from decisionlog.ledger.sources import load_ledger
    from decisionlog.render.conflict_messages import repeat_warning

    try:
        ledger = load_ledger(root)
    except DeclogError as error:
        return [f"The row was logged, but not compared with earlier rejections. {error}"]
    return [repeat_warning(match) for match in repeated_rejections(ledger, decision, None)]
