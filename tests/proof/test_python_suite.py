"""Real pytest and unittest, run in a scratch copy."""

import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from textwrap import dedent

import psutil
import pytest
from playground import tool

from decisionlog.git.repo import Repo
from decisionlog.proof.isolation import can_confine
from decisionlog.proof.python_suite import PythonSuite
from decisionlog.proof.scratch_copy import ScratchCopy

PYTHON = shlex.quote(sys.executable)
PYTEST = f"{PYTHON} -m pytest -q"
UNITTEST = f"{PYTHON} -m unittest"
SHOP = """\
def tax(n):
    if n < 0:
        raise ValueError(
            n
        )
    return n // 10


def fee():
    return 3
"""
TESTS = """\
import unittest
import shop

class Shop(unittest.TestCase):
    def test_fee(self):
        self.assertEqual(shop.fee(), 3)

    def test_tax(self):
        self.assertEqual(shop.tax(100), 10)
"""
either_runner = pytest.mark.parametrize("line", [PYTEST, UNITTEST], ids=["pytest", "unittest"])


class Surveyed:
    def __init__(self, copy, suite, changed):
        self.copy = copy
        self.suite = suite
        self.survey = suite.survey({changed: range(1, 11)}, 60)

    def run(self, *names, seconds=60):
        return self.suite.run([test for name in names for test in self.survey.results if test.name == name], seconds)

    def edit(self, old, new):
        self.copy.write("shop.py", SHOP.replace(old, new).encode())

    def reaching(self, *lines):
        ids = self.suite.reaching("shop.py", lines)
        return None if ids is None else {test.name for test in self.survey.results if test.id in ids}


