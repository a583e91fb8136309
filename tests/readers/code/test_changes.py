import pytest

from decisionlog.readers.code.changes import changes_in
from decisionlog.readers.diff import FileChange


def changes(path, before, after):
    return changes_in(FileChange.of_texts(path, before, after))


def summary(path, before, after):
    return [f"{change.kind} {change.unit} {change.name}" for change in changes(path, before, after)]


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "def f(a):\n  return g(a,'x')\n", 'def f(a):\n    """Doc."""\n    # why\n    return (g(a, "x",))\n'),
        ("a.py", "def f(a, b=1): return a, b\n", "def f(a: int, b: int = 1) -> tuple: return (a, b)\n"),
        ("a.py", "def f(a): return a\n", "from x import Cart\ndef f(a: Cart): return a\n"),
        ("a.py", "X = 1\n", "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import x\nX: int = 1\n"),
        ("a.py", "import b, a\nfrom c import d, e\n", "from c import (e, d,)\nimport a\nimport b\n"),
        ("a.py", "def f(): return 1\ndef g(): return 2\n", "def g(): return 2\ndef f(): return 1\n"),
        ("a.py", "def f(a): return f'{a}!'\n", 'def f(a): return f"{a}!"\n'),
        ("a.py", "class A:\n    x = 1\n", "class A:\n    x = 1\n    @abstractmethod\n    def f(self): raise X\n"),
        ("a.py", "x = 1\n", "x = 1\ndef f(): ...\n"),
        ("a.js", "const f = x => g('a', [x])", 'const f = (x) => g("a", [x,]);'),
        ("a.js", "import {a, b} from 'x'", 'import { b, a } from "x";'),
        ("a.ts", "function f(a, b) { return a }", "function f<T>(a: T, b?: number): T { return a! as T }"),
        ("a.ts", "let a = 1", "import type {B} from 'b'\nexport interface C { c: B }\ntype D = C\nlet a: D = 1"),
        ("a.tsx", "const A = () => <b>hi</b>", "const A = () => (\n  <b>\n    hi\n  </b>\n)"),
        ("a.go", 'package a\nimport "b"\nimport "c"\n', '// Doc.\npackage a\nimport (\n"c"\n"b"\n)\n'),
        ("a.rs", "use a::{b, c};\nfn f() { g() }", "use a::c;\nuse a::b;\n/// Doc.\n#[inline]\nfn f() {\n    g()\n}"),
        ("a.rs", "fn f() { g() }", "fn f() { g() }\n#[cfg(test)]\nmod tests { #[test] fn t() { f() } }"),
        ("A.java", "interface A { int f(); }", "/** Doc. */ interface A { int f(); int g(); }"),
        ("a.rb", "def f(a)\n  'x'\nend\n", '# Doc.\ndef f(a)\n    "x"\nend\n'),
    ],
)
def test_what_cannot_alter_a_result_is_no_change(path, before, after):
    assert summary(path, before, after) == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "def f():\n  if a:\n    b()\n  c()\n", "def f():\n  if a:\n    b()\n    c()\n"),
        ("a.py", "def f(): return (a + b) * c\n", "def f(): return a + b * c\n"),
        ("a.py", "def f(): return (a,)\n", "def f(): return (a)\n"),
        ("a.py", "def f(): return 'a b'\n", "def f(): return 'a  b'\n"),
        ("a.py", "def f(): return f'a\\n{b}c'\n", "def f(): return f'x\\n{b}c'\n"),
        ("a.py", "def f(): return f'{b:.2f}'\n", "def f(): return f'{b:.3f}'\n"),
        ("a.py", "def f(): return a[1:]\n", "def f(): return a[:1]\n"),
        ("a.py", "def f(): return comment\n", "def f(): return other\n"),
        ("a.py", "def f(): return 1\n", "@cache\ndef f(): return 1\n"),
        ("a.js", "function f() { const [, a] = b }", "function f() { const [a] = b }"),
        ("a.js", "function f() { return `a${b}` }", "function f() { return `c${b}` }"),
        ("a.js", "function f() { return /a/g }", "function f() { return /a/i }"),
        ("a.go", 'package a\nfunc f() { g("a\\n") }\n', 'package a\nfunc f() { g("b\\n") }\n'),
        ("a.rs", 'fn f() { g!("a", x) }', 'fn f() { g!("a", y) }'),
        ("a.rs", "fn f() { m!($a) }", "fn f() { m!(a) }"),
        ("a.rb", "def f\n  'a\\n'\nend\n", 'def f\n  "a\\n"\nend\n'),
        ("a.rb", "def f\n  <<~A\n    one\n  A\nend\n", "def f\n  <<~A\n    two\n  A\nend\n"),
    ],
)
def test_a_small_edit_is_not_taken_for_formatting(path, before, after):
    assert summary(path, before, after) == ["edited function f"]


