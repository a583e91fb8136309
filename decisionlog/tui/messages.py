"""What screens, widgets and workers tell the app. Each may be posted from any thread."""

from dataclasses import dataclass

from textual.message import Message

from decisionlog.tui.model.other_trails import Place
from decisionlog.tui.model.snapshot import Snapshot


@dataclass
class Loaded(Message):
    """The files were read again, or the rules finished."""

    snapshot: Snapshot


@dataclass
class Failed(Message):
    """Work on another thread raised an error, or has a warning for the user."""

    error: Exception


@dataclass
class TrailOpened(Message):
    """The cursor moved into another trail, which the rules may not have seen yet."""

    name: str


@dataclass
class PlaceChosen(Message):
    """The reviewer should open this trail, and follow its tree. The trail's branch may be yet to find."""

    place: Place
    seeks_branch: bool = False


class WriteFinished(Message):
    """A mark or a ruling was appended, so the files should be read at once."""


class RecheckRequested(Message):
    """The user wants the rules run again, though no trail has changed."""
