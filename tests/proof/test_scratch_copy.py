"""A scratch copy runs its own code and writes nowhere else, with the real runners."""

import os
import shlex
import subprocess
import sys
import sysconfig
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from playground import DECLOG, tool

from decisionlog.git.repo import Repo
from decisionlog.process import run_to_end
from decisionlog.proof import scratch_copy
from decisionlog.proof.scratch_copy import ScratchCopy


@pytest.fixture(autouse=True)
def temp(tmp_path, monkeypatch):
    path = tmp_path / "temp"
    path.mkdir()
    monkeypatch.setenv("TMPDIR", str(path))
    monkeypatch.setattr("tempfile.tempdir", str(path))
    return path


@contextmanager
def copy_of(project, **versions):
    with closing(Repo(project.path)) as repo, ScratchCopy(repo, **versions) as copy:
        yield copy


def run(copy, line):
    with run_to_end(copy.command(line, 600)) as finished:
        return finished.status, finished.output.kept().decode()


def files(folder):
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def assert_runs_its_own_code(project, line, source, test):
    """Source and test both say 1111, and then both say 2222. Either, taken back alone, must fail."""
    base = project.commit()
    project.replace(source, "1111", "2222")
    project.replace(test, "1111", "2222")
    subprocess.run(line, shell=True, check=True)
    before = files(project.path.parent)
    for version in ("code_from", "tests_from"):
        with copy_of(project, **{version: base}) as copy:
            status, output = run(copy, line)
        assert status and "1111" in output and "2222" in output, output
    assert files(project.path.parent) == before
    subprocess.run(line, shell=True, check=True)


@pytest.mark.parametrize("target", ["in the tree", "variable", "settings"])
def test_cargo(project, tmp_path, monkeypatch, target):
    tool("cargo")
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)
    if target == "variable":
        monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "shared"))
    if target == "settings":
        project.write(".cargo/config.toml", f'[build]\ntarget-dir = "{tmp_path}/shared"\n')
    project.write(".gitignore", "target\nCargo.lock\n")
    project.write("Cargo.toml", '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n')
    project.write("src/lib.rs", "pub fn tax() -> u32 { 1111 }\n")
    project.write("tests/fixtures/tax.txt", "1111")
    fixture = 'std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/tax.txt")).unwrap()'
    project.write("tests/t.rs", f"#[test]\nfn tax() {{ assert_eq!(shop::tax().to_string(), {fixture}); }}\n")
    assert_runs_its_own_code(project, "cargo test --offline --test t", "src/lib.rs", "tests/fixtures/tax.txt")


def test_go(project, tmp_path, monkeypatch):
    tool("go")
    monkeypatch.setenv("GOCACHE", str(tmp_path / "shared"))
    monkeypatch.setenv("GOWORK", str(project.path / "go.work"))
    project.write("go.work", "go 1.18\nuse .\n")
    project.write("go.mod", "module shop\ngo 1.18\n")
    project.write("shop.go", "package shop\nfunc Tax() int { return 1111 }\n")
    test = "func TestTax(t *testing.T) { if Tax() != 1111 { t.Fatal(Tax(), 1111) } }"
    project.write("shop_test.go", f'package shop\nimport "testing"\n{test}\n')
    assert_runs_its_own_code(project, "go test -vet=off .", "shop.go", "shop_test.go")


@pytest.mark.parametrize("is_absolute", [False, True])
def test_node_with_a_workspace_link_that_a_dependency_follows(project, monkeypatch, is_absolute):
    tool("node")
    monkeypatch.setattr(scratch_copy, "MAX_COPIED_DEPENDENCY_BYTES", 0)
    project.write(".gitignore", "node_modules\n")
    project.write("packages/shop/index.js", "exports.tax = 1111;\n")
    project.write("node_modules/loader/index.js", "module.exports = require('shop');\n")
    project.write("node_modules/.cache/runs", "")
    (project.path / "node_modules/shop").symlink_to(f"{project.path if is_absolute else '..'}/packages/shop")
    project.write("shop.test.js", "require('node:assert').equal(require('loader').tax, 1111);\n")
    line = "echo ran >> node_modules/.cache/runs && node --test shop.test.js"
    assert_runs_its_own_code(project, line, "packages/shop/index.js", "shop.test.js")


