"""Every front end gives the count and the list to read, and tells the agent which change needs a test."""

import re
import sys

from decisionlog.actions.check import run_check
from decisionlog.actions.hosts.github.actions_output import annotations
from decisionlog.actions.opinion.material import Material
from decisionlog.actions.opinion.packet import build_packet
from decisionlog.actions.sign_off import SigningOff
from decisionlog.cli.agents.mcp_tools import Tools
from decisionlog.review.report import Report
from decisionlog.run.proof import Spot, Trials, Tried
from decisionlog.trail.paths import find_root

COUNT = "1 of 3 changes proven, 1 covered. Read "
UNPROVEN = "`refund` (shop.py:9-10) is unproven"


def flat(text):
    return " ".join(text.split())


def test_check_names_a_change_once_on_the_first_screen_and_once_in_full(half_tested):
    text = flat(half_tested.out("check"))
    assert COUNT in text and "shop.py:2: tests run it" in text
    assert [part.count("shop.py:9-10") for part in text.split("In full")] == [1, 1]
    half_tested.run("mark", re.search(r"declog mark (\w+) ok", text)[1], "ok")
    assert half_tested.json("check")["verdict"]["state"] == "confirmed"


def test_the_comment_the_inbox_and_the_sign_off_have_the_count_and_the_list(half_tested):
    summary = half_tested.out("report").partition("<details>")[0]
    assert "Unconfirmed: not all of it is shown to be tested" in summary
    assert COUNT in summary and "**To read:**" in summary and "shop.py:2" in summary
    assert summary.count("refund") == 1
    inbox = flat(half_tested.out("inbox"))
    assert COUNT in inbox and UNPROVEN in inbox
    with run_check() as review:
        described = "\n".join(SigningOff(review, ".audit/night.tsv").describe())
    assert COUNT in described and "To read: shop.py:2" in described and described.count("refund") == 1


def test_the_page_marks_each_line_and_lets_a_note_be_accepted(half_tested):
    page = half_tested.out("report", "--format", "html")
    text = re.sub(r"<[^>]+>", "", page)
    assert re.search(r"✓ proven by \S*test_sign", text)
    for line in ("✓ +    return abs(n) // 10", "~ +    return n + n", "! +def refund(n):"):
        assert line in text
    [note] = [each for each in half_tested.findings(notes=True) if each["rule"] == "unproven"]
    assert f'data-target="{note["fingerprint"]}"' in page
    assert "(shop.py:9-10): to read: no test" in text and "weak_lines" not in text


def test_nothing_is_listed_until_verify_has_run_on_code_that_passes(half_tested):
    half_tested.replace("shop.py", "-total(n)", "0 - total(n)")
    assert "not tried" not in half_tested.out("check")
    half_tested.run("exec", "night", "verify", "ran it", "why", "--", sys.executable, "-m", "unittest")
    parts = flat(half_tested.out("check")).split("In full")
    assert [part.count("has not run on this code") for part in parts] == [1, 1]
    assert "Run `declog verify" in half_tested.out("feedback")


def test_the_agent_and_the_second_opinion_hear_which_change_needs_a_test(half_tested):
    [told] = Tools(find_root(), None, None, print).check()["unproven"]
    assert told.startswith(UNPROVEN) and "Add a test that fails without" in told
    assert half_tested.json("feedback")["unproven"] == [told]
    assert "Add a test that fails without" in half_tested.out("feedback")
    with run_check() as review:
        packet = build_packet(Material(review), 50_000).text
    assert "change `refund` (shop.py:9-10) (unproven: no test" in packet
    assert re.search(r"change `tax` .*\(proven: \S*test_sign", packet)


def test_the_lines_to_read_are_annotated_within_the_runners_limit(half_tested):
    def notices():
        with run_check() as review:
            return [line for line in annotations(Report(review)) if line.startswith("::notice")]

    assert notices()[0].startswith("::notice file=shop.py,line=9,endLine=10,")
    for number in range(12):
        half_tested.write(f"data/{number}.json", "{}\n")
    half_tested.run("verify", "night")
    assert len(notices()) == 10 and "more places to read" in notices()[-1]


def test_a_job_counts_only_the_proof_that_it_made(half_tested, monkeypatch, tmp_path):
    ids = tmp_path / "ids"
    half_tested.run("verify", "ci-verify", "--base", "main", "--rows-to", str(ids))
    gate, proof = ids.read_text().split()
    for trusted, state in ((f"{gate} {proof}", "proven"), (gate, "not-tried")):
        monkeypatch.setenv("DECLOG_VERIFIED_ROWS", trusted)
        changes = half_tested.json("check", "--base", "main")["proof"]["changes"]
        assert {change["name"]: change["state"] for change in changes}["tax"] == state


def test_a_secret_in_a_tests_name_is_masked():
    token = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"
    trials = Trials({"key": Tried("proven", [f"test_login[{token}]"])}, [Spot("a.py", 1, 1, f"dropping {token}")])
    assert token not in "".join(trials.as_lines())
