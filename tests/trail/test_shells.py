"""log.sh under other shells, and with other makers' tools."""

import os
import subprocess

import pytest
from playground import HEADER, LOG_SH, TOP, tool

SHELLS = {"dash": [], "busybox": ["sh"], "zsh": [], "ksh": [], "bash": ["--posix"]}
TOOLS = ("dd", "tail", "wc", "tr", "mkdir", "rmdir", "sleep", "touch", "date")
CELLS = ["t", "p", 'my "decision"', "w", "e", "r"]


def shell(name, *args, **options):
    return subprocess.run([tool(name), *SHELLS[name], *args], capture_output=True, text=True, **options)


def decisions(folder):
    return [row["decision"] for row in folder.rows()]


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """A folder that comes first on the PATH."""
    path = tmp_path / "bin"
    path.mkdir()
    monkeypatch.setenv("PATH", f"{path}{os.pathsep}{os.environ['PATH']}")
    return path


@pytest.mark.parametrize("maker", ["coreutils", "busybox"], ids=["uutils", "busybox"])
def test_long_rows_are_appended_with_other_makers_tools(project, programs, maker):
    for name in TOOLS:
        (programs / name).symlink_to(tool(maker))
    project.write(".audit/t.tsv", HEADER + "torn")
    sizes = [10, 1100, 5000, 65000, 10]
    for size in sizes:
        subprocess.run([LOG_SH, "t", "p", "d", "x" * size, "e", "r"], check=True)
    assert project.read(".audit/t.tsv").startswith(HEADER + "torn\n")
    assert [len(row["why"]) for row in project.rows()[1:]] == sizes


def test_a_dd_without_gnu_flags_still_appends(folder, programs):
    real = tool("dd")
    (programs / "dd").write_text(f'#!/bin/sh\ncase $* in *flag=*) exit 1 ;; esac\nexec {real} "$@"\n')
    (programs / "dd").chmod(0o755)
    for _ in range(2):
        subprocess.run([LOG_SH, "t", "p", "d", "x" * 5000, "e", "r"], check=True)
    assert [len(row["why"]) for row in folder.rows()] == [5000, 5000]


@pytest.mark.parametrize("name", SHELLS)
def test_any_shell_runs_it(folder, name):
    done = shell(name, LOG_SH, *CELLS)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert shell(name, LOG_SH, "t", "too few").returncode == 2
    assert decisions(folder) == ['my "decision"']


@pytest.mark.parametrize("name", ["dash", "busybox", "zsh", "ksh"])
def test_without_bash_the_row_comes_back(folder, programs, name):
    (programs / "tr").symlink_to(tool("tr"))
    done = shell(name, LOG_SH, *CELLS, "\x1b[2J", env={"PATH": str(programs)})
    assert done.returncode == 3
    assert "needs bash" in done.stderr and 'p\tmy "decision"\tw' in done.stderr and "\x1b" not in done.stderr
    assert not list(folder.path.iterdir())


@pytest.mark.parametrize("name", SHELLS)
@pytest.mark.parametrize("from_file", [True, False])
def test_sourcing_leaves_the_callers_shell_as_it_was(folder, name, from_file):
    state = 'echo "$- $# $PWD ${LC_ALL-} ${row-} ${file-} ${script-} $(command -v refuse)"; trap'
    text = f'{state}; . "{LOG_SH}"; echo "status $?"; {state}'
    caller = [folder.write("caller.sh", text)] if from_file else ["-c", text, "caller"]
    done = shell(name, *caller, *CELLS)
    before, status, after = done.stdout.splitlines()
    assert before == after
    if name in ("dash", "busybox"):
        assert status == "status 3" and 'my "decision"' in done.stderr
    else:
        assert (status, decisions(folder)) == ("status 0", ['my "decision"'])


def test_the_packaged_script_is_a_real_copy():
    """A zip archive turns a link into a file that holds a path. `make docs` copies the script again."""
    packaged = TOP / "decisionlog/actions/log.sh"
    assert not packaged.is_symlink() and not LOG_SH.is_symlink()
    assert packaged.read_bytes() == LOG_SH.read_bytes()
