"""Whether one sentence follows from another, or contradicts it, by a natural language inference model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging

from decisionlog.ledger.similarity.models.silence_logs import can_show_progress, quietly

_MAX_TOKENS = 192
_BATCH = 16


class Entailer:
    """An entailment model, loaded from a folder or by its Hugging Face name."""

    def __init__(self, name: str) -> None:
        folder = Path(name).expanduser()
        if folder.is_dir():
            self._load(str(folder), local=True)
        else:
            try:
                self._load(name, local=True)
            except Exception:
                # A missing or partial download fails in many ways, and downloading fixes them all.
                self._load(name, local=False)

        labels = {label.lower(): int(index) for index, label in self._model.config.id2label.items()}
        entails = [index for label, index in labels.items() if label.startswith("entail")]
        if not entails:
            raise ValueError(f"none of its labels ({', '.join(labels)}) is 'entailment'")
        self._entails = entails[0]
        # Two-label models cannot tell a contradiction from a change of subject, so they report none.
        self._contradicts = [index for label, index in labels.items() if label.startswith("contradict")]

    def _load(self, source: str, *, local: bool) -> None:
        progress_bars = not local and can_show_progress()
        with _transformers_bars(progress_bars), quietly(progress_bars=progress_bars):
            self._tokenizer: Any = AutoTokenizer.from_pretrained(source, local_files_only=local)
            # Half-precision weights run many times slower on a CPU.
            self._model: Any = AutoModelForSequenceClassification.from_pretrained(
                source, local_files_only=local, dtype=torch.float32
            )

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        """For each (premise, hypothesis), the probabilities of entailment and of contradiction."""
        order = sorted(set(pairs), key=lambda pair: (len(pair[0]) + len(pair[1]), pair))
        found = {}
        with quietly(), torch.inference_mode():
            for start in range(0, len(order), _BATCH):
                batch = order[start : start + _BATCH]
                inputs = self._tokenizer(
                    [_sentence(premise) for premise, _ in batch],
                    [_sentence(hypothesis) for _, hypothesis in batch],
                    padding=True,
                    truncation=True,
                    max_length=_MAX_TOKENS,
                    return_tensors="pt",
                )
                for pair, row in zip(batch, self._model(**inputs).logits.softmax(-1).tolist(), strict=True):
                    found[pair] = (row[self._entails], sum(row[index] for index in self._contradicts))
        return [found[pair] for pair in pairs]


def _sentence(text: str) -> str:
    """These models were trained on whole sentences."""
    return text.strip().rstrip(".") + "."


@contextmanager
def _transformers_bars(wanted: bool) -> Iterator[None]:
    """Hide the library's own progress bars for a block, unless they are wanted."""
    switch: Any = logging
    hide = not wanted and switch.is_progress_bar_enabled()
    if hide:
        switch.disable_progress_bar()
    try:
        yield
    finally:
        if hide:
            switch.enable_progress_bar()
