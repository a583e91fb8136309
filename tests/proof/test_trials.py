"""`verify` tries each change, and `confirmed` means that the tests would notice."""

import json
import sys

import pytest
from playground import tool

SHOP = "def total(n):\n    return n * 2\n\n\ndef tax(n):\n    return n // 10\n"
TESTS = (
    "import unittest\nfrom unittest import mock\n\nimport shop\n\n\nclass T(unittest.TestCase):\n"
    "    def test_total(self):\n        self.assertEqual(shop.total(2), 4)\n\n"
    "    def test_tax(self):\n        self.assertEqual(shop.tax(50), 5)\n"
)
REFUND = "\n\ndef refund(n):\n    return -total(n)\n"


class Night:
    def __init__(self, project):
        self.project = project

    def begin(self, files, gate, settings=""):
        for name, text in files.items():
            self.project.write(name, text)
        self.project.out("init")
        self.project.write(".audit/config.toml", f"[gate]\ncommands = {json.dumps([gate])}\n{settings}")
        self.project.commit("start", at="2026-01-02T00:00:00Z")
        self.project.git("switch", "-qc", "run")
        return self

    def begin_shop(self, settings="", **more):
        files = {"shop.py": SHOP, "test_shop.py": TESTS, ".gitignore": "__pycache__\n.env\n", **more}
        return self.begin(files, f"{sys.executable} -m unittest", settings)

    def add(self, name, text):
        self.project.write(name, (self.project.read(name) if (self.project.path / name).exists() else "") + text)

    def add_test(self, name, *body):
        self.add("test_shop.py", f"\n    def test_{name}(self):\n" + "".join(f"        {line}\n" for line in body))

    def log(self, decision):
        self.project.git("add", "-A")
        self.project.git("commit", "-qm", "work")
        commit = self.project.git("rev-parse", "--short", "HEAD")
        self.project.out("log", "night", "build", decision, "asked", f"commit {commit}", "done")

    def finish(self, decision="added it"):
        self.log(decision)
        self.project.run("verify", "night")
        return self.check()

    def check(self, *args):
        self.result = self.project.json("check", *args)
        return self.result["verdict"]["state"]

    @property
    def states(self):
        return {change["name"]: change["state"] for change in self.result["proof"]["changes"]}

    @property
    def reasons(self):
        return " ".join(self.result["verdict"]["reasons"])

    def found(self, rule):
        return [finding for finding in self.result["findings"] if finding["rule"] == rule]


@pytest.fixture
def night(project):
    return Night(project)


def floor_tax(night):
    night.project.replace("shop.py", "n // 10", "max(n, 0) // 10")
    night.add_test("floor", "self.assertEqual(shop.tax(-50), 0)")


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_change_is_tried_alone(night, jobs):
    night.begin_shop(f"[proof]\njobs = {jobs}\n")
    floor_tax(night)
    night.project.replace("shop.py", "n * 2", "n + n")
    night.add("shop.py", REFUND)
    night.project.write("prices.json", "{}\n")
    assert night.finish() == "unconfirmed"
    assert night.states == {"total": "covered", "tax": "proven", "refund": "unproven"}
    [proven] = [change for change in night.result["proof"]["changes"] if change["state"] == "proven"]
    assert "test_floor" in proven["tests"][0]
    assert "1 of 3 changes proven, 1 covered. No test notices `refund` (shop.py:9-10). Read " in night.reasons
    to_read = [(each["path"], each["lines"]) for each in night.result["proof"]["to_read"]]
    assert to_read[0] == ("shop.py", [9, 10])
    assert to_read[-2:] == [("shop.py", [2, 2]), ("prices.json", [1, 1])]