@pytest.mark.parametrize("place", ["project/.venv", "elsewhere"])
def test_pytest_with_an_editable_install(project, tmp_path, monkeypatch, place):
    monkeypatch.setattr(scratch_copy, "MAX_COPIED_DEPENDENCY_BYTES", 0)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / place], check=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": tmp_path / place}))
    (packages / "shop.pth").write_text(f"{project.path}/lib\n{Path(pytest.__file__).parent.parent}\n")
    monkeypatch.setenv("PATH", f"{tmp_path / place}/bin:{os.environ['PATH']}")
    project.write(".gitignore", ".venv\n__pycache__\n")
    project.write("lib/shop.py", "tax = 1111\n")
    project.write("test_shop.py", "import shop\ndef test_tax():\n    assert shop.tax == 1111\n")
    assert_runs_its_own_code(project, "python -m pytest -q", "lib/shop.py", "test_shop.py")


def test_large_dependencies_are_linked_and_reinstalling_them_spares_the_originals(project):
    project.write(".gitignore", "node_modules\n")
    small = project.write("node_modules/small/index.js", "small")
    large = project.write("node_modules/large/blob", "")
    os.truncate(large, 3 * 1024**3)
    before = files(project.path)
    with copy_of(project) as copy:
        assert (copy.path / "node_modules/large/blob").samefile(large)
        assert run(copy, f"echo more >> {shlex.quote(str(small))} && rm -r node_modules/large/*")[0] == 0
    assert files(project.path) == before


def test_old_code_has_no_new_files_and_keeps_the_new_test_settings(project):
    project.write("pyproject.toml", "[project]\nname = 'old'\n")
    base = project.commit()
    project.write("pyproject.toml", "[project]\nname = 'new'\n[tool.pytest.ini_options]\naddopts = '-x'\n")
    project.write("src/b.py", "")
    project.write("test_b.py", "")
    with copy_of(project, code_from=base) as copy:
        manifest = (copy.path / "pyproject.toml").read_text()
        assert "old" in manifest and "-x" in manifest
        assert (copy.path / "test_b.py").exists() and not (copy.path / "src/b.py").exists()


def start_gate(project, line):
    project.write(".gitignore", ".env\n")
    project.write(".env", "KEY=made-up\n")
    project.write(".audit/config.toml", f"[gate]\ncommands = ['{line}']\n")
    project.commit()
    project.git("checkout", "-qb", "run")


def test_it_works_where_gits_folder_is_read_only(project):
    start_gate(project, "test -f .env")
    git = project.path / ".git"
    sandbox = [tool("bwrap"), "--dev-bind", "/", "/", "--ro-bind", git, git]
    subprocess.run([*sandbox, *DECLOG, "verify", "night", "--base-tests"], check=True)
    assert project.rows("night")[-1]["fields"]["base-tests"] == "pass"


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_a_killed_run_leaves_no_copy(project, temp, ending):
    start_gate(project, 'test -z "$DECLOG_COPY" || { sleep 1; echo up; sleep 600; }')
    with subprocess.Popen([*DECLOG, "verify", "night", "--base-tests"], stdout=subprocess.PIPE) as declog:
        declog.stdout.readline()
        assert list(temp.rglob(".env"))
        getattr(declog, ending)()
    deadline = time.monotonic() + 30
    while list(temp.iterdir()):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_copy_that_a_power_cut_left_is_removed_and_one_in_use_is_not(project, temp):
    with copy_of(project) as in_use:
        (temp / "declog-copy-left/tree").mkdir(parents=True)
        with copy_of(project):
            assert in_use.path.exists() and not (temp / "declog-copy-left").exists()
