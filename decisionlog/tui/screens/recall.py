"""A row's similar past decisions."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from decisionlog.config import read_config
from decisionlog.render.symbols import OUTCOME_STYLES, final_outcome_line
from decisionlog.search.recall import recall
from decisionlog.trail.row import Row, field, where
from decisionlog.tui.widgets.styled_text import MUTED, styled

if TYPE_CHECKING:
    from decisionlog.tui.app import ReviewApp

_SHOWN = 7


def find_precedents(app: "ReviewApp", row: Row) -> Callable[[], object]:
    """Slow, so for a worker. Returns what the screen should then do."""
    trailset, models = app.trailset, read_config(app.root.config).models(app.warn)
    own = {other.id for other in trailset.chain(row)}
    others = (other for other in trailset.everything if other.id not in own and field(other, "approves") not in own)
    found = recall(trailset, others, f"{row.decision}. {row.why}", _SHOWN, models)
    if not found:
        return partial(app.tell, "No past decision is like this one.")
    choices = []
    for other in found:
        mark, colour = OUTCOME_STYLES[other.outcome]
        title = styled((f"{other.score:5.2f} ", "cyan"), other.decision[:200])
        title.append("\n").append_text(
            styled((f"      {mark} {final_outcome_line(other)[:200]}", colour), (f" · {where(other)}", MUTED))
        )
        choices.append(title)
    return partial(app.choose, "Similar past decisions", choices, lambda at: app.jump(trailset.find(found[at].id)[0]))
