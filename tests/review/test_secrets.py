"""Secrets behind colour codes, long tokens, and secrets in kept output."""

import json
import re

import pytest
from hypothesis import given, settings, strategies
from playground import CASES

from decisionlog.printable import clean
from decisionlog.redaction import DETECTORS, detector_named, find_secret, mask, secrets_by_line

TOKEN = "ghp_" + "a1B2" * 9
# As `grep --color=always ghp_` prints it.
COLOURED = f"\x1b[01;31m\x1b[K{TOKEN[:4]}\x1b[m\x1b[K{TOKEN[4:]}"


def jwt(header, payload):
    return f"eyJ{'hb-G' * header}.eyJ{'pc_3' * payload}.{'Si-9' * 21}"


@pytest.mark.parametrize("name", DETECTORS)
@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(data=strategies.data())
def test_every_token_that_the_library_knows_has_its_sign(name, data):
    for pattern in detector_named(name).denylist:
        token = data.draw(strategies.from_regex(pattern, fullmatch=True))
        assert re.search(DETECTORS[name], token)


@pytest.mark.parametrize(
    "secret",
    [
        'password = "hunter22"',
        "- name: DB_PASSWORD\n  value: a8Xk29dLq0Zz",
        "Authorization: Basic a8Xk29dLq0Zza8Xk29dLq0Zz",
        'CREATE USER app WITH PASSWORD "hunter22"',
    ],
)
@pytest.mark.parametrize("around", ["plain line\n", "İ" * 50 + "\n", "token\r\n"])
def test_a_secret_in_a_file_is_masked_as_it_is_alone(secret, around):
    assert "[secret]" in mask(secret)
    assert mask(f"{around}{secret}\n{around}{secret}") == f"{around}{mask(secret)}\n{around}{mask(secret)}"


def printed(project, text):
    project.write("../text", text)
    project.run("exec", "t", "verify", "looked", "why", "--", "cat", "../text")


@pytest.mark.parametrize("text", [COLOURED, clean(COLOURED), json.dumps(COLOURED)[1:-1], f"ghp_\x1b(B{TOKEN[4:]}"])
def test_terminal_codes_hide_no_token(text):
    assert find_secret(text) == "GitHub Token" and mask(f"found {text} here") == "found [secret] here"


@pytest.mark.parametrize(
    "token", [f"ghs_15368_{jwt(3, 90)}", f"ghs_15368_{jwt(9, 90)}", f"ghs_Iv23liAb_{jwt(9, 400)}", jwt(9, 400)]
)
def test_a_token_with_dots_is_masked_whole(token):
    assert mask(f"used {token}. Then stopped") == "used [secret]. Then stopped"


@pytest.mark.parametrize(
    "text",
    [
        "test_parcels.py::test_weighs_the_parcel_before_it_is_sent_to_the_depot PASSED",
        "Passed MyCompanyOrderServiceTests.Orders.Should_return_the_total_for_no_items",
        "token=\x1b[31mnull\x1b[0m",
    ],
)
def test_names_and_colours_are_no_secrets(text):
    assert find_secret(text) is None


def test_no_runners_output_holds_a_secret():
    outputs = [json.loads(line)["output"] for line in (CASES / "outputs.jsonl").read_text().splitlines()]
    assert outputs and [found for output in outputs for found in secrets_by_line(output)] == []


def test_a_secret_in_kept_output_is_one_finding_and_is_shared_nowhere(project):
    printed(project, f"first\n{COLOURED}\n")
    printed(project, f"again {TOKEN}\n")
    [finding] = project.findings()
    assert (finding["rule"], finding["lines"]) == ("secret", [2]) and ".log:2" in finding["message"]
    shared = project.out("report", "--format", "html") + project.out("report") + project.out("check")
    assert "a1B2" not in shared and "[secret]" in shared
    assert "2 (GitHub Token)" in project.run("track", "t", status=1).stderr
    project.run("mark", "t:2", "ok")
    assert project.findings() == []


@pytest.mark.parametrize(("in_code", "level"), [("hunter2xyz", "note"), ("another", "warning")])
def test_a_tests_own_password_is_only_a_note(project, in_code, level):
    project.write("tests/test_login.py", f'log_in(password="{in_code}")\n')
    project.commit(at="2026-01-02T00:00:00Z")
    printed(project, '>   log_in(password="hunter2xyz")\n')
    assert [each["level"] for each in project.findings(notes=True) if each["rule"] == "secret"] == [level]
