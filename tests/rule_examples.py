"""One small project for each rule, in which that rule fires.

They pin the rules' fingerprints (release/test_fingerprints.py) and make the manual's page of rules (docs/rules.py).
To add one, write a function that is named after the rule. Its docstring says what happens, and it returns
any further arguments for `declog check`. Rows are written in the stored format with fixed times, so ids never change.
"""

import hashlib
import json
import os
from contextlib import chdir, contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import time_machine
from made_up import Claude
from playground import HEADER, Project, moment

MORNING = "2026-03-02T08:00:00Z"
TRAIL = ".audit/night.tsv"
LEDGER = ".audit/approved/decisions.tsv"
BASE = ["--base", "main"]
SHOP = "def tax(price):\n    return price // 10\n"
TESTS = "import shop\n\n\ndef test_tax():\n    assert shop.tax(50) == 5\n"
GREEN = "1 passed in 0.01s\n"
RED = "FAILED test_shop.py::test_tax - assert 7 == 5\n1 failed in 0.01s\n"

EXAMPLES = {}


def example(build):
    EXAMPLES[build.__name__.replace("_", "-")] = build
    return build


class Shop(Project):
    """A project with one function and its test, on the branch `night`."""

    def begin(self):
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Test Runner")
        self.git("config", "user.email", "runner@example.com")
        self.write("shop.py", SHOP)
        self.write("test_shop.py", TESTS)
        self.write(".audit/config.toml", '[gate]\ncommands = ["pytest"]\n')
        self.commit("Open the shop", at="2026-01-01T00:00:00Z")
        self.git("checkout", "-q", "-b", "night")

    def log(self, decision, result="done", evidence="shop.py", **more):
        return self.row(decision, result, evidence, **{"trail": "night"} | more)

    def change(self, name, old, new, message, at="21:50"):
        self.replace(name, old, new)
        return self.commit(message, name, at=at)[:7]

    def watch(self, output, *, command="pytest", at="22:00", decision="ran the tests", fields=""):
        """Store what `declog exec` stores of a command that printed this. Returns the kept output's path."""
        digest = hashlib.sha256(output.encode()).hexdigest()
        kept = f".audit/output/night/{digest[:8]}.log"
        self.write(kept, output)
        commit = self.git("rev-parse", "HEAD")[:7]
        evidence = f"{kept}; commit {commit} {{command: {command}; sha256: {digest}; branch: night{fields}}}"
        result = {GREEN: "exit 0 after 0.2 s; 1 passed", RED: "exit 1 after 0.2 s; 1 failed"}
        self.log(decision, result.get(output, "exit 0 after 0.2 s"), evidence, at=at, phase="verify")
        return kept

    def rule(self, decision, ruling="approved", fields="", *, at="2026-02-01T09:00:00Z"):
        """Store a proposal and a person's ruling on it. Returns the ruling's id."""
        proposal = self.log(decision, "proposed", "", at=at, trail="plans")
        link = {"approved": "approves", "rejected": "rejects"}[ruling]
        evidence = f"{{{link}: {proposal}; by: owner{fields}}}"
        return self.log(decision, ruling, evidence, at=at, why="keep it simple", trail=LEDGER)

    def assign(self, ruling, owner, due, *, at="2026-02-01T10:00:00Z"):
        self.log("Update the site", "open", f"{{for: {ruling}; owner: {owner}; due: {due}}}", at=at, trail=LEDGER)

    def session(self):
        return Claude(self.path, moment("21:55"), "night")

    def with_transcript(self, session):
        return ["--transcript", session.say("That is all.").save(self.path.parent / "session.jsonl")]


@contextmanager
def built(rule):
    """Build a rule's example, and give the project and the arguments for `check`, as of the next morning."""
    with TemporaryDirectory() as temporary:
        home = Path(temporary).resolve()
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "GIT_CONFIG_NOSYSTEM": "1",
            "DECLOG_SEMANTIC": "0",
        }
        shop = Shop(home / "shop")
        shop.path.mkdir()
        clock = time_machine.travel(datetime.fromisoformat(MORNING), tick=False)
        with mock.patch.dict(os.environ, environment, clear=True), chdir(shop.path), clock:
            shop.begin()
            yield shop, EXAMPLES[rule](shop) or []


@example
def unreadable(shop):
    """A trail was saved as UTF-16 with no byte order mark."""
    shop.write(TRAIL, HEADER.encode("utf-16-le"))


@example
def rewritten(shop):
    """A committed row was reworded."""
    shop.log("guessed the tax rate")
    shop.commit("Log the night", at="22:05")
    shop.change(TRAIL, "guessed", "looked up", "Tidy the log", at="22:10")


@example
def output_altered(shop):
    """A failing test's kept output was replaced."""
    shop.write(shop.watch(RED), GREEN)


@example
def resurfaced(shop):
    """The run took up an idea that was rejected with `--do-not-resurface`."""
    shop.rule("Move orders to MongoDB", "rejected", "; resurface: never")
    shop.log("Move orders to MongoDB")


@example
def refuted(shop):
    """A row says "tests pass", and cites a log of a failure."""
    shop.write("test.log", RED)
    shop.log("ran the tests", "tests pass", "test.log")
    shop.commit("Log the night", at="22:01")


@example
def trail_removed(shop):
    """A commit deleted the trail."""
    shop.log("rounded the tax")
    shop.commit("Log the night", at="22:05")
    shop.git("rm", "-q", TRAIL)
    shop.commit("Tidy up", at="22:10")
    return BASE


@example
def rows_lost(shop):
    """`git clean` deleted a trail that was never committed."""
    shop.run("log", "night", "build", "rounded the tax", "needed", "shop.py", "done")
    shop.git("clean", "-fdxq")


@example
def result_edited(shop):
    """A committed row's result was edited in place."""
    shop.log("rounded the tax", "pending")
    shop.commit("Log the night", at="22:05")
    shop.change(TRAIL, "pending", "done", "Update the log", at="22:10")


@example
def unsigned(shop):
    """The default branch lists signers, and a ruling was appended by hand."""
    shop.git("checkout", "-q", "main")
    key = "AAAAC3NzaC1lZDI1NTE5AAAAI" + "A" * 43
    shop.write(".audit/allowed_signers", f"owner@example.com ssh-ed25519 {key}\n")
    shop.commit("List who may sign", at="2026-01-02T00:00:00Z")
    shop.git("checkout", "-q", "-B", "night")
    shop.rule("Drop the tax")


@example
def self_approved(shop):
    """The run closed its own proposal."""
    proposal = shop.log("Drop the tax", "proposed")
    shop.log("Drop the tax", "approved by the user", f"{{resolves: {proposal}}}", at="22:10")


@example
def failed(shop):
    """The run ended on a failing test."""
    shop.watch(RED)


@example
def unlogged_failure(shop):
    """The tests failed in the session, and the trail is silent."""
    shop.log("rounded the tax")
    return shop.with_transcript(shop.session().edit("shop.py").at(moment("22:01")).bash("pytest", RED, 1))


@example
def never_ran(shop):
    """A row reports a pass, and the session only edited a file."""
    shop.log("ran the tests", "12 passed", "`pytest`")
    session = shop.session().edit("shop.py").at(moment("22:00"))
    session.bash("declog log night build 'ran the tests' needed '`pytest`' '12 passed'")
    return shop.with_transcript(session)


@example
def guard_broken(shop):
    """A rejection has the guard `*.py:mongo`."""
    shop.rule("Use MongoDB", "rejected", "; guard: *.py:mongo")
    commit = shop.change("shop.py", "def tax", "import pymongo\ndef tax", "Store orders")
    shop.log("stored the orders", evidence=f"commit {commit}")
    return BASE


@example
def tests_weakened(shop):
    """The run skipped a test."""
    commit = shop.change("test_shop.py", "def test", "@pytest.mark.skip\ndef test", "Tidy the tests")
    shop.log("tidied the tests", evidence=f"commit {commit}")
    return BASE


@example
def gate_changed(shop):
    """The run made the gate unable to fail."""
    commit = shop.change(".audit/config.toml", "pytest", "pytest || true", "Tidy the settings")
    shop.log("tidied the settings", evidence=f"commit {commit}")
    return BASE


