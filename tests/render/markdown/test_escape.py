"""Whatever a cell holds, GitHub's own parser gives it back as text."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from rendering import PIECES, TOKEN, render

from decisionlog.render.markdown.escape import code, code_in_html, escape_text, link, redacted_line, with_code

texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=9).map("".join)
# What GitHub acts on after parsing, outside code: mentions, references, emoji and formulas.
LIVE = re.compile(r"(?i)@|#\d|\bgh-\d|:\w+:|\$|\b[0-9a-f]{7,40}\b")
PLACES = {
    "{}": {"p"},
    "- {}\n- b": {"ul", "li"},
    "a\n{}": {"p"},
    "| a | b |\n|---|---|\n| {} | b |": {"table", "thead", "tbody", "tr", "th", "td"},
    "[a {}](https://example.com/)": {"p", "a"},
    "a <del>{}</del><br>b": {"p", "del", "br"},
}


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize("escape", [escape_text, code, with_code])
@settings(max_examples=600)
@given(text=texts)
@example(text="@a]:b")
@example(text="_www.example.com")
@example(text="`a``b`")
def test_text_stays_text_wherever_it_is_put(escape, text):
    escaped, wanted = escape(text), squeezed(redacted_line(text))
    assert "##[" not in escaped and "\n" not in escaped and not escaped.startswith("::")
    for place, tags in PLACES.items():
        page, empty = render(place.format(escaped)), render(place.format("\ue000"))
        assert set(page.tags) <= tags | {"code"}
        assert page.links == empty.links
        assert not any(map(LIVE.search, page.outside_code))
        before, after = squeezed(empty.text).split("\ue000")
        shown, expected = squeezed(page.text), before + wanted + after
        assert shown == expected or (escape is with_code and shown.replace("`", "") == expected.replace("`", ""))


@given(texts)
def test_text_stays_text_in_a_summary(text):
    source = f"<details><summary>{code_in_html(text)}</summary>\n\nb\n\n</details>"
    page = render(source)
    assert page.tags == ["details", "summary", "code", "p"]
    assert squeezed(page.text) == squeezed(redacted_line(text)) + "b"
    assert "##[" not in source


@given(texts)
def test_no_address_leaves_its_link_or_its_cell(text):
    page = render(f"| a |\n|---|\n| {link('b', 'https://example.com/' + text)} |")
    assert page.tags == ["table", "thead", "tr", "th", "tbody", "tr", "td", "a"]
    assert squeezed(page.text) == "ab"


def test_ordinary_text_stays_readable_in_the_source():
    text = "Kept user_id (not the e-mail), since it's 12% faster: see src/db.py."
    assert escape_text(text) == text
    assert with_code("Run `declog mark 9f2c ok` (`--all` too).") == "Run `declog mark 9f2c ok` (`--all` too)."
    assert code("") == escape_text(" ") == ""


@pytest.mark.parametrize("escape", [escape_text, code, with_code, code_in_html])
@pytest.mark.parametrize("text", [TOKEN, TOKEN[:12] + "\x1b[0m" + TOKEN[12:], "x " * 10 + TOKEN])
def test_a_secret_is_masked_before_it_is_cut(escape, text):
    shown = render(escape(text, 40)).text
    assert "[secret]" in shown and TOKEN[4:10] not in shown
