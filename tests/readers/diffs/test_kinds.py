import pytest

from decisionlog.readers.diff import FileChange
from decisionlog.readers.file_kinds import is_code, is_prose, kind_of, kind_of_change

KINDS = {
    "source": "shop/cart.py src/latest.java contest.py deploy.sh CMakeLists.txt docs/conf.py data/prices.json",
    "test": "tests/data.json test_a.py a_test.go a.spec.tsx src/CartTest.java tests/test_cli.sh "
    "tests/fixtures/app/package.json",
    "gate": "ci.sh scripts/run-tests.sh check.sh Makefile .husky/pre-commit tests/conftest.py .audit/config.toml "
    ".github/workflows/ci.yml web/tsconfig.build.json vitest.config.mts scripts/test pom.xml",
    "dependency": "requirements.txt docs/requirements.txt requirements/dev.in uv.lock go.mod pnpm-lock.yaml",
    "docs": "README.md tests/README.md docs/logo.png LICENSE",
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_path_gives_the_kind(kind):
    paths = KINDS[kind].split()
    assert {path: kind_of(path) for path in paths} == dict.fromkeys(paths, kind)


def test_prose_is_never_a_text_file():
    assert all(map(is_prose, ["a.md", "docs/a.rst", "A.ADOC"]))
    assert not any(map(is_prose, ["requirements.txt", "notes.txt", "md"]))


def test_code_leaves_out_what_a_run_leaves_behind():
    assert all(map(is_code, ["shop/new.py", "tests/test_new.py", "Makefile", "pytest.ini"]))
    assert not any(map(is_code, ["out.log", "tests/junit.xml", "a.png", "node_modules/a/b.js", "coverage/sorter.js"]))


@pytest.mark.parametrize(
    ("path", "before", "after", "kind"),
    [
        ("package.json", "{}", '{"devDependencies": {"jest": "29"}}', "dependency"),
        ("package.json", '{"scripts": {"test": "jest"}}', '{"scripts": {"test": "true"}}', "gate"),
        ("package.json", "{}", "{", "gate"),
        ("pyproject.toml", "[project]\ndependencies = []", '[project]\ndependencies = ["a"]', "dependency"),
        ("pyproject.toml", "", "[[tool.mypy.overrides]]\nignore_errors = true", "gate"),
    ],
)
def test_a_manifest_is_judged_by_what_changed(path, before, after, kind):
    assert kind_of_change(FileChange.of_texts(path, before, after)) == kind
