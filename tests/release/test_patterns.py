"""A `Regex` is compiled on first use, so importing its module no longer shows a mistake in it."""

import gc
import re
from importlib import import_module
from pathlib import Path

import decisionlog
from decisionlog.regex import Regex


def test_every_pattern_compiles():
    package = Path(decisionlog.__file__).parent
    for file in package.rglob("*.py"):
        if "import Regex" in file.read_text():
            import_module(".".join(file.relative_to(package.parent).with_suffix("").parts))
    patterns = [each for each in gc.get_objects() if type(each) is Regex]
    assert len(patterns) > 100
    assert all(each.compiled.pattern == each.pattern for each in patterns)


def test_a_pattern_is_compiled_only_when_used_and_keeps_its_flags():
    Regex("(")
    assert Regex("a", re.IGNORECASE).sub("-", "Ab") == "-b"
