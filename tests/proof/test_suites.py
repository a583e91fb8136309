"""The gate's tests as suites, with the real runners."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
from playground import TOP, tool

from decisionlog.git.repo import Repo
from decisionlog.proof.gate_tests import tests_of_gate as commands_of
from decisionlog.proof.isolation import can_confine
from decisionlog.proof.scratch_copy import ScratchCopy
from decisionlog.proof.suites import suites_of

NODE_MODULES = TOP / ".js-runners" / "node_modules"


@contextmanager
def copy_of(project, files):
    for name, text in files.items():
        project.write(name, text)
    project.commit()
    with closing(Repo(project.path)) as repo, ScratchCopy(repo) as copy:
        copy.is_confined = can_confine()
        yield copy


class Surveyed:
    """A gate's one suite, after its survey."""

    def __init__(self, copy, gate):
        self.copy = copy
        (self.suite,) = suites_of(copy, [gate])
        survey = self.suite.survey({}, 300)
        assert survey.ending == "passed", survey
        self.tests = {test.name: test for test in survey.results}

    def run_with(self, path, old, new, *names, seconds=300):
        """The ending and the failing tests' names, with one edit in place."""
        before = (self.copy.path / path).read_text()
        assert old in before
        self.copy.write(path, before.replace(old, new).encode())
        run = self.suite.run([self.tests[name] for name in names or self.tests], seconds)
        self.copy.write(path, before.encode())
        assert bool(run.detail) == (run.ending == "broken")
        return (run.ending, *(test.name for test in run.failing))


SCRIPTS = {
    "lint": "eslint .",
    "types": "tsc",
    "build": "tsc -p lib",
    "test": "npm run lint && tsc --noEmit && vitest run",
    "prebuilt": "rm -rf dist",
    "built": "npm run build && node --test 'dist/*.js'",
    "all": "run-s lint types test",
}
MAKEFILE = """\
FLAGS := -race
export MODE := fast
check: lint
\tgo test $(FLAGS) ./...
\tgo tool cover -func=c.out
lint:
\tgo vet ./...
plain:
\t./run-them
"""


@pytest.mark.parametrize(
    ("gate", "expected", "builds"),
    [
        (["pip install -e . && ruff check . && uv run pytest -k 'a b' | tail"], ["uv run pytest -k 'a b'"], []),
        (["mypy", "sh -c 'black --check .; pytest a'", "pytest b || exit 1"], ["pytest a", "pytest b"], []),
        (["coverage run -m pytest && coverage report --fail-under=90"], ["coverage run -m pytest"], []),
        (["npm ci", "npm test -- --shard=1/2"], ["vitest run --shard=1/2"], []),
        (["yarn all"], ["vitest run"], []),
        (["npm run types && npm run built"], ["node --test 'dist/*.js'"], ["rm -rf dist", "tsc -p lib"]),
        (["pnpm build", "pnpm -r test"], ["pnpm -r test"], ["tsc -p lib"]),
        (["make check"], ["go test -race ./..."], []),
        (["make plain"], ["make plain"], []),
        (["cargo fmt --check && cargo clippy && cargo test"], ["cargo test"], []),
        (["javac *.java && java Main"], ["java Main"], ["javac *.java"]),
        (["xo && ava && tsd"], ["ava"], []),
        (["rm -rf .venv && uv sync && cat a b > c && pytest"], ["pytest"], ["cat a b > c"]),
        (["./ci.sh", "pytest"], ["./ci.sh", "pytest"], []),
        (["ruff check .", "npm run lint"], [], []),
    ],
)
def test_only_the_tests_and_their_builds_are_kept(project, gate, expected, builds):
    tool("make")
    with copy_of(project, {"package.json": json.dumps({"scripts": SCRIPTS}), "Makefile": MAKEFILE}) as copy:
        commands = commands_of(copy, gate)
    assert [command.text for command in commands] == expected
    for command in commands:
        assert len(command.preparation) == len(builds), command
        assert all(build in step for build, step in zip(builds, command.preparation, strict=True))


def test_a_command_keeps_its_folder_and_variables(project):
    tool("make")
    files = {
        "web/Makefile": "export A := 1\ntest:\n\truff check .\n\tB=2 sh test.sh\n",
        "web/test.sh": 'test "$A$B$C" = 123',
    }
    with copy_of(project, files) as copy:
        Surveyed(copy, "(cd src && mypy) && export C=3 && make -C web test")


def test_pytest_runs_without_the_linter_before_it(project):
    files = {"shop.py": "price = 1\n", "test_shop.py": "import shop\ndef test_price():\n    assert shop.price == 1\n"}
    with copy_of(project, files) as copy:
        python = Surveyed(copy, f"./lint.sh && {sys.executable} -m pytest -q")
        with closing(python.suite):
            assert python.run_with("shop.py", "1", "2") == ("failed", "test_price")


def test_a_plain_suite_tells_a_failure_from_a_failed_build(project):
    files = {"value.sh": "value=1\n", "test.sh": '. ./built.sh; test "$value" = 1'}
    with copy_of(project, files) as copy:
        plain = Surveyed(copy, "sh -n value.sh && cp value.sh built.sh && sh test.sh")
        assert not plain.suite.names_tests
        assert plain.run_with("value.sh", "1", "2") == ("failed", "sh test.sh")
        assert plain.run_with("value.sh", "1", "(") == ("broken",)
        assert plain.run_with("value.sh", "1", "1; sleep 60", seconds=0.3) == ("out of time",)


