import os
import subprocess
import sys
from pathlib import Path

import pytest

import decisionlog
from decisionlog.ledger.similarity.models.loader import DEFAULT_EMBEDDING, Models
from decisionlog.ledger.similarity.ranking import rank
from decisionlog.ledger.similarity.repeats import find_repeats

PRELUDE = """
import sys
from decisionlog.ledger.similarity.models.loader import Models
from decisionlog.ledger.similarity.contradictions import find_opposites
from decisionlog.ledger.similarity.ranking import rank
from decisionlog.ledger.similarity.repeats import find_repeats
models = Models(warn=sys.exit)
"""
REJECTED = ["Shut down the Android app"]
PROPOSALS = ["shut down Android app", "Shut down our Android app"]


def modules_after(code):
    done = subprocess.run(
        [sys.executable, "-c", f"{PRELUDE}{code}\nprint(*sys.modules)"],
        cwd=Path(decisionlog.__file__).parent.parent,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return set(done.stdout.split())


def test_nothing_heavy_loads_until_a_model_is_needed():
    loaded = modules_after("models.both_available; find_repeats(['Use X'], ['use x'], models)")
    assert not loaded & {"numpy", "torch", "onnxruntime", "transformers", "tokenizers", "huggingface_hub"}


def test_without_the_extra_there_is_no_warning(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    models = Models(warn=pytest.fail)
    assert not models.embedding_available
    assert find_repeats(PROPOSALS, REJECTED, models) == find_repeats(PROPOSALS, REJECTED, None)


def test_without_pytorch_only_the_entailment_model_is_unavailable(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    models = Models(warn=pytest.fail)
    assert models.embedding_available
    assert not models.entailment_available
    assert models.infer([("a", "b")]) is None
    assert find_repeats(PROPOSALS, REJECTED, models) == find_repeats(PROPOSALS, REJECTED, None)


@pytest.mark.models
def test_recall_by_meaning_works_without_pytorch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setitem(sys.modules, "transformers", None)
    rows = {"van": "Buy a van", "db": "Store orders in Postgres"}
    assert rank("which database", rows, 1, None) == []
    assert rank("which database", rows, 1, Models(warn=pytest.fail))[0][0] == "db"


def test_progress_shows_only_on_a_terminal_that_nothing_else_draws_on():
    code = """
from concurrent.futures import ThreadPoolExecutor
from textual.app import App
from decisionlog.ledger.similarity.models.silence_logs import can_show_progress

class Screen(App):
    def on_mount(self):
        self.exit(can_show_progress())

print(can_show_progress(), ThreadPoolExecutor().submit(can_show_progress).result(), flush=True)
print(Screen().run(headless=True))
"""
    ours, theirs = os.openpty()
    with open(ours, "rb"), open(theirs, "wb") as terminal:
        for stderr, expected in ((terminal, b"True False\nFalse\n"), (subprocess.PIPE, b"False False\nFalse\n")):
            done = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=stderr, timeout=60)
            assert done.stdout == expected


def test_disabled_models_answer_nothing():
    models = Models(enabled=False, warn=pytest.fail)
    assert (models.embedding_available, models.embed(["a"]), models.infer([("a", "b")])) == (False, None, None)


@pytest.mark.models
def test_recall_and_an_empty_shortlist_need_neither_torch_nor_the_hub_client(models):
    models.embed(["download it first"])
    loaded = modules_after(
        "rank('cache', {'1': 'Use Redis'}, 1, models); find_repeats(['Buy a van'], ['Use Redis'], models)"
    )
    assert "onnxruntime" in loaded
    assert not loaded & {"torch", "transformers", "huggingface_hub.file_download"}


@pytest.mark.models
def test_vectors_are_unit_length_in_order_and_the_same_in_any_batch(models):
    steps = []
    vectors = models.embed(["a much longer sentence " * 200, "short", ""], lambda *step: steps.append(step))
    assert (vectors**2).sum(axis=1) == pytest.approx([1, 1, 1], abs=1e-5)
    assert vectors[1] == pytest.approx(models.embed(["short"])[0], abs=1e-5)
    assert steps == [(3, 3)]


@pytest.mark.models
def test_a_model_loads_from_a_folder(models):
    from huggingface_hub import hf_hub_download

    expected = models.embed(["short"])
    folder = Path(hf_hub_download(DEFAULT_EMBEDDING, "tokenizer.json", local_files_only=True)).parent
    assert Models(str(folder), warn=pytest.fail).embed(["short"]) == pytest.approx(expected)


@pytest.mark.models
@pytest.mark.parametrize("files", [[], ["model.onnx", "tokenizer.json", "config.json"]], ids=["empty", "junk"])
@pytest.mark.parametrize("role", ["embedding", "entailment"])
def test_a_broken_model_warns_once_and_words_still_answer(semantic, tmp_path, capfd, role, files):
    for name in files:
        (tmp_path / name).write_text("junk")
    said = []
    models = Models(**{role: str(tmp_path)}, warn=said.append)
    for _ in range(2):
        assert [repeat.how for repeat in find_repeats(PROPOSALS, REJECTED, models)] == ["words", "similar"]
        assert rank("android", {"1": REJECTED[0]}, 1, models)[0][0] == "1"
    [warning] = said
    assert f"{role} model {tmp_path}" in warning
    assert capfd.readouterr() == ("", "")
