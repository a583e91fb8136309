"""Sentence vectors from an ONNX model. It does not import PyTorch, so recall starts quickly."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

Vectors = NDArray[np.float32]

_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_MAX_TOKENS = 256
_MAX_COVERED_TOKENS = 64  # token vectors are not cached, so every query pays for them
_BATCH = 32
_FATAL_ONLY = 4


class Embedder:
    """An embedding model, loaded from a folder or by its Hugging Face name."""

    def __init__(self, name: str) -> None:
        weights, vocabulary = _locate(name)
        # The hub stores a file under its hash, so new weights under an old name get a new identity.
        stat = weights.stat()
        self.identity = f"{name}\n{weights.resolve()}\n{stat.st_size}\n{stat.st_mtime_ns}"

        # Pad and cut here: the file may ask for a fixed width.
        settings = json.loads(vocabulary.read_bytes()) | {"padding": None, "truncation": None}
        self._tokenizer = Tokenizer.from_str(json.dumps(settings))

        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        # Spinning threads starve each other on a busy machine.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(os.fspath(weights), options, providers=["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str], progress: Callable[[int, int], None] | None = None) -> Vectors:
        """One unit vector for each text, in order."""
        if not texts:
            return np.empty((0, 0), dtype=np.float32)
        # Texts of like length share a batch, so little of the work is padding.
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        batches = []
        for start in range(0, len(order), _BATCH):
            tokens, mask = self._run([texts[index] for index in order[start : start + _BATCH]], _MAX_TOKENS)
            batches.append(_unit((tokens * mask[:, :, None]).sum(axis=1)))
            if progress:
                progress(min(start + _BATCH, len(order)), len(order))
        return np.concatenate(batches)[np.argsort(order)]

    def coverage(self, query: str, texts: Sequence[str]) -> list[float]:
        """For each text, the mean cosine between the query's tokens and their nearest tokens in it."""
        asked = self._token_vectors(query)
        scores = []
        for text in texts:
            tokens = self._token_vectors(text)
            scores.append(float(np.einsum("ik,jk->ij", asked, tokens).max(axis=1).mean()))
        return scores

    def _token_vectors(self, text: str) -> Vectors:
        """A unit vector for each token, without the start and end markers."""
        batch, _ = self._run([text], _MAX_COVERED_TOKENS)
        vectors = _unit(batch[0])
        if len(vectors) > 2:
            return vectors[1:-1]
        return vectors

    def _run(self, texts: list[str], limit: int) -> tuple[Vectors, Vectors]:
        """A vector for each token of each text, and a mask that is 0 where the token is padding."""
        encoded = [self._tokenizer.encode(text).ids for text in texts]
        encoded = [ids if len(ids) <= limit else ids[: limit - 1] + ids[-1:] for ids in encoded]
        tokens = np.zeros((len(encoded), max(map(len, encoded))), dtype=np.int64)
        mask = np.zeros_like(tokens)
        for row, ids in enumerate(encoded):
            tokens[row, : len(ids)] = ids
            mask[row, : len(ids)] = 1
        known = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": np.zeros_like(tokens)}
        output = self._session.run(None, {one.name: known[one.name] for one in self._session.get_inputs()})[0]
        if not np.isfinite(output).all():
            raise ValueError("its output is not finite")
        if output.ndim == 2:  # some exports pool the tokens themselves
            return output[:, None, :], np.ones((len(texts), 1), dtype=np.float32)
        return output, mask.astype(np.float32)


def _unit(vectors: Vectors) -> Vectors:
    lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return np.asarray(vectors / lengths, dtype=np.float32)


def _locate(name: str) -> tuple[Path, Path]:
    """The weights and the tokenizer: from a folder, else the hub's local cache, else the hub."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if files := _files_in(folder):
            return files
        raise FileNotFoundError(f"the folder needs {_TOKENIZER} and {' or '.join(_WEIGHTS)}")
    return _downloaded(name) or _download(name)


def _files_in(folder: Path) -> tuple[Path, Path] | None:
    for weights in _WEIGHTS:
        if (folder / weights).is_file() and (folder / _TOKENIZER).is_file():
            return folder / weights, folder / _TOKENIZER
    return None


def _downloaded(name: str) -> tuple[Path, Path] | None:
    # The cache's layout is documented, and the client's own look-up imports a whole HTTP stack.
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, "models--" + name.replace("/", "--"))
    try:
        revision = (repository / "refs" / "main").read_text(encoding="ascii").strip()
    except (OSError, ValueError):
        return None
    return _files_in(repository / "snapshots" / revision)


def _download(name: str) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    from decisionlog.ledger.similarity.models.silence_logs import can_show_progress, quietly

    with quietly(progress_bars=can_show_progress()):
        vocabulary = hf_hub_download(name, _TOKENIZER)
        try:
            weights = hf_hub_download(name, _WEIGHTS[0])
        except EntryNotFoundError:
            weights = hf_hub_download(name, _WEIGHTS[1])
    return Path(weights), Path(vocabulary)
