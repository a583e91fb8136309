"""The menu of past decisions that are like a row."""

from rich.text import Text

from decisionlog.config import read_config
from decisionlog.ledger.recall import Recalled, recall
from decisionlog.ledger.similarity.models.loader import models_for
from decisionlog.render.symbols import OUTCOME_STYLES, final_outcome_line
from decisionlog.trail.load import Warn
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import Row, field, where
from decisionlog.trail.trailset import TrailSet
from decisionlog.tui.widgets.styled_text import MUTED, styled

_MOST_SHOWN = 7


def similar_to(row: Row, root: ProjectPaths, trailset: TrailSet, warn: Warn) -> list[Recalled]:
    """Recall rows outside this row's own chain. It may load a model, so call it on a worker thread."""
    models = models_for(read_config(root.config), warn)
    chain = {other.id for other in trailset.chain(row)}
    others = (other for other in trailset.everything if other.id not in chain and field(other, "approves") not in chain)
    return recall(root, trailset, others, f"{row.decision}. {row.why}", _MOST_SHOWN, models)


def recalled_label(recalled: Recalled) -> Text:
    """Two lines for the menu: the decision, and how it ended."""
    symbol, colour = OUTCOME_STYLES[recalled.outcome]
    title = styled((f"{recalled.score:5.2f} ", "cyan"), recalled.decision[:200])
    ending = styled((f"      {symbol} {final_outcome_line(recalled)[:200]}", colour), (f" · {where(recalled)}", MUTED))
    return title.append("\n").append_text(ending)
