import pytest

from decisionlog.readers.commands.programs import needs_no_parsing, plainly_only_looks


@pytest.mark.parametrize("line", ["grep -rn pytest src 2>&1 | head", "cd src && git diff; ls"])
def test_a_plain_look_needs_no_parsing(line):
    assert plainly_only_looks(line)


@pytest.mark.parametrize(
    "line",
    ["ls && pytest", "ls\npytest", "ls & mypy", "echo $(pytest)", "echo `mypy`", "command pytest", 'A="x;ls " pytest'],
)
def test_a_line_that_may_run_a_check_is_parsed(line):
    assert not plainly_only_looks(line)


@pytest.mark.parametrize("line", ["grep -E 'a|b' src | head", 'rg "f(x); it\'s" src', r'grep "a\|b" src'])
def test_a_quoted_pattern_starts_no_command(line):
    assert needs_no_parsing(line)


@pytest.mark.parametrize(
    "line",
    [
        "grep 'a' src; pytest -k 'b'",
        'echo "$(pytest)"',
        'echo "`pytest`"',
        r"echo \'; pytest; echo \'",
        "ls # it's\npytest # isn't it",
        "cat <<E\nls it's\nE\npytest -k 'a'",
        'echo "it\'s"; pytest; echo "isn\'t"',
        "'pytest' -q",
    ],
)
def test_quotes_hide_no_command(line):
    assert not needs_no_parsing(line)
