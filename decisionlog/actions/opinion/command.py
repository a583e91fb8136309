"""Pipe a packet to the user's command, within a time limit, and take what it prints."""

import os
import sys
from collections.abc import Sequence
from itertools import pairwise

from decisionlog.actions.opinion.answer import MAX_ANSWER_BYTES
from decisionlog.errors import InputError, SystemFault
from decisionlog.process import Finished, Launch, run_to_end
from decisionlog.redaction import mask
from decisionlog.regex import Regex
from decisionlog.text import code, quote

_KEPT_ERROR_BYTES = 16 * 1024
# Programs that only start the one that matters.
_LAUNCHERS = Regex(r"env|npx|bunx|uvx|uv|pipx|run|node|python[\d.]*|(ba|z|da)?sh")


def model_named_by(words: Sequence[str]) -> str:
    """The program's name, and the model that it is asked for. No other argument is used, as one may be a secret."""
    program = _program(words)
    for word, following in pairwise([*words, ""]):
        if word.startswith("--model="):
            return f"{program} {word.removeprefix('--model=')}"
        if word in ("-m", "--model") and following != program:
            return f"{program} {following}".strip()
    return program


def _program(words: Sequence[str]) -> str:
    for word in words:
        name = os.path.basename(word)
        if word in ("-c", "-e"):
            break  # a script follows
        if not (word.startswith("-") or "=" in word or _LAUNCHERS.fullmatch(name)):
            return name
    return os.path.basename(words[0])


def ask(words: Sequence[str], packet: str, timeout: float) -> bytes:
    """What the command printed. Nothing that it started outlives this call."""
    name = code(words[0])
    command = Launch(words, name, input=packet.encode(), seconds=timeout, answer_limit=MAX_ANSWER_BYTES)
    with run_to_end(command) as finished:
        if finished.stop_signal:
            sys.exit(128 + finished.stop_signal)
    if finished.start_error:
        raise InputError(f"Cannot run {name}: {finished.start_error.strerror}. Check its name, and your PATH.")
    if finished.cut_off:
        raise SystemFault(
            f"{name} printed over {MAX_ANSWER_BYTES // 2**20} MiB, and was stopped. Nothing was written. "
            "Have it print only its answer."
        )
    if finished.out_of_time:
        raise SystemFault(
            f"{name} timed out after {timeout:g} s, and was stopped. Nothing was written. "
            "Raise --timeout, or check that it reads standard input and asks no questions."
        )
    if finished.status:
        raise SystemFault(f"{name} {_failure(finished)} Nothing was written. Fix that and ask again.")
    return finished.answer


def _failure(finished: Finished) -> str:
    ending = f"was {finished.cause}" if finished.cause else f"failed with exit status {finished.status}"
    printed = finished.output.kept().strip() or finished.answer.strip()
    if last_words := mask(printed[-_KEPT_ERROR_BYTES:].decode(errors="replace"))[-400:]:
        return f"{ending}, saying {quote(last_words, 400)}."
    return f"{ending}."
