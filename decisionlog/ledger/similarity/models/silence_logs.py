"""Keep the model libraries' logs off the terminal, and their progress bars too unless a model is downloading."""

import logging
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


def can_show_progress() -> bool:
    """Whether stderr is a terminal that nothing else is drawing on.

    The review screen and other live displays replace `sys.stderr` with an object that claims to be a terminal.
    Work on another thread cannot know what the main thread is about to draw.
    """
    if threading.current_thread() is not threading.main_thread():
        return False
    original = sys.__stderr__
    return original is not None and sys.stderr is original and original.isatty()


@contextmanager
def quietly(*, progress_bars: bool = False) -> Iterator[None]:
    """Silence the libraries for a block, then restore their settings."""
    from huggingface_hub.utils.tqdm import (
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )

    with warnings.catch_warnings(action="ignore"), ExitStack() as restore:
        if not progress_bars and not are_progress_bars_disabled():
            disable_progress_bars()
            restore.callback(enable_progress_bars)
        for library in ("huggingface_hub", "transformers"):
            logger = logging.getLogger(library)
            restore.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield
