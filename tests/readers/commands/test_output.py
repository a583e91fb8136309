"""The samples come from real runners. Each ran `adds`, `taxes` and a skipped test, which print "Task 2 failed"."""

import json

import pytest
from playground import CASES

from decisionlog.readers.commands.output import read_output
from decisionlog.readers.commands.runners import RUNNERS
from decisionlog.trail.exec_result import read_result

SAMPLES = [json.loads(line) for line in (CASES / "outputs.jsonl").read_text("utf-8").splitlines()]


def samples(*cases):
    chosen = [sample for sample in SAMPLES if sample["case"] in cases]
    return pytest.mark.parametrize("sample", chosen, ids=lambda sample: f"{sample['command']}-{sample['case']}")


def output(command, case):
    return next(item["output"] for item in SAMPLES if (item["command"], item["case"]) == (command, case))


def counts(text):
    summary = read_output(text)
    return summary and (summary.passed, summary.failed, summary.skipped)


def test_every_runner_but_dotnet_has_a_real_sample():
    assert {runner.name for runner in RUNNERS} - {sample["runner"] for sample in SAMPLES} == {"dotnet test"}


@samples("pass")
def test_a_pass_is_counted(sample):
    without_full_counts = {"go test ./...": (1, 0, 0), "prove": (3, 0, 0)}
    expected = without_full_counts.get(sample["command"], (2, 0, 1))
    if sample["command"].startswith(("gradle", "mvn -q")):
        expected = None
    assert counts(sample["output"]) == expected


@pytest.mark.parametrize(
    ("output", "text"),
    [
        ("ok  \ta\t0.003s\n", "1 package passed"),
        ("ok  \ta\t0.003s\nok  \tb\t(cached)\n", "2 packages passed"),
        ("--- PASS: TestA (0.00s)\nPASS\nok  \ta\t0.003s\n", "1 passed"),
    ],
)
def test_gos_packages_are_not_called_tests(output, text):
    summary = read_output(output)
    stored = read_result(f"exit 0 after 0.5 s; {summary.text}").summary
    assert (summary.text, stored.text, stored.passed, stored.outcome) == (text, text, summary.passed, "pass")


@samples("fail")
def test_a_failure_is_counted_and_named(sample):
    summary = read_output(sample["output"])
    assert (summary.runner, summary.failed) == (sample["runner"], 1)
    [name] = summary.failing
    assert "taxes" in name or name == "t/a.t"


@samples("broken")
def test_tests_that_do_not_load_are_a_failure(sample):
    if sample["runner"] == "TAP":
        assert read_output(sample["output"]) is None  # the interpreter stops before any TAP is printed
    else:
        assert read_output(sample["output"]).outcome == "fail"


@samples("skip")
def test_only_skips_verify_nothing(sample):
    summary = read_output(sample["output"])
    hides_skips = sample["command"] in ("go test ./...", "prove")
    assert summary is None or summary.outcome == ("pass" if hides_skips else "unverified")


@samples("pass", "skip")
def test_no_tail_of_a_pass_is_a_failure(sample):
    lines = sample["output"].splitlines(keepends=True)
    summaries = [read_output("".join(lines[start:])) for start in range(len(lines))]
    assert not any(summary and summary.failed for summary in summaries)


