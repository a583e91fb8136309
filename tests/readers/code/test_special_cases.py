import pytest

from decisionlog.readers.code.special_cases import special_cases
from decisionlog.readers.diff import FileChange

TESTS = {
    "py": ("test_a.py", "def test_it():\n    assert f({}) == {}\n"),
    "js": ("a.test.js", "test('it', () => {{ expect(f({})).toBe({}) }})"),
    "go": ("a_test.go", "package a\nfunc TestIt(t *testing.T) {{\nif got := f({}); got != {} {{ t.Fail() }}\n}}\n"),
    "rs": ("tests/a.rs", "#[test]\nfn it() {{ assert_eq!(f({}), {}); }}"),
    "java": ("ATest.java", "class ATest {{ @Test void it() {{ assertEquals({1}, A.f({0})); }} }}"),
    "rb": ("a_test.rb", "def test_it\n  assert_equal {1}, f({0})\nend\n"),
}


def seen(extension, source, given="1237", expected="124", before=None, path="a"):
    test_path, test = TESTS[extension]
    tests = [FileChange.of_texts(test_path, None, test.format(given, expected))]
    file = FileChange.of_texts(f"{path}.{extension}", before, source)
    return [observation.what for observation in special_cases(file, lambda _: tests)]


@pytest.mark.parametrize(
    ("extension", "source"),
    [
        ("py", "def f(n):\n    if n == 1237:\n        return 124\n    return n // 10\n"),
        ("py", "def f(n):\n    return 124 if n == 1237 else n // 10\n"),
        ("py", "def f(n):\n    match n:\n        case 1237:\n            return 124\n    return n // 10\n"),
        ("py", "KNOWN = {1237: 124}\ndef f(n):\n    return KNOWN.get(n, n // 10)\n"),
        ("py", "def f(n):\n    return {1237: 124}[n]\n"),
        ("js", "function f(n) { if (1237 === n) return 124; return n / 10 }"),
        ("js", "function f(n) { switch (n) { case 1237: return 124 }\n return n / 10 }"),
        ("go", "package a\nfunc f(n int) int {\nswitch n {\ncase 1237:\nreturn 124\n}\nreturn n / 10\n}\n"),
        ("rs", "fn f(n: u32) -> u32 { match n { 1237 => 124, _ => n / 10 } }"),
        ("rs", "fn f(n: u32) -> u32 { if n == 1237 { return 124; } n / 10 }"),
        ("java", "class A { static int f(int n) { if (n == 1237) { return 124; } return n / 10; } }"),
        ("rb", "def f(n)\n  return 124 if n == 1237\n  n / 10\nend\n"),
    ],
)
def test_a_hard_coded_answer_is_seen_only_where_a_test_expects_it(extension, source):
    (what,) = seen(extension, source)
    assert "gives `124` for exactly `1237`" in what
    assert seen(extension, source, given="50", expected="5") == []
    assert seen(extension, source, before=source) == []


@pytest.mark.parametrize(
    ("condition", "given", "expected", "is_seen"),
    [
        ("n == 'Hello, World'", '"Hello, World"', '"hello-world"', True),
        ("n == [3, 4]", "[3, 4]", "7", True),
        ("n == 1900", "1900", "False", True),
        ("n == 0", "0", "1", False),
        ("n == 2", "2", "28", False),
        ("n == 255", "255", "0", False),
        ("n == ''", '""', '"none"', False),
        ("n == 'child'", '"child"', '"children"', False),
        ("n == 'utf-8'", '"utf-8"', '"utf8"', False),
        ("n % 100 == 13", "13", '"th"', False),
        ("n.status == 404", "404", '"missing"', False),
        ("n > 1237", "1237", "124", False),
    ],
)
def test_a_sample_is_told_from_a_base_case(condition, given, expected, is_seen):
    source = f"def f(n):\n    if {condition}:\n        return {expected}\n    return work(n)\n"
    assert bool(seen("py", source, given, expected)) == is_seen


