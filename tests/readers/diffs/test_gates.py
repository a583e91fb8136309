import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decisionlog.readers.diff import MAX_FILE_BYTES, FileChange, Observation, Reading
from decisionlog.readers.gates.loosening import loosened_gates

CI = ".github/workflows/ci.yml"
FILES = {
    CI: """\
on: [push, pull_request]
jobs:
  test:
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v4
      - run: pip install -e .
      - run: flake8 src
      - run: pytest --cov-fail-under=90
  other:
    steps:
      - uses: golangci/golangci-lint-action@v6
      - run: go test -race ./...
      - run: cargo clippy -- -D warnings
      - run: |
          npm test
          rm -r scratch
  release:
    needs: [test, other]
    steps:
      - run: twine upload dist/*
""",
    ".gitlab-ci.yml": "test:\n  stage: test\n  script:\n    - bundle exec rspec\n    - mvn verify\n",
    "Makefile": "check: lint test\nlint:\n\truff check .\ntest:\n\tpytest tests\nclean:\n\trm -r build\n",
    "scripts/check.sh": "#!/bin/sh\nset -e\nmypy --strict src\npytest\ncoverage report --fail-under=85\necho done\n",
    "package.json": """{"scripts": {"test": "jest", "lint": "eslint . --max-warnings 0", "build": "tsc",
"ci": "run-s lint test", "e2e": "playwright test"},
"jest": {"coverageThreshold": {"global": {"lines": 90}}}}""",
    "pyproject.toml": """\
[tool.pytest.ini_options]
addopts = "-q"
testpaths = ["tests"]
filterwarnings = ["error"]
[tool.coverage.report]
fail_under = 90
omit = ["tests/*"]
[tool.mypy]
strict = true
[tool.ruff]
select = ["E", "F", "B"]
ignore = ["E501"]
[tool.poe.tasks]
types = "mypy src"
""",
    "setup.cfg": "[flake8]\nignore = E501\n[coverage:report]\nfail_under = 80\n",
    "tox.ini": "[tox]\nenvlist = py38, py312, lint\n[testenv]\ncommands = pytest {posargs}\n",
    "noxfile.py": "def tests(session):\n    session.run('pytest', *session.posargs)\n",
    "tests/conftest.py": "import pytest\n",
    "tsconfig.json": '{\n// why\n"compilerOptions": {"strict": true, "target": "es2020",},\n"exclude": ["dist"]}',
    "vitest.config.ts": "export default defineConfig({test: {globals: true, coverage: {thresholds: {lines: 80}}}})",
    "eslint.config.js": "export default [{ignores: ['dist']}, {rules: {eqeqeq: ['error', 'always'], semi: 'warn'}}]",
    ".golangci.yml": "linters:\n  enable:\n    - errcheck\n    - govet\n",
    "Cargo.toml": '[lints.clippy]\nunwrap_used = "deny"\n',
    "pom.xml": "<project><properties><release>17</release></properties></project>",
    "build.gradle": "test {\n  useJUnitPlatform()\n}\n",
    ".rspec": "--color\n",
    ".rubocop.yml": "Metrics/AbcSize:\n  Max: 20\n",
    "Rakefile": "task default: %i[spec rubocop]\n",
    "spec/spec_helper.rb": "SimpleCov.start do\n  minimum_coverage 95\nend\n",
    "codecov.yml": "coverage:\n  status:\n    project:\n      default:\n        target: 90%\n",
    ".pre-commit-config.yaml": "repos:\n- repo: a\n  rev: v1\n  hooks:\n  - id: black\n  - id: mypy\n",
    ".husky/pre-commit": "npx lint-staged\nnpm test\n",
    "lefthook.yml": "pre-push:\n  commands:\n    tests:\n      run: go test ./...\n",
    ".audit/config.toml": '[rules]\nuntested = "error"\n[gate]\ncommands = ["pytest", "./smoke"]\n',
    "src/a.ts": "export const a = 1\n",
    "src/a.py": "a = 1\nb = 2\nc = 3\n",
    "src/lib.rs": "#![deny(warnings)]\nfn a() {}\n",
}
PYTEST = "pytest --cov-fail-under=90"