@samples("fail")
def test_a_later_run_never_hides_a_failure(sample):
    green = output(sample["command"], "pass")
    assert read_output(green + sample["output"]).failed == 1
    if sample["command"].startswith("mvn -q"):
        return  # its pass leaves no trace
    both = read_output(sample["output"] + green)
    assert (both.outcome, both.may_be_fixed) == ("fail", True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Task 2 failed\n3 failed\nFAIL\nerror: 1 test failed\n1..10\n  2 skipped\n", None),
        ("--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tshop/a\t0.002s\nok  \tshop/b\t(cached)\nFAIL\n", (1, 1, 0)),
        ("ok  \tshop/b\t(cached)\nFAIL\n", (1, 1, 0)),
        ("1 failed in 0.10s\nTests:       3 passed, 3 total\n", (3, 1, 0)),
        ("test_a.py F\n1 failed in 0.10s\ntest_b.py ..\n2 passed in 0.10s\n", (2, 1, 0)),
        ("> a@1.0.0 test\nTests: 1 failed, 1 total\n> b@1.0.0 test\nTests: 2 passed, 2 total\n", (2, 1, 0)),
        ("a:test: Tests: 1 failed, 1 total\nb:test: Tests: 2 passed, 2 total\n", (2, 1, 0)),
        ("py311: commands[0]> pytest\n1 failed in 0.10s\npy312: commands[0]> pytest\n1 passed in 0.10s", (1, 1, 0)),
        ("== test session starts ==\nTests: 1 failed, 1 total\n== 2 passed in 0.10s ==\n", (2, 0, 0)),
        ("2026-03-01T20:00:00.1234567Z 1 failed, 2 passed in 61.00s (0:01:01)\r\n", (2, 1, 0)),
        ("Ran 3 tests in 0.001s\n\nOK (expected failures=1)\n", (2, 0, 1)),
        (
            "Failed!  - Failed:     1, Passed:     6, Skipped:     0, Total:     7, Duration: 9 ms - A.dll (net8.0)\n"
            "Passed!  - Failed:     0, Passed:     2, Skipped:     1, Total:     3, Duration: 5 ms - B.dll (net8.0)\n",
            (8, 1, 1),
        ),
        (
            "Test summary: total: 3, failed: 1, succeeded: 2, skipped: 0, duration: 0.9s\n"
            "Test summary: total: 3, failed: 0, succeeded: 3, skipped: 0, duration: 0.9s\n",
            (3, 1, 0),
        ),
        ("<testsuite><testcase name='a'></testsuite>", None),
        ("<!DOCTYPE x [<!ENTITY a 'b'>]>\n<testsuite><testcase name='&a;'/></testsuite>", None),
    ],
)
def test_output_that_was_made_up(text, expected):
    assert counts(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "..\n!!!!!! KeyboardInterrupt !!!!!!\n2 passed in 3.00s\n",
        "2 passed in 0.10s\n=== test session starts ===\ntest_b.py .",
        "Ran 2 tests in 0.001s\n\nOK\nTraceback (most recent call last):\nKeyboardInterrupt\n",
        "test result: ok. 2 passed; 0 failed; 0 ignored\n\nrunning 3 tests\ntest a ... ok\n",
        "ok  \tshop/a\t0.002s\n=== RUN   TestSlow\n",
        "     Summary [   3.000s] 2/5 tests run: 2 passed, 0 skipped\n",
        "RSpec is shutting down and will print the summary report...\n2 examples, 0 failures\n",
        "Running 5 tests using 1 worker\n  3 did not run\n  2 passed (3.0s)\n",
        "Tests:       2 passed, 2 total\nTest run was interrupted.\n",
    ],
)
def test_a_run_that_did_not_finish_is_no_pass(text):
    summary = read_output(text)
    assert summary.passed and summary.outcome == "unverified"
    assert read_result(f"exit 0 after 3.0 s; {summary.text}").summary.interrupted


@pytest.mark.parametrize(("comment", "outcome"), [(" # TODO", "pass"), (" # not yet", "pass"), ("", "fail")])
def test_a_failing_todo_test_of_node_is_no_failure(comment, outcome):
    totals = "ℹ pass 1\nℹ fail 0\nℹ cancelled 0\nℹ skipped 0\nℹ todo 1\n"
    listed = f"\n✖ failing tests:\n\ntest at test/a.test.js:1:46\n✖ later (0.89ms){comment}\n"
    assert read_output(totals + listed).outcome == outcome


@pytest.mark.parametrize("more", [{}, {"OutputType": "frame"}, {"Later": [1]}])
@pytest.mark.parametrize("sort_keys", [False, True])
def test_gos_events_are_read_whatever_other_fields_they_have(more, sort_keys):
    lines = ["--- PASS: TestAdds (0.00s)\n", "--- FAIL: TestTaxes (0.00s)\n", "FAIL\n", "FAIL\tshop\t0.002s\n"]
    events = [{"Action": "output", "Package": "shop", "Output": line, **more} for line in lines]
    printed = [json.dumps(event, separators=(",", ":"), sort_keys=sort_keys) for event in events]
    summary = read_output("\n".join([*printed, '{"Action":"output","Pack']))
    assert (summary.passed, summary.failed) == (1, 1)
