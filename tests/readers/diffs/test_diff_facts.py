"""The plain facts of a diff."""

import pytest

from decisionlog.readers.diff import FileChange
from decisionlog.readers.diff_facts import diff_facts
from decisionlog.readers.testcode.changes import weakened_tests


def facts(*changes):
    files = [FileChange.of_texts(*change) for change in changes]
    found = diff_facts(files, weakened_tests(files).dropped)
    return [f"{fact.kind} {fact.name} {fact.detail}".strip() for fact in found]


POM = "<dependency><groupId>g</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
MANIFESTS = [
    ("requirements-dev.txt", "-r base.txt\n# none\nhttps://example.com/a.zip\n@", "{}[x]>={},<99 ; os_name=='nt'\n"),
    ("pyproject.toml", "[project]\ndependencies = [@]", "'{}~={}',"),
    ("pyproject.toml", "[tool.poetry.group.dev.dependencies]\n@", "{} = '^{}'\n"),
    ("setup.cfg", "[options]\ninstall_requires =\n@", "  {}=={}\n"),
    ("setup.py", "setup(install_requires=[@])", "'{}[x]>={}',"),
    ("web/package.json", '{"devDependencies": {@}}', '"{}": "^{}",'),
    ("Cargo.toml", "[target.'cfg(unix)'.dependencies]\n@", "{} = {{ version = '{}' }}\n"),
    ("go.mod", "module m\r\n\r\ngo 1.22\r\nrequire (\r\n@)\r\n", "\t{} v{}\r\n"),
    ("Gemfile", "source 'x'\n@", "gem '{}', '~> {}'\n"),
    ("build.gradle.kts", "dependencies {\n@}", '  implementation("g:{}:{}")\n'),
    ("pom.xml", "<project><dependencies>@</dependencies></project>", POM),
]


@pytest.mark.parametrize(("path", "frame", "entry"), MANIFESTS)
def test_dependencies_that_came_went_or_changed_major(path, frame, entry):
    def manifest(**versions):
        return frame.replace("@", "".join(entry.format(*pair) for pair in versions.items()))

    before = manifest(gone="1.0.0", big="1.9.0", young="0.3.1", small="2.1.0", patched="0.4.1")
    after = manifest(big="2.0.0", young="0.4.0", small="2.8.0", patched="0.4.9", new="1.0.0")
    assert [fact.replace("g:", "") for fact in facts((path, before, after))] == [
        "dependency-major big 1 → 2",
        "dependency-major young 0.3 → 0.4",
        "dependency-added new",
        "dependency-removed gone",
    ]


def test_what_is_no_change_of_dependency():
    moved = ("pyproject.toml", "", "[project]\ndependencies = ['py-yaml>=6']")
    assert facts(("requirements.txt", "Py_YAML==6.0\n", ""), moved) == []
    assert facts(("Cargo.toml", "[dependencies]\na = '1'\n", "[dependencies")) == []
    assert facts(("go.mod", "", "require a.io/b v1.0.0 // indirect\n")) == []
    assert facts(("tests/fixtures/package.json", None, '{"dependencies": {"a": "1"}}')) == []


def test_a_go_module_keeps_its_name_across_major_versions():
    change = ("go.mod", "require a.io/b v1.0.0\n", "require a.io/b/v2 v2.0.0\n")
    assert facts(change) == ["dependency-major a.io/b 1 → 2"]


def test_a_move_is_no_deletion():
    text = "a\nb\nc\nd\n"
    changes = [("a.md", text, None), ("docs/b.md", None, text + "e\n"), ("c.md", "x\n", None), ("d.md", None, "y\n")]
    assert facts(*changes) == ["file-deleted c.md"]


def test_migrations():
    changes = [
        ("app/migrations/0002_tax.py", None, "x = 1\n"),
        ("app/migrations/__init__.py", None, ""),
        ("db/migrate/20260101_a.rb", "a\n", "b\n"),
    ]
    assert facts(*changes) == [
        "migration app/migrations/0002_tax.py added",
        "migration db/migrate/20260101_a.rb edited",
    ]


@pytest.mark.parametrize(
    ("path", "before", "after", "names"),
    [
        ("a.py", "def a(): pass\ndef _b(): pass\nclass C:\n  def d(self): pass\nlog = 1\nE = 1\n", "", "C E a"),
        ("a.py", "class C:\n  def d(self): pass\n  def e(self): pass\n", "class C:\n  def e(self): pass\n", "C.d"),
        ("a.py", "def a(): pass\ndef b(): pass\n", "from other import a\nb = a\n", ""),
        ("p/_a.py", "def a(): pass\n", "", ""),
        ("p/__init__.py", "import os\nfrom .a import b, c\n", "from .a import b\n", "c"),
        ("a.ts", "export function a() {}\nfunction b() {}\nexport type C = 1\n", "function a() {}\n", "C a"),
        ("a.js", "export function a() {}\n", "function b() {}\nexport { b as a }\n", ""),
        ("a.js", "module.exports = { a, b: c }\n", "module.exports = { a }\n", "b"),
        ("a.go", "package a\nfunc A() {}\nfunc b() {}\nfunc (t *T) M() {}\nconst C = 1\n", "package a\n", "A C T.M"),
        ("a.go", "package main\nfunc A() {}\n", "package main\n", ""),
        ("a.rs", "pub fn a() {}\npub(crate) fn b() {}\nimpl T { pub fn m() {} }\npub use x::Y;\n", "", "T.m Y a"),
        ("A.java", "public class A { public void a() {}\nvoid b() {} }\n", "public class A {}\n", "A.a"),
        ("a.rb", "class A\n def a; end\n private\n def b; end\nend\n", "class A\n def c; end\nend\n", "A.a"),
    ],
)
def test_public_names_that_were_removed(path, before, after, names):
    assert facts((path, before, after)) == [f"name-removed {name}" for name in names.split()]


def test_a_name_that_moved_is_not_removed():
    assert facts(("a.py", "def tax(): pass\nx = 1\n", "x = 1\n"), ("b.py", None, "def tax():\n  return 2\n")) == []


TAX = "def test_tax():\n    assert tax(50) == 5\n"
TOTAL = "def test_total():\n    assert total('a', 2) == 4\n"


def test_tests_that_were_removed_or_skipped():
    assert facts(("test_a.py", TAX + TOTAL, "@pytest.mark.skip\n" + TOTAL)) == [
        "test-skipped test_total",
        "test-removed test_tax",
    ]
    once = "@pytest.mark.skipif(WINDOWS, reason='')\n" + TAX
    assert facts(("test_a.py", once, "@pytest.mark.skipif(LINUX, reason='')\n" + once)) == ["test-skipped test_tax"]


def test_a_test_that_moved_to_a_new_file_is_not_removed():
    skipped = "@pytest.mark.skip\n" + TAX
    assert facts(("test_a.py", skipped + TOTAL, TOTAL), ("test_b.py", None, skipped)) == []
