import pytest

from decisionlog.readers.commands.programs import plainly_only_looks


@pytest.mark.parametrize("line", ["grep -rn pytest src 2>&1 | head", "cd src && git diff; ls"])
def test_a_plain_look_needs_no_parsing(line):
    assert plainly_only_looks(line)


@pytest.mark.parametrize(
    "line",
    ["ls && pytest", "ls\npytest", "ls & mypy", "echo $(pytest)", "echo `mypy`", "command pytest", 'A="x;ls " pytest'],
)
def test_a_line_that_may_run_a_check_is_parsed(line):
    assert not plainly_only_looks(line)