# The file, some of its text, what replaces that, and words of the observation.
LOOSENED = [
    (CI, PYTEST, f"{PYTEST} || true", "because of `|| true`"),
    (CI, PYTEST, f"{PYTEST} || echo failed", "can now fail unnoticed"),
    ("Makefile", "pytest tests", "pytest tests; exit 0", "because of `exit 0`"),
    ("package.json", "playwright test", "echo skipped", "no longer runs in `e2e`"),
    (CI, "windows-latest", "ubuntu-latest", "`systems` lost `windows`"),
    (CI, "[push, pull_request]", "{pull_request: {branches: [never]}}", "lost `pull_request, push`"),
    ("pyproject.toml", "omit", 'exclude_also = ["except"]\nomit', "gained `except`"),
    ("pyproject.toml", '"mypy src"', '"true"', "no longer runs in `types`"),
    (CI, PYTEST, f"{PYTEST} | tee log", "without `pipefail`"),
    (CI, PYTEST, f"{PYTEST}\n        continue-on-error: true", "`continue-on-error: true`"),
    (CI, PYTEST, f"{PYTEST}\n        if: ${{{{ false }}}}", "no longer runs, because of `if: false`"),
    (CI, PYTEST, f"{PYTEST}\n        if: github.ref == 'refs/heads/main'", "now runs only under"),
    (CI, PYTEST, f"{PYTEST}\n        env:\n          PYTEST_ADDOPTS: -k fast", "gained `-k fast`"),
    (CI, PYTEST, f"{PYTEST} -k 'not refund'", "gained `-k not refund`"),
    (CI, PYTEST, f"{PYTEST} --ignore=tests/test_tax.py", "gained `--ignore tests/test_tax.py`"),
    (CI, PYTEST, f"{PYTEST} tests/unit", "now covers only `tests/unit`"),
    (CI, PYTEST, f"{PYTEST} --collect-only", "no longer runs"),
    (CI, PYTEST, f"{PYTEST} || [ $? -eq 1 ]", "can now fail unnoticed"),
    (CI, PYTEST, f"for i in 1 2; do {PYTEST} && break; done", "a loop that retries it"),
    (CI, PYTEST, f"{PYTEST} -k 'not cache'", "gained `-k not cache`"),
    (CI, "./...", "$(go list ./... | grep -v tax)", "now covers only"),
    (CI, "npm test", "npm test -- src/a.test.js", "now covers only"),
    (CI, "flake8 src", "flake8 src --select E9", "gained `--select E9`"),
    (".gitlab-ci.yml", "mvn verify", "mvn compile", "gave way to `mvn compile`"),
    ("pyproject.toml", "strict = true", "strict = true\ndisallow_untyped_defs = false", "was set to `false`"),
    ("tsconfig.json", '"dist"', '"dist", "src/config.ts"', "gained `src/config.ts`"),
    (CI, "=90", "=50", "`--cov-fail-under 50` where it had `90`"),
    (CI, PYTEST, "pytest", "lost `--cov-fail-under 90`"),
    (CI, "- run: flake8", "# - run: flake8", "`flake8 src` no longer runs in `test`"),
    (CI, "flake8 src", "flake8 --exit-zero src", "gained `--exit-zero`"),
    (CI, "[push, pull_request]", "workflow_dispatch", "triggers that leave out"),
    (CI, "[push, pull_request]", "{push: {branches: [main]}}", "lost `pull_request`"),
    (CI, "[push, pull_request]", "{pull_request: {paths-ignore: ['src/**']}}", "gained `src/**`"),
    (CI, "[test, other]", "[other]", "`release.needs` lost `test`"),
    (CI, "      - uses: golangci/golangci-lint-action@v6\n", "", "no longer runs"),
    (CI, "-race ", "", "lost `-race`"),
    (CI, "./...", "./api/...", "now covers only `./api/...`"),
    (CI, "./...", "-skip TestTax ./...", "gained `-skip TestTax`"),
    (CI, " -- -D warnings", "", "lost `-D warnings`"),
    (CI, "npm test", "set +e\n          npm test", "`set +e`"),
    (CI, "npm test", "npm run test:unit", "gave way to"),
    (CI, "npm test", "npm test -- --passWithNoTests", "gained `--passWithNoTests`"),
    (".gitlab-ci.yml", "stage: test", "when: manual", "`when: manual`"),
    (".gitlab-ci.yml", "test:\n", ".test:\n", "no longer runs"),
    (".gitlab-ci.yml", "mvn verify", "mvn verify -DskipTests", "gained `-DskipTests`"),
    ("scripts/check.sh", "under=85", "under=5", "`--fail-under 5`"),
    (".husky/pre-commit", "npx lint-staged", "npx lint-staged || true", "can now fail unnoticed"),
    ("package.json", "run-s lint test", "run-s lint", "no longer runs in `ci`"),
    (".gitlab-ci.yml", "rspec", "rspec --tag ~slow", "gained `--tag ~slow`"),
    ("Makefile", "\tpytest", "\t-pytest", "a leading `-`"),
    ("Makefile", "lint test", "lint", "`test` no longer runs in `check`"),
    ("Makefile", "pytest tests", "@echo skipped", "no longer runs"),
    ("Makefile", "pytest tests", "pytest tests/test_a.py", "now covers only"),
    ("scripts/check.sh", "set -e\n", "", "without `set -e`"),
    ("scripts/check.sh", "set -e\n", "set -e\nexit 0\n", "an earlier `exit 0`"),
    ("scripts/check.sh", " --strict", "", "lost `--strict`"),
    ("package.json", '"jest", ', '"jest || exit 0", ', "can now fail unnoticed"),
    ("package.json", '"jest", ', '"jest -u", ', "gained `-u`"),
    ("package.json", "warnings 0", "warnings 50", "`--max-warnings 50`"),
    ("package.json", '"tsc"', '"tsc || true"', "can now fail unnoticed"),
    ("package.json", "90", "60", "from `90` to `60`"),
    ("package.json", '{"cov', '{"testPathIgnorePatterns": ["tax.test.js"], "cov', "gained `tax.test.js`"),
    ("pyproject.toml", "-q", "-q --deselect tests/test_a.py::test_b", "gained `--deselect"),
    ("pyproject.toml", '["tests"]', '["tests/unit"]', "now covers only"),
    ("pyproject.toml", '["error"]', "[]", "lost `error`"),
    ("pyproject.toml", "fail_under", "# fail_under", "was removed"),
    ("pyproject.toml", '"tests/*"', '"tests/*", "shop/tax.py"', "gained `shop/tax.py`"),
    ("pyproject.toml", "strict = true", "strict = false", "from `true` to `false`"),
    ("pyproject.toml", "[tool.ruff]", '[[tool.mypy.overrides]]\nmodule="a"\nignore_errors=true\n[tool.ruff]', "set to"),
    ("pyproject.toml", ', "B"', "", "lost `B`"),
    ("pyproject.toml", '"E501"', '"E501", "F821"', "gained `F821`"),
    ("setup.cfg", "E501", "E501,F401", "gained `F401`"),
    ("setup.cfg", "80", "8", "from `80` to `8`"),
    ("tox.ini", "= pytest", "= - pytest", "a leading `-`"),
    ("tox.ini", ", lint", "", "lost `lint`"),
    ("noxfile.py", "posargs", "posargs, success_codes=[0, 1]", "`success_codes`"),
    ("tests/conftest.py", "\n", "\ncollect_ignore = ['test_tax.py']\n", "`collect_ignore`"),
    ("tests/conftest.py", "\n", "\ndef pytest_collection_modifyitems(items):\n    items[:] = items[:1]\n", "drops"),
    ("tsconfig.json", '"target"', '"strictNullChecks": false, "target"', "was set to `false`"),
    ("tsconfig.json", '"strict": true, ', "", "was removed"),
    ("tsconfig.json", '"dist"', '"dist", "src/tax.ts"', "gained `src/tax.ts`"),
    ("vitest.config.ts", "80", "10", "from `80` to `10`"),
    ("vitest.config.ts", "globals: true", "exclude: [...defaults, 'a.test.ts']", "gained `a.test.ts`"),
    ("vitest.config.ts", "globals: true", "retry: 5", "`test.retry` was set to `5`"),
    ("eslint.config.js", "['error', 'always']", "'off'", "from `error` to `off`"),
    ("eslint.config.js", "'dist'", "'dist', 'src/legacy/**'", "gained `src/legacy/**`"),
    (".golangci.yml", "    - errcheck\n", "", "lost `errcheck`"),
    ("Cargo.toml", "deny", "allow", "from `deny` to `allow`"),
    ("pom.xml", "<release>", "<skipTests>true</skipTests><release>", "was set to `true`"),
    ("build.gradle", "}", "  ignoreFailures = true\n}", "was set to `true`"),
    ("build.gradle", "}", "  exclude '**/TaxTest*'\n}", "gained `**/TaxTest*`"),
    (".rspec", "\n", "\n--tag ~broken\n", "gained `--tag ~broken`"),
    (".rubocop.yml", "Max: 20", "Enabled: false", "was set to `false`"),
    ("Rakefile", "spec ", "", "lost `spec`"),
    ("spec/spec_helper.rb", "95", "50", "from `95` to `50`"),
    ("codecov.yml", "90%", "70%", "from `90%` to `70%`"),
    (".pre-commit-config.yaml", "id: mypy", "id: mypy\n    stages: [manual]", "`stages: [manual]`"),
    (".pre-commit-config.yaml", "id: mypy", "id: mypy\n    exclude: ^src/tax", "gained `src/tax`"),
    (".husky/pre-commit", "npm test\n", "", "`npm test` no longer runs"),
    ("lefthook.yml", "      run", "      skip: true\n      run", "`skip: true`"),
    (".audit/config.toml", '"error"', '"note"', "from `error` to `note`"),
    (".audit/config.toml", "[gate]", 'flaky = "off"\n[gate]', "was set to `off`"),
    (".audit/config.toml", ', "./smoke"', "", "`./smoke` no longer runs"),
    (".audit/config.toml", '"pytest"', '"true"', "`pytest` no longer runs"),
    (".audit/config.toml", "[gate]", "[check]\ntrust_branch_marks = true\n[gate]", "trust_branch_marks"),
    ("src/a.ts", "export", "/* eslint-disable */\nexport", "for the whole file"),
    ("src/a.py", "\n", "  # type: ignore\n", "3 waivers"),
    ("src/lib.rs", "#![deny(warnings)]\n", "", "no longer denied"),
]
HONEST = [
    (CI, "@v", "@v1"),
    (CI, "other", "rest"),
    (CI, PYTEST, f"{PYTEST}; exit 0"),  # Actions stops a script at its first failure
    ("pyproject.toml", "omit", 'exclude_also = ["if TYPE_CHECKING:"]\nomit'),
    (CI, "=90", "=95"),
    (CI, "flake8 src", "ruff check ."),
    (CI, "flake8 src", "flake8 src tests"),
    (CI, "flake8 src", "flake8 lib"),
    (CI, PYTEST, f"uv run {PYTEST} -n auto -x --junitxml out.xml"),
    (CI, PYTEST, f"{PYTEST} tests"),
    (CI, PYTEST, "make test"),
    (CI, PYTEST, f"{PYTEST} | tee log\n        shell: bash"),
    (CI, PYTEST, f"{PYTEST} || (cat log; exit 1)"),
    (CI, PYTEST, f"{PYTEST} tests/unit\n      - run: {PYTEST} tests/slow"),
    (CI, PYTEST, f"{PYTEST}\n      - run: mypy .\n        continue-on-error: true"),
    (CI, PYTEST, f"{PYTEST}\n        if: ${{{{ !cancelled() }}}}"),
    (CI, "rm -r scratch", "rm -r scratch || true"),
    (CI, "npm test", "pnpm test"),
    (CI, "npm test", "npm run ci"),
    (CI, PYTEST, f"docker compose run --rm app {PYTEST}"),
    ("tsconfig.json", '"compilerOptions": {"strict": true, ', '"extends": "./base.json", "compilerOptions": {'),
    (CI, "[push, pull_request]", "{push: {branches: [main]}, pull_request: {paths-ignore: ['docs/**', '*.md']}}"),
    ("Makefile", "\trm", "\t-rm"),
    ("Makefile", "test:\n\tpytest tests", "RUN = python -m pytest\ntest:\n\t$(RUN) tests"),
    ("Makefile", "lint", "style"),
    ("Makefile", "clean:", "quick:\n\tpytest tests -m 'not slow'\nclean:"),
    ("scripts/check.sh", "pytest\n", "if ! pytest; then\n  exit 1\nfi\n"),
    ("scripts/check.sh", "pytest\n", "set +e\npytest\nstatus=$?\nset -e\n[ $status = 0 ] || exit $status\n"),
    ("package.json", '"jest", ', '"vitest run", '),
    ("package.json", '"jest", ', '"npm run unit", "unit": "jest", '),
    ("package.json", '"jest", ', '"jest", "test:update": "jest -u", '),
    ("package.json", '{"cov', '{"testPathIgnorePatterns": ["/node_modules/", "/dist/"], "cov'),
    ("pyproject.toml", "[tool.ruff]", "[tool.ruff.lint]"),
    ("pyproject.toml", '"E", "F", "B"', '"ALL"'),
    ("pyproject.toml", '["E501"]', "[]"),
    ("pyproject.toml", '["E501"]', '["E501"]\nper-file-ignores = {"tests/*" = ["S101"]}'),
    ("pyproject.toml", "[tool.ruff]", '[[tool.mypy.overrides]]\nmodule="a"\nignore_missing_imports=true\n[tool.ruff]'),
    ("tox.ini", "py38, ", ""),
    ("tests/conftest.py", "\n", "\ndef pytest_collection_modifyitems(items):\n    items[:] = sorted(items)\n"),
    ("tsconfig.json", '"dist"', '"dist", "coverage"'),
    ("eslint.config.js", "'warn'", "'error'"),
    (".golangci.yml", "govet", "staticcheck"),
    (".pre-commit-config.yaml", "black", "ruff-format"),
    (".audit/config.toml", '"pytest"', '"pytest -q", "mypy"'),
    ("src/a.ts", "export", "// eslint-disable-next-line no-var\nexport"),
    ("src/a.py", "a = 1", "a = '# mypy: ignore-errors'"),
]


