"""The optional models: loaded on first use, and never the reason that a command fails."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from decisionlog.config import Config
from decisionlog.readers.english.words import is_mostly_latin

if TYPE_CHECKING:
    from decisionlog.ledger.similarity.models.embedding import Embedder, Vectors
    from decisionlog.ledger.similarity.models.entailment import Entailer

DEFAULT_EMBEDDING = "Xenova/all-MiniLM-L6-v2"
DEFAULT_ENTAILMENT = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"

Progress = Callable[[int, int], None]
Role = Literal["embedding", "entailment"]
Answer = TypeVar("Answer")

_EMBEDDING_NEEDS = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
_ENTAILMENT_NEEDS = ("huggingface_hub", "torch", "transformers")
_MAX_CHARACTERS = 2000


class Inference(NamedTuple):
    """The probabilities that a premise entails its hypothesis, and that it contradicts it."""

    entails: float
    contradicts: float


class Models:
    """Each model is a Hugging Face name or a folder. One that fails warns once, then answers None."""

    def __init__(
        self,
        embedding: str | None = None,
        entailment: str | None = None,
        *,
        enabled: bool = True,
        warn: Callable[[str], None],
    ) -> None:
        self.embedding = embedding or DEFAULT_EMBEDDING
        self.entailment = entailment or DEFAULT_ENTAILMENT
        self.warn = warn
        self._enabled = enabled
        self._failed: set[Role] = set()

    @cached_property
    def embedding_installed(self) -> bool:
        """Whether the `embeddings` extra is installed. Imports nothing."""
        return all(map(_installed, _EMBEDDING_NEEDS))

    @cached_property
    def entailment_installed(self) -> bool:
        """Whether PyTorch and the rest of what the entailment model needs are installed. Imports nothing."""
        return all(map(_installed, _ENTAILMENT_NEEDS))

    @property
    def embedding_available(self) -> bool:
        """Recall by meaning needs only this."""
        return self._enabled and self.embedding_installed

    @property
    def entailment_available(self) -> bool:
        return self._enabled and self.entailment_installed

    @property
    def both_available(self) -> bool:
        """Finding a repeat or a contradiction in other words needs both models."""
        return self.embedding_available and self.entailment_available

    def can_read(self, text: str) -> bool:
        """Whether the text can be embedded. To the default model, all text in a non-Latin script looks alike."""
        if not self.embedding_available:
            return False
        return self.embedding != DEFAULT_EMBEDDING or is_mostly_latin(text[:_MAX_CHARACTERS])

    def embedding_identity(self) -> str | None:
        """Text that changes whenever the vectors would, to key a cache by."""
        return self._attempt("embedding", lambda: self._embedder.identity)

    def embed(self, texts: Sequence[str], progress: Progress | None = None) -> Vectors | None:
        """A matrix with one unit vector for each text."""
        return self._attempt("embedding", lambda: self._embedder.embed(list(map(_fit, texts)), progress))

    def coverage(self, query: str, texts: Sequence[str]) -> list[float] | None:
        """How closely each text matches the query word by word, as a mean of cosines."""
        return self._attempt("embedding", lambda: self._embedder.coverage(_fit(query), list(map(_fit, texts))))

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference] | None:
        """How each premise bears on its hypothesis. Without pairs, the model is not loaded."""
        if not pairs:
            return []
        fitted = [(_fit(premise), _fit(hypothesis)) for premise, hypothesis in pairs]
        return self._attempt("entailment", lambda: [Inference(*one) for one in self._entailer.infer(fitted)])

    @cached_property
    def _embedder(self) -> Embedder:
        from decisionlog.ledger.similarity.models.embedding import Embedder

        return Embedder(self.embedding)

    @cached_property
    def _entailer(self) -> Entailer:
        from decisionlog.ledger.similarity.models.entailment import Entailer

        return Entailer(self.entailment)

    def _attempt(self, role: Role, work: Callable[[], Answer]) -> Answer | None:
        """Run one model's work. The answer is None if that model is unavailable or has failed."""
        available = {"embedding": self.embedding_available, "entailment": self.entailment_available}
        if not available[role] or role in self._failed:
            return None
        try:
            return work()
        except Exception as error:  # the runtimes share no base class, and tokenizers raises Exception itself
            self._failed.add(role)
            name = self.embedding if role == "embedding" else self.entailment
            cause = " ".join(str(error).split())[:240].rstrip(".") or type(error).__name__
            self.warn(
                f"The {role} model {name} failed: {cause}. Comparing words instead. "
                "Check its name or folder and your connection to Hugging Face, or choose another model."
            )
            return None


def models_for(config: Config, warn: Callable[[str], None]) -> Models:
    """The models that a project's settings choose. Environment variables override the settings."""
    embedding = os.environ.get("DECLOG_EMBEDDING_MODEL") or config.embedding_model
    entailment = os.environ.get("DECLOG_ENTAILMENT_MODEL") or config.entailment_model
    enabled = config.enabled and os.environ.get("DECLOG_SEMANTIC") != "0"
    return Models(embedding, entailment, enabled=enabled, warn=warn)


def _installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except (ImportError, ValueError):
        return False


def _fit(text: str) -> str:
    """Cut text that is too long for the model, and replace lone surrogates, which tokenizers refuse."""
    return text[:_MAX_CHARACTERS].encode(errors="replace").decode()
