"""The words for a model's points, which every screen and report shares."""

from decisionlog.ledger.points import Point

MODEL_FLAG_SIGN = "⚐"
MODEL_COLOUR = "magenta"


def said_by(point: Point) -> str:
    """It always says "model", so that no name can pass for a person's."""
    return f"the model {point.model}"


def false_alarm_sentence(point: Point) -> str:
    return f'Looks like a false alarm to {said_by(point)}, quoting "{point.quote}": {point.why}'


def clearing_hint(point: Point) -> str:
    return f"A reviewer can clear it with `declog mark {point.id} ok`."