def test_a_pass_alone_confirms_no_change_and_a_proof_is_bound_to_its_content(night):
    night.begin_shop()
    floor_tax(night)
    night.log("floored the tax")
    gate = ["exec", "night", "verify", "ran it", "why", "--", sys.executable, "-m", "unittest"]
    night.project.run(*gate)
    assert (night.check(), night.states) == ("unconfirmed", {"tax": "not-tried"})
    before = night.project.git("status", "--porcelain", "--ignored")
    night.project.run("verify", "night")
    assert (night.check(), night.check("--base", "main")) == ("confirmed", "confirmed")
    assert night.project.git("status", "--porcelain", "--ignored") == before
    night.project.replace("test_shop.py", "shop.tax(-50), 0", "shop.tax(0), 0")
    night.log("simplified the test")
    night.project.run(*gate)
    assert (night.check(), night.states) == ("unconfirmed", {"tax": "not-tried"})


@pytest.mark.parametrize(("decision", "state"), [("extracted a helper", "confirmed"), ("fixed it", "unconfirmed")])
def test_a_proven_helper_shows_no_fix_if_the_old_code_passes_too(night, decision, state):
    night.begin_shop().project.replace("shop.py", "n // 10", "tenth(n)\n\n\ndef tenth(n):\n    return n // 10")
    assert (night.finish(decision), night.states) == (state, {"tax": "covered", "tenth": "proven"})


@pytest.mark.parametrize(
    ("decision", "state"),
    [("rewrote the tax", "confirmed"), ("fixed the tax", "unconfirmed"), ("capped the tax", "unconfirmed")],
)
def test_only_a_refactoring_may_end_covered(night, decision, state):
    night.begin_shop().project.replace("shop.py", "n // 10", "divmod(n, 10)[0]")
    assert (night.finish(decision), night.states) == (state, {"tax": "covered"})


@pytest.mark.parametrize(("cap", "state"), [(9, "unconfirmed"), (5, "confirmed")])
def test_a_new_override_shows_no_fix_if_the_inherited_method_passes_too(night, cap, state):
    carts = "\n\nclass Cart:\n    def cap(self):\n        return 9\n\n\nclass Small(Cart):\n    size = 1\n"
    night.begin_shop(**{"shop.py": SHOP + carts})
    night.add("shop.py", f"\n    def cap(self):\n        return self.size * {cap}\n")
    night.add_test("cap", f"self.assertEqual(shop.Small().cap(), {cap})")
    assert (night.finish("fixed the cap"), night.states) == (state, {"Small.cap": "proven"})


@pytest.mark.parametrize(("decision", "state"), [("fixed large sums", "unconfirmed"), ("less code", "confirmed")])
def test_a_fix_that_only_removes_lines_needs_a_test(night, decision, state):
    limit = "    if n > 99:\n        return 0\n"
    night.begin_shop(**{"shop.py": SHOP.replace("    return n // 10", f"{limit}    return n // 10")})
    night.project.replace("shop.py", limit, "")
    assert (night.finish(decision), night.states) == (state, {"tax": "unproven"})


@pytest.mark.parametrize("top", ["benchmark", "benchmarks"])
def test_code_beside_the_program_needs_no_proof(night, top):
    floor_tax(night.begin_shop())
    night.project.write(f"{top}/speed.py", "def measure():\n    return 1\n")
    assert (night.finish(), night.states) == ("confirmed", {"tax": "proven"})


def test_comments_and_unnoticed_deletions_withhold_nothing(night):
    night.begin_shop(**{"old.py": "def unused():\n    return 1\n"})
    night.project.replace("shop.py", "def tax(n):", '# In percent.\ndef tax(n: int) -> int:\n    """The tax."""')
    (night.project.path / "old.py").unlink()
    assert night.finish("tidied up") == "confirmed"
    assert [each["path"] for each in night.result["proof"]["to_read"]] == ["old.py"]


def test_an_import_and_a_constant_share_the_state_of_their_user(night):
    night.begin_shop().project.write("shop.py", "import math\n\nRATE = 10\n\n\n" + SHOP)
    night.project.replace("shop.py", "n // 10", "math.ceil(n / RATE)")
    night.add_test("rounds_up", "self.assertEqual(shop.tax(51), 6)")
    assert night.finish() == "confirmed"
    assert set(night.states.values()) == {"proven"}


