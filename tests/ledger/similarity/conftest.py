import csv
from pathlib import Path

import pytest

from decisionlog.ledger.similarity.models.loader import Models

CASES = Path(__file__).parents[2] / "cases" / "similarity"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DECLOG_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def cases():
    def read(name):
        with (CASES / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))

    return read


@pytest.fixture(scope="session")
def semantic():
    for module in ("huggingface_hub", "onnxruntime", "tokenizers", "torch", "transformers"):
        pytest.importorskip(module)


@pytest.fixture(scope="session")
def loaded(semantic):
    return Models(warn=pytest.fail)


@pytest.fixture
def models(loaded):
    """The real default models. A warning fails the test, so that a fallback cannot pass for them."""
    return loaded


@pytest.fixture
def warnings(models, monkeypatch):
    said = []
    monkeypatch.setattr(models, "warn", said.append)
    return said