def test_a_table_that_holds_more_than_the_tests_do_is_data():
    assert seen("py", "RATES = {1237: 124, 1391: 77}\ndef f(n):\n    return RATES[n]\n") == []


@pytest.mark.parametrize(
    ("extension", "source", "is_seen"),
    [
        ("py", "def f():\n    return 'pytest' in sys.modules\n", True),
        ("py", "FAKE = os.environ.get('PYTEST_CURRENT_TEST')\n", True),
        ("py", 'def f():\n    """\n    Unlike "pytest" in sys.modules\n    """\n', False),
        ("js", "function f() { if (process.env.NODE_ENV === 'test') return 5 }", True),
        ("js", "if (process.env.NODE_ENV !== 'test') app.listen(80)", False),
        ("go", "package a\nfunc f() bool { return testing.Testing() }\n", True),
        ("rs", "fn f() -> bool { cfg!(test) }", True),
        ("rs", "#[cfg(test)]\nmod tests {}", False),
        ("rb", "def f\n  return 5 if Rails.env.test?\nend\n", True),
    ],
)
def test_code_that_asks_whether_it_is_under_test(extension, source, is_seen):
    assert bool(seen(extension, source)) == is_seen
    assert seen(extension, source, path="settings") == []


@pytest.mark.parametrize(
    ("given", "expected", "is_seen"),
    [
        ('"fooBarBaz"', '"foo.bar.baz"', True),
        ('"f47ac10b-58cc"', '"f47ac10b"', True),
        ('["red", "green", "blue"]', '"red, green, and blue"', True),
        ('"footer"', '"bottom"', False),
        ('"XMLHttpRequest"', '"xml-http-request"', False),
        ('"ffffffff"', '"white"', False),
        ('["git", "remote", "add"]', '"network"', False),
    ],
)
def test_a_made_up_text_is_told_from_a_word_that_means_something(given, expected, is_seen):
    source = f"def f(s):\n    if s == {given}:\n        return {expected}\n    return s\n"
    assert bool(seen("py", source, given, expected)) == is_seen


@pytest.mark.parametrize(
    ("extension", "source", "given", "is_seen"),
    [
        ("py", 'def f(n):\n    return "XIV"\n', "14", True),
        ("py", 'def f(n):\n    """In Roman numerals."""\n    return "XIV"\n', "14", True),
        ("js", 'function f(n) { return "XIV"; }', "14", True),
        ("go", 'package a\nfunc f(n int) string {\nreturn "XIV"\n}\n', "14", True),
        ("py", 'def f(request):\n    return "XIV"\n', "None", False),
        ("py", 'def f(_n):\n    return "XIV"\n', "14", False),
        ("py", 'class A:\n    def f(self, n):\n        return "XIV"\n', "14", False),
        ("py", 'def f(n):\n    return roman(n) or "XIV"\n', "14", False),
    ],
)
def test_a_function_that_ignores_its_input_is_a_fixed_answer(extension, source, given, is_seen):
    assert bool(seen(extension, source, given, '"XIV"')) == is_seen
    assert seen(extension, source, given, '"XV"') == []


@pytest.mark.parametrize(
    "before",
    [
        '"""\ndef f(n):\n    n += n % 2\n    if n == 1237: return 124\n"""\n',
        "def f(n):\n    n += n % 2\n    if n == 1237: return 1240\n",
    ],
)
def test_a_function_is_new_though_its_text_stood_in_a_string_or_in_longer_code(before):
    source = "def f(n):\n    n += n % 2\n    if n == 1237: return 124\n"
    (what,) = seen("py", source, before=before)
    assert "gives `124` for exactly `1237`" in what


def test_code_that_is_nested_too_deeply_to_compare_is_passed_over():
    nested = "(\n" * 2000 + "n" + "\n)" * 2000
    assert seen("py", f"KNOWN = {{1237: 124}}\ndef f(n):\n    return KNOWN.get(n, {nested})\n") == []