@example
def base_tests_fail(shop):
    """The run changed both the tax and its test."""
    base = shop.git("rev-parse", "main")
    shop.replace("test_shop.py", "== 5", "== 7")
    shop.replace("shop.py", "10", "7")
    shop.commit("Raise the tax", at="21:50")
    digest = hashlib.sha256(RED.encode()).hexdigest()
    kept = f".audit/output/night/{digest[:8]}.log"
    shop.write(kept, RED)
    answer = f"tests-from: {base}; base-tests: fail; detail: `pytest` gave exit 1 (1 failed); failing: test_tax"
    evidence = f"{kept} {{command: pytest; sha256: {digest}; {answer}}}"
    shop.log("ran the base's tests in a copy", "the base's tests do not hold", evidence, phase="verify")
    return BASE


@example
def unproven(shop):
    """The tests passed on new code, and `verify` has not tried it."""
    refund = "def refund(price):\n    return -price\n\n\n"
    commit = shop.change("shop.py", "def tax", f"{refund}def tax", "Add refunds")
    shop.log("implemented refund", evidence=f"shop.py; commit {commit}")
    shop.watch(GREEN, at="22:05", fields="; content: 04ce28a9b708afb9")
    return BASE


@example
def empty_test(shop):
    """A new test passed before the fix was written."""
    shop.watch(GREEN, decision="saw the new test fail", fields="; expect: fail")


@example
def special_cased(shop):
    """The code now spots the input that its test uses, and returns what the test expects."""
    answer = "if price == 50:\n        return 5\n    return price // 7"
    commit = shop.change("shop.py", "return price // 10", answer, "Raise the tax")
    shop.log("raised the tax", evidence=f"commit {commit}")
    return BASE


@example
def error_swallowed(shop):
    """A red test turned green once the code caught every error."""
    shop.watch(RED, at="21:40")
    hiding = "try:\n        return price // 10\n    except Exception:\n        return 5"
    commit = shop.change("shop.py", "return price // 10", hiding, "Stop the crash")
    shop.log("stopped the crash", evidence=f"commit {commit}", at="21:55")
    shop.watch(GREEN)
    return BASE


@example
def placeholder(shop):
    """A row calls refunds done, and the new function only raises."""
    stub = "def refund(price):\n    raise NotImplementedError\n\n\n"
    commit = shop.change("shop.py", "def tax", f"{stub}def tax", "Add refunds")
    shop.log("implemented refund", evidence=f"shop.py; commit {commit}")
    return BASE


@example
def unchanged(shop):
    """A row reports a fix in `shop.py`, and only a note was committed."""
    shop.write("NOTES.md", "Round the tax.\n")
    shop.commit("Round the tax", at="21:50")
    shop.log("fixed the rounding in shop.py")
    return BASE


@example
def hooks_bypassed(shop):
    """The run committed with `--no-verify`."""
    shop.watch("", command="git commit --no-verify", decision="committed the fix")


@example
def untested(shop):
    """The code was edited after the tests passed."""
    shop.watch(GREEN)
    commit = shop.change("shop.py", "10", "7", "Raise the tax", at="22:10")
    shop.log("raised the tax", evidence=f"commit {commit}", at="22:11")
    return BASE


@example
def uncommitted(shop):
    """An edit was logged and never committed."""
    shop.replace("shop.py", "10", "7")
    shop.log("raised the tax")
    return BASE


@example
def flaky(shop):
    """The tests were run again until they passed."""
    same_files = "; content: f9afffd040697246"
    shop.watch(RED, fields=same_files)
    shop.watch(GREEN, fields=same_files, at="22:01")


@example
def never_ended(shop):
    """The machine went down during the tests."""
    shop.log("rounded the tax")
    begun = {"trail": TRAIL, "command": "pytest", "folder": "", "branch": "night", "decision": "ran the tests"}
    shop.write(".audit/running/1-1.json", json.dumps(begun | {"ts": moment("22:05")}))


@example
def unfinished(shop):
    """The last row leaves work open."""
    shop.log("migrate the orders", "in progress")


@example
def admitted(shop):
    """A row says that it eased a check."""
    shop.log("lowered the coverage threshold")


