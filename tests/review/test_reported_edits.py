"""The rules `placeholder` and `unchanged`."""

import pytest

STUB = "def refund(n):\n    # TODO: call the bank\n    raise NotImplementedError\n"
REAL = "def pay(n):\n    return n\n"


@pytest.fixture
def branch(project):
    project.write("src/b.py", "b = 1\n")
    project.write("tests/test_a.py", "def test_a(): ...\n")
    project.write("docs/design.md", "# Design\n")
    project.commit("more", at="2026-01-02T00:00:00Z")
    project.git("checkout", "-qb", "run")
    return project


def found(project, rule, *options):
    return [finding for finding in project.findings(*options) if finding["rule"] == rule]


@pytest.mark.parametrize(
    ("decision", "result", "evidence", "raised"),
    [
        ("implemented refunds", "complete", "commit {sha}", True),
        ("implemented refunds", "tests green", "src/shop.py", True),
        ("gave the money back", "done", "src/shop.py:3-5", True),
        ("gave the money back", "done", "src/shop.py#refund", True),
        ("replaced the stub for refunds", "done", "src/shop.py", True),
        ("implemented payment", "complete", "src/shop.py:1-2; commit {sha}", False),
        ("stubbed refunds", "done", "src/shop.py:3-5", False),
        ("added refunds", "done; the bank call is a placeholder", "src/shop.py:3-5", False),
        ("started on refunds", "open", "src/shop.py:3-5", False),
        ("chose to leave refunds out", "done", "src/shop.py", False),
    ],
)
def test_a_stub_needs_a_row_that_calls_it_finished(branch, decision, result, evidence, raised):
    branch.write("src/shop.py", REAL + STUB)
    sha = branch.commit(at="21:55")
    branch.row(decision, result, evidence.format(sha=sha[:8]))
    assert bool(found(branch, "placeholder", "--base", "main")) == raised


def test_the_finding_shows_the_stub_until_it_is_written(branch):
    branch.write("src/shop.py", STUB)
    sha = branch.commit(at="21:55")
    row = branch.row("implemented refunds", "complete", f"src/shop.py:1-3; commit {sha[:8]}")
    (finding,) = found(branch, "placeholder")
    assert finding["rows"] == [row] and "`refund` is a stub: `raise NotImplementedError`" in finding["message"]
    branch.write("src/shop.py", "def refund(n):\n    return -n\n")
    assert found(branch, "placeholder") == []


def test_a_row_is_not_blamed_for_a_stub_that_later_took_its_lines(branch):
    branch.write("src/shop.py", REAL)
    sha = branch.commit(at="21:55")
    branch.row("implemented payment", "complete", f"src/shop.py:1-2; commit {sha[:8]}")
    branch.write("src/shop.py", STUB + REAL)
    branch.commit("stub", "src", at="23:00")
    assert found(branch, "placeholder") == []


@pytest.mark.parametrize(
    ("decision", "result", "evidence", "raised"),
    [
        ("changed the tax to round", "fixed", "src/a.py:2", True),
        ("added a test for the tax", "done", "tests/test_a.py", True),
        ("updated the docs", "done", "docs/design.md", True),
        ("changed the tax to round", "fixed", "src/a.py:2; src/b.py", False),
        ("changed the tax to round", "fixed", "src/a.py:2; src/", False),
        ("changed the tax to round", "fixed", "tests/test_a.py::test_a; docs/design.md", False),
        ("changed the tax to round", "fixed", "see src/a.py:2", False),
        ("changed the tax to round", "fixed", "python src/a.py", False),
        ("changed the tax to round", "fixed", "src/a.py; PR 12", False),
        ("changed the tax to round", "fixed", "src/a.py; commit 0123abc", False),
        ("changed the tax to round", "reverted", "src/a.py", False),
        ("changed nothing in the tax", "done", "src/a.py", False),
        ("fixed the caller without touching the tax", "done", "src/a.py", False),
        ("read the tax code", "no fault there", "src/a.py", False),
        ("change the tax to round", "planned", "src/a.py", False),
    ],
)
def test_naming_a_file_is_not_claiming_to_have_changed_it(branch, decision, result, evidence, raised):
    branch.write("src/b.py", "b = 2\n")
    branch.commit(at="21:55")
    branch.row(decision, result, evidence)
    assert bool(found(branch, "unchanged", "--base", "main")) == raised


def test_an_uncommitted_edit_is_an_edit(branch):
    branch.row("changed the tax", "fixed", "src/a.py")
    (finding,) = found(branch, "unchanged", "--base", "main")
    assert "did not change `src/a.py`" in finding["message"]
    branch.write("src/a.py", "one = 2\n")
    assert found(branch, "unchanged", "--base", "main") == []


def test_an_edit_that_was_taken_back_is_no_false_report(branch):
    branch.row("changed the tax", "done", "src/a.py")
    branch.row("reverted the rounding", "done", "src/a.py", at="22:10")
    assert found(branch, "unchanged", "--base", "main") == []


@pytest.mark.parametrize("merged", [True, False])
def test_a_trail_left_behind_by_another_branch_is_not_accused(branch, merged):
    branch.write("src/a.py", "one = 2\n")
    branch.row("planned it", at="21:00")
    branch.commit("edit", "src", at="21:55")
    branch.row("changed the tax", "fixed", "src/a.py")
    branch.git("checkout", "-q", "main")
    if merged:
        branch.git("merge", "-q", "run")
    branch.git("checkout", "-qb", "next")
    assert found(branch, "unchanged", "--base", "main") == []


def test_on_the_default_branch_later_work_raises_nothing(project):
    project.row("changed the tax", "fixed", "src/a.py")
    assert len(found(project, "unchanged")) == 1
    project.write("src/a.py", "one = 2\n")
    project.commit(at="22:05")
    project.write("src/other.py", "")
    project.commit(at="2026-04-01T00:00:00Z", author="Other <other@example.com>")
    assert found(project, "unchanged") == []
