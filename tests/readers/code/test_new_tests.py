import pytest

from decisionlog.readers.code.new_tests import new_tests
from decisionlog.readers.diff import FileChange


def found(path, after, before=None):
    return new_tests(FileChange.of_texts(path, before, after))


def test_added_and_edited_tests_are_listed_and_untouched_ones_are_not():
    before = "def test_a(): assert a() == 1\ndef test_b(): assert b() == 1\n"
    added = "def test_c():\n    with patch('shop.total'): assert refund() == 1\n"
    edited, new = found("test_a.py", before.replace("b() == 1", "b() == 2") + added, before)
    assert (edited.name, edited.is_added) == ("test_b", False)
    assert (new.name, new.line, new.is_added, new.mocked) == ("test_c", 3, True, {"total"})
    assert "refund" in new.calls


def test_inline_tests():
    (test,) = found("src/a.rs", "fn f() {}\n#[cfg(test)]\nmod tests {\n#[test]\nfn t() { assert!(f()) }\n}")
    assert (test.name, test.groups, test.asserts_nothing) == ("t", ("tests",), False)


@pytest.mark.parametrize(
    ("path", "source", "asserts_nothing", "is_tautology"),
    [
        ("test_a.py", "def test_a(): refund(1)\n", True, False),
        ("test_a.py", "def test_a():\n    refund(1)\n    assert True\n", False, True),
        ("test_a.py", "def test_a(): check_refund(1)\n", False, False),
        ("test_a.py", "def same(a): other(a)\ndef test_a(): same(1)\n", False, False),
        ("test_a.py", "from .helpers import same\ndef test_a(): same(1)\n", False, False),
        ("test_a.py", "class TestA(Base):\n    def test_a(self): self.round_trip(1)\n", False, False),
        ("a.test.js", "it('refunds', () => { refund(1) })", True, False),
        ("a.test.js", "it('refunds', () => { expect(1).toBe(1) })", False, True),
        ("a_test.go", "package a\nfunc TestA(t *testing.T) { Refund(1) }\n", True, False),
        ("a_test.go", "package a\nfunc TestA(t *testing.T) { same(t, Refund(1)) }\n", False, False),
    ],
)
def test_whether_a_test_can_fail(path, source, asserts_nothing, is_tautology):
    (test,) = found(path, source)
    assert (test.asserts_nothing, test.is_tautology) == (asserts_nothing, is_tautology)