def test_a_persons_ok_stands_in_until_the_change_is_edited(night):
    night.begin_shop().add("shop.py", REFUND)
    night.finish()
    [finding] = night.found("unproven")
    night.project.run("mark", finding["fingerprint"], "ok")
    assert (night.check(), night.check("--base", "main")) == ("confirmed", "unconfirmed")
    night.project.replace("shop.py", "-total(n)", "-abs(total(n))")
    assert night.finish() == "unconfirmed"


def test_with_no_minutes_nothing_is_tried(night):
    night.begin_shop("[proof]\nminutes = 0\n").add("shop.py", REFUND)
    assert (night.finish(), night.states) == ("confirmed", {})
    assert "No change was tried" in night.reasons


def test_time_that_runs_out_is_named(night):
    night.begin_shop("[proof]\nminutes = 0.0001\n")
    floor_tax(night)
    assert (night.finish(), night.states) == ("unconfirmed", {"tax": "not-tried"})
    assert "time ran out" in night.reasons


@pytest.mark.parametrize("fails_when", ["runs == 3", "runs >= 3"])
def test_a_flaky_test_proves_nothing(night, tmp_path, fails_when):
    night.begin_shop().add("shop.py", REFUND)
    counter = f"pathlib.Path({str(tmp_path / 'runs')!r})"
    count = [f"import pathlib; file = {counter}", "file.open('a').write('x')", "runs = len(file.read_text())"]
    night.add_test("refund", "shop.refund(2)", *count, f"self.assertFalse({fails_when})")
    assert night.finish() == "unconfirmed"
    assert night.states["refund"] != "proven"


def test_a_test_that_needs_an_earlier_one_leaves_a_change_untried_and_not_unproven(night):
    tests = TESTS.replace("shop.total(2), 4)", "shop.total(2), 4)\n        shop.price = 50")
    tests = tests.replace("test_total", "test_a").replace("shop.tax(50)", "shop.tax(shop.price)")
    night.begin_shop(**{"test_shop.py": tests})
    night.project.replace("shop.py", "    return n // 10", "    str(n)\n    return divmod(n, 10)[0]")
    night.finish("rewrote the tax")
    assert night.states == {"tax": "not-tried"}


def test_trials_get_no_credentials(night, monkeypatch):
    night.begin_shop().project.write(".env", "PASSWORD=hunter2\n")
    monkeypatch.setenv("DEPLOY_TOKEN", "hunter2")
    night.project.replace("shop.py", "n // 10", "max(n, 0) // 10")
    has_none = "not (os.path.exists('.env') or 'DEPLOY_TOKEN' in os.environ)"
    night.add_test("floor", "import os", f"if {has_none}: self.assertEqual(shop.tax(-50), 0)")
    assert (night.finish(), night.states) == ("confirmed", {"tax": "proven"})


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (["shop.refund(2)"], "asserts nothing"),
        (["shop.refund(2)", "self.assertTrue(True)"], "always true"),
        (["with mock.patch('shop.refund', return_value=-4):", "    self.assertEqual(shop.refund(2), -4)"], "replaces"),
    ],
)
def test_a_test_that_cannot_fail_is_empty(night, body, said):
    night.begin_shop().add("shop.py", REFUND)
    night.add_test("refund", *body)
    assert night.finish() == "look"
    [finding] = night.found("empty-test")
    assert said in finding["message"]


def test_a_test_that_nothing_is_raised_is_real_if_the_old_code_raises(night):
    night.begin_shop().project.replace("shop.py", "n // 10", "(n or 0) // 10")
    night.add_test("none", "shop.tax(None)")
    assert (night.finish("fixed the crash"), night.states) == ("confirmed", {"tax": "proven"})


def test_a_module_that_only_tests_use_withholds_the_verdict(night):
    night.begin_shop().project.write("cap.py", "def capped(n):\n    return min(n, 99)\n")
    night.add_test("cap", "import cap", "self.assertEqual(cap.capped(500), 99)")
    assert (night.finish(), night.states) == ("unconfirmed", {"capped": "proven"})
    assert "Only tests use the new `cap.py`" in night.reasons


