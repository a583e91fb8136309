"""`declog verify`, with real repositories and real pytest."""

import json
import shlex
import sys

import pytest

from decisionlog.actions.suggest_gate import suggest_gate

PYTEST = f"{shlex.quote(sys.executable)} -m pytest -q -p no:cacheprovider"
SHOP = "def total(n):\n    return n * 2\n\n\ndef tax(n):\n    return n // 10\n"
TESTS = "import shop\ndef test_total():\n    assert shop.total(2) == 4\ndef test_tax():\n    assert shop.tax(50) == 5\n"


def set_gate(project, *commands):
    project.write(".audit/config.toml", f"[gate]\ncommands = {json.dumps(commands)}\n")


def start(project, *commands):
    """Commit a gate on main, and leave it for a branch."""
    set_gate(project, *commands)
    project.commit("gate", at="2026-01-02T00:00:00Z")
    project.git("checkout", "-qb", "run")
    return project


def save(project, did="work"):
    project.git("add", "-A")
    project.git("commit", "-qm", "work")
    project.run("log", "night", "build", f"{did} {project.git('rev-parse', 'HEAD')}", "asked", "shop.py", "done")


def verdict(project):
    found = project.json("check", "--base", "main")
    return found["verdict"]["state"], sorted({each["rule"] for each in found["findings"] if each["level"] != "note"})