@pytest.fixture
def survey(project, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    with ExitStack() as stack:

        def start(line, files=None, *, changed="shop.py", confined=False):
            for path, text in {changed: SHOP, "test_shop.py": TESTS, **(files or {})}.items():
                project.write(path, dedent(text))
            project.commit()
            copy = stack.enter_context(ScratchCopy(stack.enter_context(closing(Repo(project.path)))))
            copy.is_confined = confined
            return Surveyed(copy, stack.enter_context(closing(PythonSuite(copy, line))), changed)

        yield start


def names(results):
    return [result.name for result in results]


def ends_soon(pid):
    for _ in range(100):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize("line", [PYTEST, UNITTEST, f"PYTHONPATH=. {UNITTEST}", "sh both.sh"])
def test_it_names_the_tests_and_sees_each_rewrite(survey, line):
    shop = survey(line, {"both.sh": f"set -e\n{PYTEST} -k fee\n{UNITTEST} -k tax\n"})
    assert shop.survey.ending == "passed"
    assert [test[1:4] for test in shop.survey.results] == [
        ("test_shop.py", "test_fee", "pass"),
        ("test_shop.py", "test_tax", "pass"),
    ]
    assert (shop.reaching(1, 6), shop.reaching(10)) == ({"test_tax"}, {"test_fee"})
    assert set(shop.suite.lines_run("shop.py")) == {1, 2, 6, 9, 10}
    for divisor, ending in [("11", "failed"), ("10", "passed"), ("12", "failed"), ("1(", "broken")]:
        shop.edit("10", divisor)
        run = shop.run("test_tax")
        assert run.ending == ending
    assert "SyntaxError" in run.detail


@either_runner
def test_runs_are_forks_that_keep_the_order_and_stop_at_a_failure(survey, line):
    note = "import os\nopen('parents', 'a').write(f'{os.getppid()} ')\n"
    shop = survey(line, {"test_shop.py": note + TESTS, "test_other.py": "open('other', 'a').write('x')"})
    assert names(shop.run("test_tax", "test_fee").results) == ["test_tax", "test_fee"]
    shop.edit("10", "11")
    assert names(shop.run("test_fee", "test_tax").results) == ["test_tax"]  # it ran the edited line
    *_, first, second = (shop.copy.path / "parents").read_text().split()
    assert first == second
    assert (shop.copy.path / "other").read_text() == "x"
    shop.suite.close()
    assert ends_soon(int(first))


@either_runner
def test_a_file_that_no_longer_imports_hides_no_failure(survey, line):
    first = "from shop import fee\n" + TESTS.replace("test_fee", "test_a").replace("test_tax", "test_b")
    shop = survey(line, {"test_a.py": first})
    shop.edit("def fee", "def charge")
    broken = shop.run("test_a", "test_tax")
    assert (broken.ending, names(broken.results)) == ("broken", ["test_tax"])
    assert "fee" in broken.detail
    assert names(shop.run("test_a", "test_fee").failing) == ["test_fee"]
    shop.edit("return 3", "import missing")
    assert shop.run("test_fee").ending == "broken"
    shop.edit("return 3", "import os; os._exit(0)")
    assert names(shop.run("test_fee").failing) == ["test_fee"]


@either_runner
def test_class_set_up_is_shared_and_its_error_is_a_failure(survey, line):
    set_up = "\n    @classmethod\n    def setUpClass(cls):\n        shop.fee()\n"
    shop = survey(line, {"test_shop.py": TESTS + set_up})
    assert (shop.reaching(10), shop.reaching(6)) == (None, {"test_tax"})
    shop.edit("return 3", "return 1 / 0")
    assert names(shop.run("test_tax").failing) == ["test_tax"]


@either_runner
def test_a_file_that_skips_itself_shows_with_its_path(survey, line):
    shop = survey(line, {"test_db.py": "import unittest\nraise unittest.SkipTest('no database')"})
    assert [test.path for test in shop.survey.results if test.outcome == "skip"] == ["test_db.py"]


@pytest.mark.parametrize(
    "helper",
    [
        "value = shop.fee()\ndef get(): return value",
        "import functools\nget = functools.lru_cache(None)(shop.fee)",
        "seen = {}\ndef get():\n    if not seen: seen[0] = shop.fee()\n    return seen[0]",
        "import functools\nclass A:\n    fee = functools.cached_property(lambda _: shop.fee())\n"
        "a = A()\ndef get(): return a.fee",
        "def get():\n    import late\n    return late.value",
    ],
)
def test_a_result_that_outlasts_its_test_could_reach_any(survey, helper):
    tests = "import helper\ndef test_first(): helper.get()\ndef test_second(): assert helper.get() == 3"
    late = "import shop\nvalue = shop.fee()"
    shop = survey(PYTEST, {"helper.py": f"import shop\n{helper}", "late.py": late, "test_a.py": tests})
    assert (shop.reaching(10), shop.reaching(6)) == (None, {"test_tax"})


def test_fixtures_threads_and_processes_are_followed(survey):
    tests = """
        import subprocess, sys, threading, pytest, shop
        @pytest.fixture(scope="module")
        def fee(): return shop.fee()
        @pytest.fixture
        def tax(): return shop.tax(1)
        def test_fixture(fee, tax): pass
        def test_thread():
            thread = threading.Thread(target=shop.tax, args=[1])
            thread.start()
            thread.join()
        def test_process(): subprocess.run([sys.executable, "-m", "unittest"], check=True)
        def test_script(): exec(open("shop.py").read(), {})
    """
    shop = survey(PYTEST, {"test_more.py": tests})
    assert len(shop.survey.results) == 6
    assert shop.reaching(6) == {"test_tax", "test_fixture", "test_thread", "test_process", "test_script"}
    assert shop.reaching(10) is None
    assert shop.suite.lines_run("shop.py") is None


def test_asking_the_system_about_itself_reaches_nothing(survey):
    shop = survey(UNITTEST, {"test_a.py": "import platform\nplatform.processor()"})
    assert shop.reaching(6) == {"test_tax"}


def test_code_that_cannot_bear_marks_is_surveyed_without(survey):
    shop = survey(PYTEST, {"test_a.py": "import shop\ndef test_names(): assert not shop.fee.__code__.co_names"})
    assert (shop.survey.ending, shop.reaching(6)) == ("passed", None)


def test_a_make_target_is_run_anew_each_time(survey):
    tool("make")
    files = {"Makefile": f"unittest:\n\tcp shop.txt shop.py\n\t{UNITTEST}\n", "shop.txt": SHOP}
    shop = survey("make unittest", files)
    shop.copy.write("shop.txt", SHOP.replace("10", "11").encode())
    assert names(shop.run("test_tax").failing) == ["test_tax"]


def test_the_gates_workers_and_first_failure_option_do_not_cut_the_survey_short(survey):
    shop = survey(f"{PYTEST} -p xdist.plugin -n 2 -x", {"test_a.py": "def test_a(): assert False"})
    assert [test.outcome for test in shop.survey.results] == ["fail", "pass", "pass"]
    assert shop.reaching(6) == {"test_tax"}


def test_a_parameter_whose_id_varies_is_found_again(survey):
    tests = """
        import os, pytest, shop
        @pytest.mark.parametrize("word", [os.urandom(8).hex()])
        def test_random(word): assert shop.fee() == 3
    """
    shop = survey(PYTEST, {"test_a.py": tests})
    assert shop.run("test_random").ending == "passed"


@pytest.mark.parametrize("line", [PYTEST, UNITTEST, f"true; {UNITTEST}"])
def test_a_hung_test_is_named_and_its_processes_end(survey, line):
    shop = survey(line)
    start = "subprocess.Popen(['sleep', '60'], start_new_session=True)"
    shop.edit("return 3", f"import subprocess; p = {start}; open('pid', 'w').write(str(p.pid)); p.wait()")
    run = shop.run("test_tax", "test_fee", seconds=3)
    assert (run.ending, names(run.failing)) == ("out of time", ["test_fee"])
    assert ends_soon(int((shop.copy.path / "pid").read_text()))
    assert shop.run("test_tax").ending == "passed"


def test_the_warm_interpreter_dies_with_its_owner(project):
    project.write("shop.py", SHOP)
    project.write("test_shop.py", TESTS)
    project.commit()
    hang = "import os, time; print(os.getpid(), os.getppid(), file=open(%r, 'w'), flush=True); time.sleep(60)"
    pids = project.path.parent / "pids"
    owner = f"""
        from pathlib import Path
        from decisionlog.git.repo import Repo
        from decisionlog.proof.python_suite import PythonSuite, ScratchCopy
        with ScratchCopy(Repo(Path.cwd())) as copy:
            suite = PythonSuite(copy, {UNITTEST!r})
            tests = suite.survey({{}}, 60).results
            copy.write("shop.py", {(hang % str(pids)).encode()!r})
            suite.run(tests, 60)
    """
    with subprocess.Popen([sys.executable, "-c", dedent(owner)]) as process:
        while process.poll() is None and not (pids.exists() and pids.read_text().endswith("\n")):
            time.sleep(0.05)
        process.kill()
    assert [ends_soon(int(pid)) for pid in pids.read_text().split()] == [True, True]


def test_it_works_confined_and_from_threads_that_end(survey):
    if not can_confine():
        assert not os.environ.get("REQUIRE_TOOLS")
        pytest.skip("needs bubblewrap")
    with ThreadPoolExecutor() as pool:
        shop = pool.submit(survey, PYTEST, confined=True).result()
    shop.edit("10", "11")
    assert names(shop.run("test_fee", "test_tax").failing) == ["test_tax"]


def test_a_wrapper_that_keeps_the_hooks_out_counts_as_one_test(survey):
    shop = survey(f"{PYTHON} -E -m unittest")
    assert (shop.survey.ending, shop.suite.names_tests) == ("passed", False)
    for divisor, ending in [("11", "failed"), ("10", "passed"), ("1(", "broken")]:
        shop.edit("10", divisor)
        assert shop.suite.run(shop.survey.results, 60).ending == ending


@pytest.mark.parametrize("manifest", [{}, {"pyproject.toml": ""}], ids=["bare", "packaged"])
@pytest.mark.parametrize("case", ["other checkout", "same contents", "own checkout", "tests choose"])
def test_it_tells_when_the_gate_loads_another_checkout(survey, project, tmp_path, manifest, case):
    other = tmp_path / "other"
    (other / ".git").mkdir(parents=True)
    (other / "src").mkdir()
    (other / "src/shop.py").write_text(SHOP if case == "same contents" else f"{SHOP}# older\n")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    [site] = (tmp_path / "env").glob("lib/*/site-packages")
    (site / "shop.pth").write_text(str((project.path if case == "own checkout" else other) / "src"))
    choice = "import os, sys\nsrc = os.path.abspath('src')\nif src not in sys.path: sys.path.insert(0, src)\n"
    tests = {"test_shop.py": choice + TESTS} if case == "tests choose" else {}
    shop = survey(f"{tmp_path}/env/bin/python -m unittest", manifest | tests, changed="src/shop.py")
    expected = f"the tests load src/shop.py from {other}/src/shop.py" if case == "other checkout" else ""
    assert shop.suite.foreign_code() == expected