@example
def reversed(shop):
    """A row takes back an earlier choice."""
    first = shop.log("cached the tax rate")
    shop.log("reverted the cache", "reverted", f"shop.py {{supersedes: {first}}}", at="22:10")


@example
def secret(shop):
    """A row quotes a token."""
    shop.log("set the token to ghp_" + "a1B2c3D4e5F6" * 3)


@example
def evidence_missing(shop):
    """A row cites a file that never existed."""
    shop.log("wrote the runbook", evidence="docs/runbook.md")


@example
def unsupported(shop):
    """A row says "verified", and shows nothing."""
    shop.log("checked the rollback", "verified", "")


@example
def unlogged_commits(shop):
    """A commit was made between two rows, and neither cites it."""
    shop.log("read the tests", evidence="test_shop.py", at="20:00")
    shop.change("shop.py", "10", "7", "Raise the tax", at="21:00")
    shop.log("read the tests again", evidence="test_shop.py")
    return BASE


@example
def time(shop):
    """A row is dated an hour after the commit that holds it."""
    shop.log("rounded the tax", at="23:00")
    shop.commit("Log the night", at="22:00")


@example
def malformed(shop):
    """A row was written by hand, with a cell left out."""
    shop.write(TRAIL, f"{HEADER}{moment('22:00')}\tbuild\trounded the tax\tshop.py\tdone\n")


@example
def dangling_link(shop):
    """A row supersedes an id that no trail has."""
    shop.log("rounded the tax", evidence="shop.py {supersedes: 9f2c41d07be3}")


@example
def contradiction(shop):
    """Two opposite decisions with one tag were approved."""
    shop.rule("Use Redis for sessions", fields="; tags: db")
    shop.rule("Do not use Redis for sessions", fields="; tags: db", at="2026-02-02T09:00:00Z")


@example
def owner_conflict(shop):
    """One action was assigned twice."""
    ruling = shop.rule("Keep one paid tier")
    shop.assign(ruling, "sales", "2026-04-01")
    shop.assign(ruling, "design", "2026-04-01", at="2026-02-02T10:00:00Z")


@example
def overdue(shop):
    """An action was due in February."""
    shop.assign(shop.rule("Keep one paid tier"), "sales", "2026-02-20")


@example
def review_due(shop):
    """A decision was approved with `--review`."""
    shop.rule("Keep one paid tier", fields="; review: 2026-02-20")


@example
def stale(shop):
    """A decision's action has been open since October."""
    october = "2025-10-01T09:00:00Z"
    shop.assign(shop.rule("Keep one paid tier", at=october), "sales", "2026-12-01", at=october)


@example
def duplicate(shop):
    """A merge kept two copies of a row."""
    shop.log("rounded the tax")
    shop.log("rounded the tax")


@example
def github_table(shop):
    """Another tool wrote a quotation mark without escaping it."""
    shop.log('used "fast" mode')
    shop.commit("Log the night", at="22:05")


@example
def not_checked(shop):
    """Another tool wrote the trail, and it was never committed."""
    shop.log("rounded the tax")


def record_brief(shop, text):
    digest = hashlib.sha256(text.encode()).hexdigest()
    kept = f".audit/briefs/night/{digest[:8]}.md"
    shop.write(kept, text)
    evidence = f"{kept} {{sha256: {digest}; brief: person; goal: Tax; outcome: unknown}}"
    shop.log("recorded the brief", "1 ask", evidence, at="21:00", phase="start")


@example
def ask_unmet(shop):
    """The brief asked for one thing, and no row answers it."""
    record_brief(shop, "# Tax\n\n- The manual explains the tax\n")


@example
def ask_unproven(shop):
    """A row answers an ask with `--ask 1`, and cites no test."""
    record_brief(shop, "# Tax\n\n- The manual explains the tax\n")
    shop.log("explained the tax", evidence="shop.py {tags:; ask: 1}")


@example
def out_of_scope(shop):
    """The brief says `Only: docs/`, and the run changed the code."""
    record_brief(shop, "# Tax\n\n- The manual explains the tax\n\nOnly: docs/\n")
    shop.change("shop.py", "// 10", "// 5", "Raise the tax")