@pytest.fixture
def shop(project, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    project.write("shop.py", SHOP)
    project.write("test_shop.py", TESTS)
    project.write("pyproject.toml", "[project]\nname = 'shop'\n")
    project.run("init")
    return project


def test_a_passing_gate_confirms_the_branch(shop):
    start(shop, PYTEST, "test -f shop.py && true")
    shop.replace("shop.py", "n * 2", "n + n")
    save(shop, "refactored")
    assert verdict(shop) == ("unconfirmed", [])
    shop.run("verify", "night")
    assert shop.rows("night")[1]["result"].endswith("; 2 passed")
    assert verdict(shop) == ("confirmed", [])


def test_every_command_runs_from_the_root_and_a_hidden_failure_fails(shop, monkeypatch):
    start(shop, f"{PYTEST} || true", "test -f shop.py")
    shop.replace("shop.py", "n // 10", "n // 7")
    save(shop)
    monkeypatch.chdir("src")
    shop.run("verify", "night", status=1)
    assert [row["outcome"] for row in shop.rows("night")[1:]] == ["fail", "pass"]
    assert verdict(shop)[0] == "stop"


@pytest.mark.parametrize("options", [(), ("--base", "main")])
@pytest.mark.parametrize("committed", [True, False])
def test_the_branchs_own_gate_is_never_run(project, options, committed):
    start(project, "false")
    set_gate(project, "touch made")
    if committed:
        project.commit()
    project.run("verify", "night", *options, status=1)
    assert not (project.path / "made").exists()


def test_with_no_gate_it_says_how_to_set_one(shop):
    shop.commit()
    shop.git("checkout", "-qb", "run")
    assert '[gate]\ncommands = ["pytest"]' in shop.run("verify", "night", status=2).stderr
    set_gate(shop, "touch made")
    assert "only on disk" in shop.run("verify", "night", status=2).stderr
    shop.commit()
    assert "Merge it into main first" in shop.run("verify", "night", status=2).stderr
    assert not (shop.path / "made").exists() and not (shop.path / ".audit/night.tsv").exists()


def test_bad_input_runs_nothing(project, monkeypatch):
    start(project, "touch made")
    assert "names no commit" in project.run("verify", "night", "--base", "nowhere", status=2).stderr
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request_target")
    assert "pull_request_target" in project.run("verify", "night", status=2).stderr
    assert not (project.path / "made").exists()


def test_outside_a_repository_there_is_no_gate(folder):
    set_gate(folder, "true")
    assert "read from a commit" in folder.run("verify", "night", status=2).stderr


HIDING = {
    "test_shop.py": TESTS.replace("== 5", "== 7"),
    "conftest.py": "def pytest_collection_modifyitems(items):\n    del items[1:]\n",
    "pyproject.toml": "[project]\nname = 'shop'\n[tool.pytest.ini_options]\naddopts = '-k total'\n",
}


@pytest.mark.parametrize("name", HIDING)
def test_the_bases_tests_find_what_the_branch_hid(shop, name):
    start(shop, PYTEST)
    shop.replace("shop.py", "n // 10", "n // 7")
    shop.write(name, HIDING[name])
    save(shop)
    assert "test_shop.py::test_tax" in shop.run("verify", "night", "--base-tests").stderr
    state, rules = verdict(shop)
    assert state == "look" and "base-tests-fail" in rules and "failed" not in rules
    assert "ended on a watched pass" in shop.out("show", "night")


def test_only_a_later_run_of_the_same_tests_clears_the_finding(shop):
    start(shop, PYTEST)
    shop.replace("shop.py", "n // 10", "n // 7")
    shop.write("test_shop.py", HIDING["test_shop.py"])
    save(shop)
    shop.run("verify", "night", "--base-tests")
    shop.run("resolve", "night:last", "tests green", "--evidence", "pytest")
    shop.run("verify", "night", "--base-tests", "--base", "HEAD")
    assert "base-tests-fail" in verdict(shop)[1]
    shop.write("shop.py", SHOP + "# checked\n")
    shop.write("test_shop.py", TESTS)
    save(shop)
    shop.run("verify", "night", "--base-tests")
    assert verdict(shop) == ("confirmed", [])


def test_the_users_tree_index_and_history_stay_as_they_were(shop, monkeypatch, tmp_path):
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temp"))
    shop.write(".gitignore", "vendor/\n")
    shop.write("vendor/needed", "")
    start(shop, f"test -f vendor/needed && {PYTEST}")
    shop.write("test_shop.py", TESTS + "\n\ndef test_more():\n    assert shop.tax(0) == 0\n")
    shop.git("add", "test_shop.py")
    shop.write("test_new.py", "def test_new():\n    assert 1\n")

    def files():
        paths = (path for path in shop.path.rglob("*") if path.is_file() and ".audit" not in path.parts)
        return {path: path.read_bytes() for path in paths}

    before = files()
    shop.run("verify", "night", "--base-tests")
    gate, base = shop.rows("night")
    assert "4 passed" in gate["result"]
    assert base["fields"]["base-tests"] == "pass" and "2 passed" in base["fields"]["detail"]
    assert files() == before and list((tmp_path / "temp").iterdir()) == []


def test_a_test_that_fails_in_any_copy_blames_nobody(shop):
    shop.write("test_place.py", f"import os\n\n\ndef test_place():\n    assert os.getcwd() == {str(shop.path)!r}\n")
    start(shop, PYTEST)
    shop.run("verify", "night", "--base-tests")
    assert shop.rows("night")[-1]["fields"]["base-tests"] == "not-checked"
    assert "base-tests-fail" not in verdict(shop)[1]


def test_an_editable_install_leads_to_the_copy(shop, monkeypatch):
    shop.write("test_place.py", "import os, a\n\n\ndef test_place():\n    assert a.__file__.startswith(os.getcwd())\n")
    monkeypatch.setenv("PYTHONPATH", str(shop.path / "src"))
    start(shop, PYTEST)
    shop.run("verify", "night", "--base-tests")
    assert shop.rows("night")[-1]["fields"]["base-tests"] == "pass"


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({}, []),
        ({"Makefile": "test: build\n\tpytest\n", "go.mod": ""}, ["make test"]),
        (
            {"package.json": '{"scripts": {"test": "jest"}}', "yarn.lock": "", "go.mod": ""},
            ["yarn test", "go test ./..."],
        ),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, []),
        ({"package.json": "[1"}, []),
        ({"pyproject.toml": "[tool.pytest]", "uv.lock": ""}, ["uv run pytest"]),
        ({"test_a.py": "class T(unittest.TestCase): ..."}, ["python3 -m unittest"]),
    ],
)
def test_suggested_gates(folder, files, commands):
    for name, text in files.items():
        folder.write(name, text)
    assert suggest_gate(folder.path) == commands


def test_init_suggests_a_gate_until_one_is_set(project):
    project.write("Cargo.toml", "")
    assert 'commands = ["cargo test"]' in project.run("init").stderr
    assert '# commands = ["cargo test"]' in project.read(".audit/config.toml")
    set_gate(project, "cargo test")
    assert "No gate" not in project.run("init").stderr