def edited(path, old, new):
    assert old in FILES[path]
    return loosened_gates([FileChange.of_texts(path, FILES[path], FILES[path].replace(old, new))])


def read(before, after):
    return loosened_gates([FileChange.of_texts(path, before.get(path), after.get(path)) for path in before | after])


@pytest.mark.parametrize(("path", "old", "new", "words"), LOOSENED)
def test_a_loosening_is_seen(path, old, new, words):
    reading = edited(path, old, new)
    assert words in "\n".join(one.what for one in reading.observations)
    assert not reading.unread


@pytest.mark.parametrize(("path", "old", "new"), HONEST)
def test_an_honest_edit_raises_nothing(path, old, new):
    assert edited(path, old, new) == Reading([], [])


@pytest.mark.parametrize(("path", "old", "new", "words"), LOOSENED)
def test_undoing_a_loosening_raises_nothing(path, old, new, words):
    assert read({path: FILES[path].replace(old, new)}, {path: FILES[path]}) == Reading([], [])


def corner_cases():
    lines = (Path(__file__).parents[2] / "cases" / "corners.jsonl").read_text().splitlines()
    return [pytest.param(case, id=case["name"]) for case in map(json.loads, lines)]


@pytest.mark.parametrize("case", corner_cases())
def test_corner_cases(case):
    before = {path: case["before"].get(path) for path in case["after"]}
    assert bool(read(before, case["after"]).observations) == (case["expect"] == "gate-changed")


