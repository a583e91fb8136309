"""Keep the model libraries' logs and bars off a terminal that belongs to the front end."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def quietly() -> Iterator[None]:
    """Silence them for a block, then restore what a program that embeds this package had chosen."""
    from huggingface_hub.utils.tqdm import (
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )

    with warnings.catch_warnings(action="ignore"), ExitStack() as restore:
        if not are_progress_bars_disabled():
            disable_progress_bars()
            restore.callback(enable_progress_bars)
        for library in ("huggingface_hub", "transformers"):
            logger = logging.getLogger(library)
            restore.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield
