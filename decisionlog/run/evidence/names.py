"""Whether a file holds the test or heading that a pointer names. Where that is unclear, it is taken to."""

import re

from decisionlog.run.evidence.pointers import Pointer

_PROSE = (".md", ".mdx", ".markdown", ".rst", ".adoc")
# In these languages a test is named by an identifier. In the others it has a title, which a pointer may shorten.
_NAMED_TESTS = (".py", ".go", ".rs", ".java", ".cs")
_TITLED_TESTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".rb", ".kt", ".swift", ".php", ".sh")
# A place in a document that needs no heading, such as "#top" or "#step-3".
_POSITION = r"(?i)top|readme|(?:l|lines?|step|section|item|row|phase|part|page|point|para\w*)?[-_]?[\d.l-]+"
# Tests whose names are made as they run.
_GENERATED = r"setattr\(|globals\(\)|paste!|\.each\b|\b(?:it|test|describe)\(\s*(?:`[^`\n]{0,200}\$\{|\w+\s*[,.+])|#\{"
_IMPORTED_TESTS = r"(?m)^from \S+ import \*|^class \w+\((?!(?:\w+\.)*\w{0,20}TestCase\)|object\)|\))"


def can_check(pointer: Pointer, path: str) -> bool:
    """Whether the pointer names something, with `::` or `#`, in a kind of file whose names are understood."""
    if not pointer.text.endswith((f"::{pointer.anchor}", f"#{pointer.anchor}", f"#{pointer.anchor}()")):
        return False
    if re.search(r"(?i)\b(?:delet|remov|drop|renam|mov|replac|was\b|no\b)", pointer.lead):
        return False  # the row says that it is gone
    return path.lower().endswith((*_PROSE, *_NAMED_TESTS, *_TITLED_TESTS))


def holds_name(text: str, path: str, anchor: str) -> bool:
    """False only if the file plainly lacks the name."""
    if re.fullmatch(_POSITION, anchor):
        return True
    if path.lower().endswith(_PROSE):
        return _has_heading(text, anchor)
    # Parameters, subtests and wildcards come after the name.
    written = re.split(r"[\[(/{*…>]|\.\.", anchor)[0]
    names = re.findall(r"\w+", written)
    if not names or re.search(_GENERATED, text):
        return True
    shortened = anchor[len(written) :].startswith(("{", "*", "…", ".."))
    if shortened or not path.lower().endswith(_NAMED_TESTS):
        letters = _letters(text)
        return all(_letters(name.removeprefix("test_")) in letters for name in names)
    if len(names) > 1 and re.search(_IMPORTED_TESTS, text) and names[0] in text:
        return True  # the class is there, and may inherit the test from another file
    return _has_identifier(text, names)


def _has_identifier(text: str, names: list[str]) -> bool:
    """Whether the last name is in the text. Those before it may be modules, which the file need not mention."""
    identifiers = {word.casefold() for word in re.findall(r"\w+", text)}
    numbered_case = re.fullmatch(r"case_\d+\w*", names[-1]) and len(names) > 1
    name = names[-2 if numbered_case else -1].casefold()
    without_number = re.split(r"_\d", name)[0]  # as `parameterized` and `ddt` add
    return not identifiers.isdisjoint((name, without_number, f"test_{name}", f"test{name}"))


def _has_heading(text: str, anchor: str) -> bool:
    """Whether a heading or an explicit id holds the anchor's letters, or a line starts with them."""
    # GitHub numbers the headings that repeat.
    wanted = _letters(re.sub(r"^user-content-|-\d+$", "", anchor))
    lines = text.splitlines()
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        letters = _letters(re.sub(r"\]\([^()]*\)|<[^<>]*>", "", line))
        if re.search(r"\b(?:id|name)=|\{#|\[\[|\[#|^\.\. ", line):
            letters += _letters(line)
        elif not (re.match(r"[ >]*(?:#|=|<h\d|<summary)", line) or re.match(r"[-=~^*]{3}", below)):
            letters = letters.lstrip("0123456789")[: len(wanted)]
        if wanted in letters:
            return True
    return False


def _letters(text: str) -> str:
    """Only the letters and digits, so that a slug matches its title."""
    return re.sub(r"[\W_]+", "", text).casefold()