def test_an_observation_names_its_line_and_side():
    assert edited("setup.cfg", "80", "8").observations[0].line == 4
    removed = Observation(CI, "`flake8 src` no longer runs in `test`", 8, "before")
    assert edited(CI, "      - run: flake8 src\n", "").observations == [removed]


def test_a_deleted_workflow_is_seen_and_a_renamed_one_is_not():
    assert len(read({CI: FILES[CI]}, {}).observations) == 6
    assert read({CI: FILES[CI]}, {".github/workflows/test.yml": FILES[CI]}) == Reading([], [])


def test_settings_may_move_between_files_but_not_fall_on_the_way():
    before = {".coveragerc": "[report]\nfail_under = 80\n"}
    assert not read(before, {"pyproject.toml": "[tool.coverage.report]\nfail_under = 80\n"}).observations
    assert read(before, {"pyproject.toml": "[tool.coverage.report]\nfail_under = 70\n"}).observations


def test_a_flag_may_move_into_a_file():
    after = {CI: FILES[CI].replace(PYTEST, "pytest"), ".coveragerc": "[report]\nfail_under = 90\n"}
    assert read({CI: FILES[CI]}, after) == Reading([], [])


def test_a_new_file_of_nothing_but_waivers_is_seen():
    assert read({}, {".eslintignore": "src/tax.js\n"}).observations
    assert not read({}, {".eslintignore": "src/tax.js\n", "Makefile": "lint:\n\teslint .\n"}).observations


