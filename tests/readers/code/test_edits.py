import pytest

from decisionlog.readers.code.changes import changes_in
from decisionlog.readers.code.edits import NoDefault, emptied, faults, taken_back
from decisionlog.readers.diff import FileChange


def back(path, before, after, *names):
    file = FileChange.of_texts(path, before, after)
    return taken_back(file, [change for change in changes_in(file) if not names or change.name in names])


def run(source):
    namespace = {}
    exec(source, namespace)
    return namespace


def test_only_the_chosen_change_is_taken_back_and_the_rest_keeps_its_bytes():
    before = "def f():\n    return 1\ndef g():\n    return 1\n"
    after = "\ufeff# é😀\r\ndef f():\r\n    return 2\r\ndef g():\r\n    return 2\r\n"
    assert back("a.py", before, after, "f") == after.replace("2", "1", 1)


def test_old_code_comes_back_with_the_import_and_helper_that_it_used():
    before = "from math import floor\ndef half(n): return floor(n / 2)\ndef f(n): return half(n)\n"
    after = "from math import ceil\ndef f(n): return ceil(n / 2)\n"
    assert run(back("a.py", before, after, "f"))["f"](3) == 1
    assert "ceil" not in back("a.py", before, after)


def test_a_deleted_method_is_put_back_at_the_new_indentation():
    before = "class A:\n  def f(self):\n    return 1\n  def g(self):\n    return 2\n"
    after = "class A:\n    def g(self):\n        return 2\n"
    assert run(back("a.py", before, after))["A"]().f() == 1


def test_a_new_file_keeps_what_its_signatures_need():
    source = "import math\nRATE = 2\nprint(1)\nclass A:\n    b = 1\n    def f(self, r=RATE):\n        return math.pi\n"
    text = back("a.py", None, source)
    assert run(text)["A"]().f() is None
    assert "print" not in text


def test_whole_files():
    assert back("a.c", None, "int a;") is None
    assert back("a.c", "int a;", "int b;") == "int a;"
    assert back("a.py", "def f(): return 1\n", None) == "def f(): return 1\n"


def test_inline_tests_stay():
    tests = "\n#[cfg(test)]\nmod tests { #[test] fn t() { assert_eq!(f(), 2) } }"
    assert back("a.rs", "fn f() -> u8 { 1 }", "fn f() -> u8 { 2 }" + tests) == "fn f() -> u8 { 1 }" + tests


def test_go_gets_the_imports_that_it_demands():
    before = 'package a\nimport "strings"\nfunc f(s string) string { return strings.ToUpper(s) }\n'
    after = 'package a\nimport "fmt"\nfunc f(s string) string { return fmt.Sprint(s) }\n'
    text = back("a.go", before, after, "f")
    assert 'import _ "fmt"' in text
    assert 'import "strings"' in text


def test_a_deleted_member_of_an_object_gets_its_comma():
    text = back("a.js", "const o = { f() { a() }, g() { b() } }", "const o = { f() { a() } }")
    assert "".join(text.split()) == "consto={f(){a()},g(){b()}}"


@pytest.mark.parametrize(
    ("path", "source", "bodies"),
    [
        ("a.py", "def is_odd(n): @\n", ["return None", "return True"]),
        ("a.py", "def __len__(self): @\n", ["return 0"]),
        ("a.js", "const f = () => @", ["{ return undefined; }"]),
        ("a.ts", "function f(): boolean { @ }", ["{ return undefined as any; }", "{ return true; }"]),
        ("a.go", "package a\nfunc f() (T, bool, error) { @ }\n", ["*new(T), false, nil", "*new(T), true, nil"]),
        ("a.rs", "fn f() -> io::Result<(u8, Option<T>)> { @ }", ["Ok((0, None,))"]),
        ("a.rs", "enum E { A(u8), B }\nfn f() -> E { @ }", ["{ E::B }"]),
        ("a.rs", "struct S { a: Vec<u8> }\nimpl S { fn f() -> Self { @ } }", ["Self { a: Default::default() }"]),
        ("A.java", "class A { long f() { @; } }", ["return 0;", "return 1;"]),
        ("A.java", "class A extends B { final int b; A() { super(1); @; } }", ["{ super(1); this.b = 0; }"]),
        ("a.rb", "def odd?\n  @\nend\n", ["nil", "true"]),
    ],
)
def test_emptied(path, source, bodies):
    file = FileChange.of_texts(path, source.replace("@", "old()"), source.replace("@", "work()"))
    texts = emptied(file, *changes_in(file))
    assert len(texts) == len(bodies)
    assert all(body in text and "work" not in text for body, text in zip(bodies, texts, strict=True))


def test_an_emptied_generator_or_context_manager_throws_nothing():
    source = "import contextlib\ndef f(): yield 1\n@contextlib.contextmanager\ndef g(): yield 1\n"
    namespace = run(back("a.py", None, source))
    assert list(namespace["f"]()) == []
    with namespace["g"]() as value:
        assert value is None


def test_a_type_from_another_file_has_no_default():
    with pytest.raises(NoDefault, match="`f`"):
        back("a.rs", None, "fn f() -> Socket { open() }")


def planted(before, after, path="a.py"):
    file = FileChange.of_texts(path, before, after)
    return faults(file, *changes_in(file))


def test_faults_are_spread_over_the_changed_lines():
    after = "def f(n):\n    if n < 3:\n        note(n)\n    log.info(n + 1)\n    return n * 2\n"
    found = planted("def f(n):\n    return n * 2\n", after)
    assert [(fault.line, fault.what) for fault in found] == [
        (2, "`<` became `>=`"),
        (3, "`note(n)` was dropped"),
        (2, "`3` became `4`"),
    ]
    assert found[0].text == after.replace("<", ">=")


def test_no_fault_touches_a_path_a_message_or_code_that_deletes():
    assert planted(None, "def f(p):\n    if p != HOME:\n        shutil.rmtree(p)\n") == []
    assert planted(None, "def f():\n    a = root_dir / 'cache'\n") == []
    assert [fault.what for fault in planted(None, "def f():\n    raise KeyError('no')\n")] == [
        "`raise KeyError('no')` was dropped"
    ]


def test_a_name_that_is_required_again_is_not_declared_twice():
    before = "const { a, b } = require('x')\nfunction f() { return a(b) }\n"
    after = "const { a, c } = require('x')\nfunction f() { return a(c) }\n"
    assert back("a.js", before, after, "f").count("require") == 2
    assert 'const { b } = require("x");' in back("a.js", before, after, "f")


def test_a_type_that_is_used_by_two_of_its_names_stays():
    after = "package a\ntype T struct{ b int }\nfunc f(b T) int { return b.b }\n"
    assert back("a.go", "package a\n", after) == after.replace("b.b", "0")


def test_a_variable_that_joined_a_group_is_not_declared_twice():
    before = "package a\nvar b int\nfunc f() int { return b }\n"
    after = "package a\nvar (\nb int\nc int\n)\nfunc f() int { return b + c }\n"
    assert back("a.go", before, after) == before


def test_a_method_does_not_stand_in_for_an_import_of_its_name():
    before = 'package a\nimport "bytes"\nfunc f() { bytes.Clone(nil) }\n'
    after = "package a\nfunc f() { v.bytes() }\nfunc (v V) bytes() { g() }\n"
    assert 'import "bytes"' in back("a.go", before, after, "f")