def test_new_tests_that_never_run_withhold_the_verdict(night):
    night.begin_shop()
    floor_tax(night)
    night.project.write("tests_more/check_test.py", "def test_more():\n    assert False\n")
    assert night.finish() == "unconfirmed"
    assert "never runs every test in the new `tests_more/check_test.py`" in night.reasons


LANGUAGES = {
    "node": (
        "node --test",
        {"shop.js": "exports.tax = function (n) {\n  return n / 10;\n};\n"},
        ("shop.js", "n / 10", "Math.max(n, 0) / 10", "exports.refund = function (n) {\n  return -n;\n};\n"),
        "shop.test.js",
        'require("node:test")("tax", () => require("node:assert").equal(require("./shop").tax(-50), 0));\n',
    ),
    "go": (
        "go test ./...",
        {
            "go.mod": "module shop\n\ngo 1.21\n",
            "shop.go": "package shop\n\nfunc tax(n int) int {\n\treturn n / 10\n}\n",
        },
        ("shop.go", "n / 10", "max(n, 0) / 10", "\nfunc refund(n int) int {\n\treturn -n\n}\n"),
        "shop_test.go",
        'package shop\nimport "testing"\nfunc TestTax(t *testing.T) {\n\tif tax(-50) != 0 {\n\t\tt.Fail()\n\t}\n}\n',
    ),
    "cargo": (
        "cargo test --offline",
        {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
            ".gitignore": "target\nCargo.lock\n",
            "src/lib.rs": "pub fn tax(n: i32) -> i32 {\n    n / 10\n}\n",
        },
        ("src/lib.rs", "n / 10", "n.max(0) / 10", "\npub fn refund(n: i32) -> i32 {\n    -n\n}\n"),
        "src/lib.rs",
        "\n#[test]\nfn floors() {\n    assert_eq!(tax(-50), 0);\n}\n",
    ),
}


@pytest.mark.parametrize("program", LANGUAGES)
def test_other_languages_are_proven_with_their_own_runners(night, program):
    tool(program)
    gate, files, (source, old, new, untested), test_file, test = LANGUAGES[program]
    night.begin(files, gate).project.replace(source, old, new)
    night.add(source, untested)
    night.add(test_file, test)
    assert night.finish() == "unconfirmed"
    assert {name.rpartition(".")[2]: state for name, state in night.states.items()} == {
        "tax": "proven",
        "refund": "unproven",
    }


def test_a_fault_in_go_leaves_no_variable_unused(night):
    tool("go")
    source = "package shop\n\nfunc Tax(n int) int {\n\tpart := n / 10\n\treturn part\n}\n"
    tests = 'package shop\n\nimport "testing"\n\nfunc TestTax(t *testing.T) { if Tax(50) != 5 { t.Fail() } }\n'
    night.begin({"go.mod": "module shop\n\ngo 1.21\n", "shop.go": source, "shop_test.go": tests}, "go test ./...")
    night.project.replace("shop.go", "return part", "println(n)\n\treturn int(part)")
    assert (night.finish("rewrote the tax"), night.states) == ("confirmed", {"Tax": "covered"})


def test_any_other_language_has_whole_files_taken_back(night):
    night.begin({"tax.sh": "echo 5\n", "fee.sh": "echo 1\n", "test.sh": '[ "$(sh tax.sh)" -gt 0 ]\n'}, "sh test.sh")
    night.project.write("tax.sh", "echo 7\n")
    night.project.write("fee.sh", "echo 2\n")
    night.project.write("test.sh", '[ "$(sh tax.sh)" = 7 ]\n')
    assert night.finish() != "confirmed"
    assert (night.states["tax.sh"], night.states["fee.sh"]) == ("proven", "unproven")


def test_an_example_is_listed_to_read_and_a_replacement_character_is_text(night):
    night.begin_shop(**{"shop.py": SHOP + "\n# Shown as \ufffd.\n"})
    floor_tax(night)
    night.project.write("examples/demo.py", "print(1)\n")
    assert (night.finish(), night.states) == ("confirmed", {"tax": "proven"})
    assert "examples/demo.py" in [each["path"] for each in night.result["proof"]["to_read"]]


