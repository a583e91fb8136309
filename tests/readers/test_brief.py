import pytest

from decisionlog.errors import InputError
from decisionlog.readers.brief import Ask, Brief, read_brief, read_brief_bytes

CHECK = 'python -c "import shop; assert shop.refund(2) * 2 < 0" *_test'
WANTED = Brief("Refunds", [Ask("A refund is negative.", CHECK), Ask("The manual explains it")], ["shop.py", "tests/"])
PLAIN = f"# Refunds\n\n- A refund is negative. Check: `{CHECK}`\n- The manual explains it\n\nOnly: shop.py, tests/\n"
ISSUE = f"""---
name: Feature
---
<!-- Thanks!
- do not delete this
-->
### Is there an existing issue for this?
- [x] Yes

### Description
Refunds <!-- be brief -->

**Steps to reproduce**
1. Open the shop

### Acceptance criteria
- [x] I have read the guide
- [ ] A refund is negative.
  - keep the old name
  - check: `{CHECK}`
- [ ] The manual explains it

### Out of scope
- Taxes

### Additional context
_No response_

Only:
- `shop.py`
- tests/
"""


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        ISSUE,
        "\ufeff" + ISSUE.replace("\n", "\r\n"),
        *(PLAIN.replace("- ", bullet) for bullet in ("1. ", "2) ", "* [ ] ", "+ [X] ", "• ", "[ ] ")),
        *(PLAIN.replace(" Check:", label) for label in (" CHECK:", " check:", "\n  **Check:**", "\nCheck:")),
        *(PLAIN.replace(" Check: ", label) for label in ("\n\nCheck: ", "\n  Check:\n  ", "\n\n  Check:\n\n  ")),
        PLAIN.replace("`", ""),
        PLAIN.replace("- The manual", "\x1b[32m- The manual\x1b[0m"),
        PLAIN.replace(f"Check: `{CHECK}`", f"(check: `{CHECK}`)"),
        PLAIN.replace(f"`{CHECK}`", f"\n  ```sh\n  $ {CHECK}\n  ```"),
        PLAIN.replace("\n\nOnly: shop.py,", "\nONLY: `shop.py` and"),
        PLAIN.replace("# Refunds\n", "Refunds:"),
        PLAIN.replace("manual explains", "manual\n  explains"),
        "".join(f"    {line}\n" for line in PLAIN.splitlines()),
    ],
)
def test_a_brief_is_read_however_it_is_typed(text):
    assert read_brief(text) == WANTED


def test_one_sentence_is_the_goal_and_the_ask():
    assert read_brief("Fix it") == Brief("Fix it", [Ask("Fix it")], [])
    assert read_brief("Fix it. Check: make. Only: a.py.").only == ["a.py"]
    assert read_brief("Fix it.\ncheck: make test").asks == [Ask("Fix it.", "make test")]


@pytest.mark.parametrize(
    "ask", ["Add a health check: it returns 200", "Add a health check: `GET /up`", "Print `Check: ls`", "Read-only: no"]
)
def test_a_label_inside_a_sentence_is_text(ask):
    assert read_brief(f"- {ask}") == Brief(ask, [Ask(ask)], [])


def test_every_command_of_a_check_must_pass_and_prose_is_none():
    asks = read_brief("- a. Check: `x` and `y`\n- b. Check:\n```\nx\ny\n```\n- c. Check: that it loads").asks
    assert [ask.check for ask in asks] == ["(x) && (y)", "set -e\nx\ny", ""]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "asks for nothing"),
        (b"<!-- a -->\n### Description\n", "asks for nothing"),
        ("Fix it".encode("utf-16"), "UTF-8"),
        (b"a\0", "UTF-8"),
        (b"a" * 70_000, "64 KiB"),
        (b"- a\n" * 101, "101 asks"),
        (b"Check: make\n\n- a", "before its first ask"),
    ],
    ids=range(7),
)
def test_bad_input_is_named(data, cause):
    with pytest.raises(InputError, match=cause):
        read_brief_bytes(data)


@pytest.mark.parametrize("title", ["Notes", "Logs", "Links"])
def test_a_title_is_not_a_section_of_background(title):
    brief = read_brief(f"# {title}\n\n- Keep them\n\n## Notes\n\n- They are in var/\n")
    assert brief == Brief(title, [Ask("Keep them")], [])


def test_one_of_several_top_headings_is_a_section():
    assert read_brief("# Background\n- It is slow\n# Tasks\n- Add a cache\n").asks == [Ask("Add a cache")]


@pytest.mark.parametrize("lead", ["Don't:", "Do NOT:", "## Never"])
def test_what_is_forbidden_is_not_asked_for(lead):
    assert read_brief(f"- Add a cache\n\n{lead}\n- drop the table\n").asks == [Ask("Add a cache")]