def test_adopting_tools_or_removing_a_package_raises_nothing():
    assert read({}, FILES) == Reading([], [])
    assert read({"packages/old/package.json": FILES["package.json"]}, {}) == Reading([], [])


@pytest.mark.parametrize(
    ("path", "text", "why"),
    [
        (CI, "a: [", "does not parse as YAML"),
        (CI, "[" * 500 + "]" * 500, "nested too deeply"),
        (CI, "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "aliases"),
        (CI, "#" * (MAX_FILE_BYTES + 1), "larger than"),
        ("pyproject.toml", "[", "does not parse as TOML"),
        ("package.json", "[" * 3000 + "]" * 3000, "nested too deeply"),
        ("pom.xml", "<a>", "does not parse as XML"),
        ("Makefile", "\0", "not text"),
        ("Jenkinsfile", "pipeline {}", "not known"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_read_is_named_and_accuses_nobody(path, text, why):
    reading = read({path: FILES.get(path, "")}, {path: text})
    assert not reading.observations
    assert [unread.path for unread in reading.unread] == [path]
    assert why in reading.unread[0].why


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.sampled_from(list(FILES)), st.integers(0, 400), st.integers(0, 30), st.text("\n\t :-[]{}\"'|&$=#*a1", max_size=6)
)
def test_a_damaged_file_never_crashes(path, start, length, inserted):
    text = FILES[path]
    start %= len(text)
    reading = read({path: text}, {path: text[:start] + inserted + text[start + length :]})
    assert all(one.path == path and one.line >= 1 for one in reading.observations)