@pytest.mark.parametrize(
    ("path", "source", "name"),
    [
        ("a.py", "class Cart:\n    def total(self):\n        def inner(): return 1\n", "Cart.total"),
        ("a.py", "if WINDOWS:\n    def f(): return 1\n", "f"),
        ("a.js", "export const f = async () => 1", "f"),
        ("a.js", "exports.f = function () { return 1 }", "f"),
        ("a.js", "module.exports = { a: 0, f() { return 1 } }", "f"),
        ("a.js", "const cart = { total: () => 1 }", "cart.total"),
        ("a.js", "Cart.prototype.total = function () { return 1 }", "Cart.total"),
        ("a.js", "(function () { function f() { return 1 } })()", "f"),
        ("a.js", "export default function () { return 1 }", "default"),
        ("a.ts", "export class Cart { private total = (): number => 1 }", "Cart.total"),
        ("a.ts", "namespace Shop { export function f() { return 1 } }", "Shop.f"),
        ("a.go", "package a\nfunc (c *Cart[T]) Total() int { return 1 }\n", "Cart.Total"),
        ("a.rs", "impl<T> Sum for Cart<T> { fn total(&self) -> u8 { 1 } }", "Cart.total"),
        ("A.java", "enum Cart { A; int total() { return 1; } }", "Cart.total"),
        ("a.rb", "module Shop\n  class Cart\n    def self.total = 1\n  end\nend\n", "Shop.Cart.total"),
    ],
)
def test_the_outermost_named_function_is_the_change(path, source, name):
    assert summary(path, source, source.replace("1", "2")) == [f"edited function {name}"]


def test_what_is_known_of_an_edited_function():
    before = "def tax(n):\n    a = old(n)\n    return a\n"
    after = "\ndef tax(n, rate):\n    # why\n    a = new(n)\n\n    return a\n"
    (change,) = changes("a.py", before, after)
    assert (change.lines, change.changed_lines) == ((2, 6), (2, 4))
    assert (change.uses - change.used, change.used - change.uses) == ({"new", "rate"}, {"old"})
    assert change.defines == {"tax"}
    assert change.signature_changed
    assert not change.only_removes


def test_a_key_follows_only_the_code_of_its_change():
    def key(before, after):
        return changes("a.py", before, after)[-1].key

    plain = key("def f(): return 1\n", "def f(): return 2\n")
    assert plain == key("X = 1\ndef f(): return 1\n", "X = 2\ndef f():\n    return 2  # two\n")
    assert plain != key("def f(): return 1\n", "def f(): return 3\n")


def test_removals():
    before = "def f():\n    check()\n    return 1\ndef g(): return 2\ndef h(): return 3\n"
    edit, deletion = changes("a.py", before, "def f():\n    return 1\ndef h(): return 3\n")
    assert (edit.only_removes, edit.changed_lines) == (True, ())
    assert (deletion.kind, deletion.only_removes, deletion.lines) == ("deleted", True, (3, 3))
    assert {change.lines for change in changes("a.py", before, None)} == {(1, 1)}


@pytest.mark.parametrize(
    ("path", "before", "after", "defines", "is_declaration"),
    [
        ("a.py", "", "from a import b as c\n", {"c"}, True),
        ("a.py", "", "RATE = 5\n", {"RATE"}, True),
        ("a.py", "RATE = 4\n", "RATE = 5\n", {"RATE"}, False),
        ("a.py", "", "settings.debug = True\n", {"debug"}, False),
        ("a.py", "", "register(f)\n", set(), False),
        ("a.js", "module.exports = { a }", "module.exports = { a, b }", {"exports"}, True),
        ("a.js", "const A = { b: 1 }", "const A = { b: 1, c: 2 }", {"A", "b", "c"}, False),
        (
            "a.go",
            "package a\ntype T struct{ a int }\n",
            "package a\ntype T struct{ a, b int }\n",
            {"T", "a", "b"},
            True,
        ),
        ("a.rs", "enum E { A }", "enum E { A, B }", {"E", "A", "B"}, True),
        ("A.java", "class A { int b = 1; }", "class A { int b = 2; }", {"b"}, False),
    ],
)
def test_blocks(path, before, after, defines, is_declaration):
    (change,) = changes(path, before, after)
    assert (change.unit, change.defines, change.is_declaration) == ("block", defines, is_declaration)


@pytest.mark.parametrize(
    ("path", "after"),
    [("src/a.c", "int a;\n"), ("src/a.py", "def (:\n"), ("src/a.py", "a = " + "b + " * 3000 + "c\n")],
    ids=["unknown language", "syntax error", "deep nesting"],
)
def test_a_file_that_cannot_be_split_is_one_change(path, after):
    assert summary(path, "\n", after) == [f"edited file {path.removeprefix('src/')}"]


def test_only_a_file_that_is_not_utf8_loses_its_functions():
    assert summary("a.py", "", "def f(): return '\ufffd'\n") == ["added function f"]
    latin = FileChange("a.py", bytes, lambda: b"def f(): return '\xe9'\n")
    assert [change.unit for change in changes_in(latin)] == ["file"]