def test_an_export_and_a_type_share_the_state_of_the_code_that_they_serve(night):
    night.begin_shop(**{"api.py": 'from shop import tax\n\n__all__ = ["tax"]\n'})
    night.add("shop.py", "\n\nMoney = int\n" + REFUND.replace("(n):", "(n) -> Money:"))
    night.project.write("api.py", 'from shop import refund, tax\n\n__all__ = ["refund", "tax"]\n')
    night.add_test("refund", "self.assertEqual(shop.refund(2), -4)")
    assert night.finish() == "confirmed"
    assert night.states == dict.fromkeys(["__all__", "Money", "refund"], "proven")


def test_a_cache_that_git_does_not_ignore_is_not_to_be_read(night):
    floor_tax(night.begin_shop(**{".gitignore": ""}))
    night.log("fixed the tax")
    night.project.write("__pycache__/shop.pyc", "cached")
    night.project.write("rates.csv", "10\n")
    said = night.project.run("check", status=None).stdout
    assert "rates.csv" in said
    assert "__pycache__" not in said


def test_trials_that_run_unconfined_say_so(night, tmp_path):
    floor_tax(night.begin_shop())
    night.add_test("writes_elsewhere", f"open({str(tmp_path / 'outside')!r}, 'w').close()")
    night.log("fixed the tax")
    assert "Trials run unconfined" in night.project.run("verify", "night").stderr
    assert night.check() == "confirmed"


@pytest.mark.parametrize(("body", "state"), [("-total(n)", "confirmed"), ("total(n)", "unconfirmed")])
def test_a_renamed_file_needs_tests_only_for_what_was_edited(night, body, state):
    night.begin_shop(**{"shop.py": SHOP + REFUND})
    night.project.git("mv", "shop.py", "store.py")
    night.project.write("store.py", SHOP + REFUND.replace("-total(n)", body))
    night.project.write("test_shop.py", TESTS.replace("import shop", "import store as shop"))
    assert night.finish("renamed the module") == state
    assert ("1 only moves code" in night.reasons) == (state == "confirmed")


@pytest.mark.parametrize(
    ("check", "state"),
    [("self.assertIn('-total(n)', text)", "unproven"), ("exec(text + 'assert refund(2) == -4', {})", "proven")],
)
def test_a_test_that_only_searches_the_source_proves_nothing(night, check, state):
    night.begin_shop().add("shop.py", REFUND)
    night.add_test("refund", "text = open('shop.py').read() + '\\n'", check)
    night.finish()
    assert night.states == {"refund": state}


@pytest.mark.parametrize(
    "block",
    ["try:\n    import operator as op\nexcept ImportError:\n    op = None\n", "if SHOP:\n    import operator as op\n"],
)
def test_a_guarded_import_and_a_build_script_need_no_test_of_their_own(night, block):
    night.begin_shop(**{"shop.py": "SHOP = True\n" + SHOP})
    night.add("shop.py", f"\n\n{block}" + REFUND.replace("-total(n)", "op.neg(total(n))"))
    night.add_test("refund", "self.assertEqual(shop.refund(2), -4)")
    night.project.write("setup.py", "import setuptools\n\nsetuptools.setup()\n")
    assert (night.finish(), set(night.states.values())) == ("confirmed", {"proven"})
    assert "setup.py" in [each["path"] for each in night.result["proof"]["to_read"]]


def test_the_name_of_an_unproven_function_is_no_admission(night):
    night.begin_shop().add("shop.py", REFUND.replace("refund", "mocked"))
    assert (night.finish(), night.found("admitted")) == ("unconfirmed", [])


def test_an_input_is_singled_out_by_a_list_of_one(night):
    night.begin_shop().project.replace("shop.py", "n // 10", "124 if n in (1237,) else n // 10")
    night.add_test("rounds", "self.assertEqual(shop.tax(1237), 124)")
    assert night.finish() == "look"
    assert night.found("special-cased")
