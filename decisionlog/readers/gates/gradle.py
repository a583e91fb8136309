"""Reads the switches in a Gradle build file. Groovy has no parser here, so blocks are followed by their braces."""

import re

from decisionlog.readers.gates.documents import MAX_DEPTH, UnreadableError, Value
from decisionlog.readers.gates.model import GateFile
from decisionlog.readers.gates.tools import flatten

_TOKEN = re.compile(r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"[^"\n]*"|'[^'\n]*'|[{}\n;]|[\w.]+""")


def read_gradle(path: str, text: str) -> GateFile:
    blocks: list[str] = []
    words: list[str] = []
    statements: list[Value] = []
    for token in _TOKEN.findall(text + "\n"):
        if token.startswith("/"):
            continue
        if token not in ("{", "}", "\n", ";"):
            words.append(token.strip("\"'"))
            continue
        if token == "{":
            blocks.append(".".join(words)[:100])
        elif words:
            statements.append({".".join([*blocks, words[0]]): [*words[1:]]})
        if token == "}":
            del blocks[-1:]
        if len(blocks) > MAX_DEPTH:
            raise UnreadableError("it is nested too deeply")
        words = []
    return GateFile(tools={"gradle": flatten(path, statements)})