@pytest.mark.parametrize(
    ("gate", "imports"),
    [
        ("node --test --test-reporter spec", "const { describe, test } = require('node:test');"),
        ("jest --coverage --bail -u", ""),
        ("vitest --globals --coverage", ""),
    ],
)
def test_javascript(project, gate, imports, monkeypatch):
    tool("node")
    if not imports:
        tool(str(NODE_MODULES / ".bin" / gate.split()[0]))  # `make js-runners` installs it
        monkeypatch.setenv("PATH", f"{NODE_MODULES / '.bin'}:{os.environ['PATH']}")
    start = f"{imports} const assert = require('assert');"
    files = {
        "package.json": json.dumps({"scripts": {"test": f"eslint . && {gate}"}}),
        "shop.js": "exports.price = () => 1;",
        "tax.js": "exports.rate = () => 5;",
        "shop.test.js": f"""{start} const shop = require('./shop.js');
            describe('shop', () => {{
              test('exact', () => assert.equal(shop.price(), 1));
              test('positive', () => assert.ok(shop.price() > 0));
              test.skip('later', () => {{}});
            }});""",
        "tax.test.js": f"{start} test('rate', () => assert.equal(require('./tax.js').rate(), 5));",
    }
    with copy_of(project, files) as copy:
        js = Surveyed(copy, "npm test")
        assert js.tests["exact"][:4] == ("shop.test.js > shop > exact", "shop.test.js", "exact", "pass")
        assert js.tests["later"].outcome == "skip"
        assert js.run_with("shop.js", "1", "2", "positive") == ("passed",)
        assert js.run_with("shop.js", "1", "(", "exact") == ("broken",)
        assert js.run_with("tax.js", "5", "require('./gone.js')", "rate") == ("broken",)
        assert js.run_with("tax.js", "5", "process.exit(1)", "rate") == ("failed", "rate")
        copy.write("shop.js", b"(")
        assert js.run_with("tax.js", "5", "6") == ("failed", "rate")


def test_go(project):
    tool("go")
    test = 'package {0}\nimport "testing"\nfunc Test{1}(t *testing.T) {{ if {1}() != 1 {{ t.Fail() }} }}\n'
    files = {
        "go.mod": "module example.com/m\ngo 1.21\n",
        "shop/shop.go": 'package shop\nimport "fmt"\nvar _ = fmt.Sprint\nfunc Price() int { return 1 }\n',
        "shop/shop_test.go": test.format("shop", "Price"),
        "tax/tax.go": "package tax\nfunc Rate() int { return 1 }\n",
        "tax/tax_test.go": test.format("tax", "Rate"),
    }
    with copy_of(project, files) as copy:
        subprocess.run(["go", "test", "-vet=off", "./..."], check=True)  # as the gate has, to fill the cache
        go = Surveyed(copy, "go vet ./... && go test -timeout 60s -cover ./...")
        assert go.tests["TestRate"][:4] == ("example.com/m/tax.TestRate", "tax/tax_test.go", "TestRate", "pass")
        assert go.suite.reaching("tax/tax.go", [2]) == ["example.com/m/tax.TestRate"]
        assert go.run_with("shop/shop.go", "return", 'fmt.Printf("%d"); return', "TestPrice") == ("passed",)
        assert go.run_with("tax/tax.go", "return 1", "go panic(1); select {}", "TestRate") == ("failed", "TestRate")
        assert go.run_with("tax/tax.go", "1", "gone", "TestRate") == ("broken",)
        copy.write("shop/shop.go", b"(")
        assert go.run_with("tax/tax.go", "1", "2") == ("failed", "TestRate")


def test_cargo(project):
    tool("cargo")
    files = {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "#![deny(warnings)]\npub mod tax;\n"
        "/// ```\n/// assert_eq!(shop::price(), 1);\n/// ```\npub fn price() -> u8 { 1 }\n",
        "src/tax.rs": "pub fn rate() -> u8 { 5 }\n#[test]\nfn five() { assert_eq!(rate(), 5) }\n",
        "tests/outer.rs": "#[test]\nfn outer() { assert!(shop::price() > 0) }\n#[test]\nfn other() {}\n",
    }
    with copy_of(project, files) as copy:
        rust = Surveyed(copy, "cargo clippy && cargo test -q --offline")
        assert rust.tests["five"][:4] == ("src/lib.rs > tax::five", "src/tax.rs", "five", "pass")
        assert rust.run_with("src/tax.rs", "{ 5", "{ let unused = 0; 5", "five") == ("passed",)
        assert rust.run_with("src/tax.rs", "{ 5", "{ gone", "five") == ("broken",)
        assert rust.run_with("src/lib.rs", "{ 1", "{ std::process::abort()", "outer", "other") == ("failed", "outer")
        copy.write("tests/outer.rs", b"(")
        assert rust.run_with("src/lib.rs", "pub mod tax;", "\npub mod tax;", "price") == ("passed",)
        assert rust.run_with("src/lib.rs", "{ 1", "{ 2", "outer", "price") == ("failed", "price")
