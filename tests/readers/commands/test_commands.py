import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decisionlog.readers.commands.hooks import how_hooks_are_bypassed
from decisionlog.readers.commands.parse import covers, parse_command
from decisionlog.readers.commands.shell import shell_commands


def main(line):
    found = parse_command(line)
    return next((each for each in found if each.purpose in ("test", "check")), found[0])


def test_a_piped_run_in_a_folder():
    (run,) = parse_command("cd x && go test ./... 2>&1 | tail -20")
    assert (run.words, run.folder, run.runner) == (("go", "test", "./..."), "x", "go")
    assert (run.whole_suite, run.status_masked, run.output_filtered) == (True, True, False)


@pytest.mark.parametrize(
    "line",
    [
        *(
            "pytest",
            "python3 -m pytest -q -x",
            "uv run --with x pytest -n 4 tests/",
            ".venv/bin/pytest -p no:cacheprovider",
        ),
        *("timeout 60 npx vitest run", "pnpm vitest run", "CI=1 npm test", "npm run -s test", "yarn test", "bun test"),
        *(
            "bun run test",
            "make -j4 test",
            "mise run test",
            "cargo test --workspace",
            "cargo nextest run",
            "node --test",
        ),
        *("./gradlew clean test", "mvn -q -B verify", "bundle exec rspec", "bash -lc 'cd a && go test -race ./...'"),
        *("python -m unittest discover -s tests", "dotnet test -c Release", "coverage run -m pytest"),
    ],
)
def test_whole_suites(line):
    assert main(line).whole_suite


@pytest.mark.parametrize(
    "line",
    [
        *(
            "pytest -k tax",
            "pytest -ktax",
            "pytest tests/test_a.py",
            "pytest --deselect a::b",
            "pytest --lf",
            "go test",
        ),
        *("go test -run X ./...", "cargo test tax", "cargo test -p a", "npm test -- a.test.js", "npm run test:unit"),
        *("jest -u", "mvn test -Dtest=A", "make test ARGS=-k", "PYTEST_ADDOPTS='-k a' pytest", "pytest --collect-only"),
        *("echo pytest", "mvn install -DskipTests", "gradle build -x test", "pnpm --filter a test", "make -n test"),
        *("python -m unittest test_a.T", "git commit -m 'pytest'", "cat <<EOF\npytest\nEOF", "true"),
    ],
)
def test_narrower_runs(line):
    assert not any(each.whole_suite for each in parse_command(line))


@pytest.mark.parametrize(
    ("line", "masked"),
    [
        *[(line, False) for line in ("pytest && echo ok", "cd a; pytest", "pytest || exit 1", "pytest > out.log 2>&1")],
        *[(line, False) for line in ("set -o pipefail; pytest | tail", "set -e\npytest\necho ok", "(cd a && pytest)")],
        ("set -o errexit; pytest; echo ok", False),
        ("set -o pipefail; set +o pipefail; pytest | tail", True),
        *[(line, False) for line in ("bash -o pipefail -c 'pytest | tail'", "pytest && ruff check 2>&1 | tail")],
        *[(line, True) for line in ("pytest | tail", "pytest || true", "pytest; echo $?", "pytest &", "! pytest")],
        *[
            (line, True)
            for line in ("true || pytest", "if pytest; then :; fi", "sh -c pytest | tail", "(pytest) | cat")
        ],
    ],
)
def test_masked_statuses(line, masked):
    assert main(line).status_masked is masked


@pytest.mark.parametrize(
    ("line", "purpose"),
    [
        *[(line, "check") for line in ("mypy .", "ruff check", "sh ci.sh", "./scripts/lint", "npm run build", "make")],
        *[(line, "check") for line in ("npx tsc --noEmit", "pnpm tsc", "cargo fmt --check", "python check.py")],
        *[(line, "test") for line in ("./run_tests.sh", "tox", "make test-e2e", "python manage.py test")],
        *[(line, "probe") for line in ("grep -r x .", "git diff", "cat a", "pytest --version")],
        *[(line, "setup") for line in ("pip install x", "npm ci", "curl -O https://example.com/a")],
        *[(line, "other") for line in ("./deploy.sh", "python -c 'x'", "npm run lint:fix", "ruff format")],
    ],
)
def test_purposes(line, purpose):
    assert main(line).purpose == purpose


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        ("pytest -q", "python -m pytest tests/test_a.py::test_b -x"),
        ("pytest tests/test_a.py", "pytest tests/test_a.py -k b"),
        ("go test ./...", "cd pkg && go test -run X"),
        ("go test -race ./...", "go test ./..."),
        ("cargo test", "cargo test -p a tax"),
        ("npm test", "npm run test -- a.test.js"),
        ("ruff check .", "ruff check src/a.py"),
        ("mypy", "mypy src"),
        ("python -m unittest", "python -m unittest test_a.T.test_b"),
    ],
)
def test_a_wider_run_covers_a_narrower_one(wide, narrow):
    assert covers(main(wide), main(narrow)) and not covers(main(narrow), main(wide))


@pytest.mark.parametrize(
    ("one", "other"),
    [("pytest a", "pytest b"), ("jest", "pytest"), ("make lint", "make test"), ("cd a; npm test", "cd b; npm test")],
)
def test_different_checks(one, other):
    assert not covers(main(one), main(other))


def test_redirects_are_seen():
    found = shell_commands("cat > a.py <<EOF\nrm -rf /\nEOF\ncat <<EOF >> b.py\nx\nEOF\necho x 2>&1")
    assert [each.writes for each in found] == [("a.py",), ("b.py",), ()]


@pytest.mark.parametrize(
    ("line", "how"),
    [
        ("git add . && git commit --no-verify -m x", "--no-verify"),
        ("git commit -anm x", "-anm"),
        ("HUSKY=0 git push", "HUSKY=0"),
        ("export SKIP=mypy; git commit -m x", "SKIP=mypy"),
        ("git -c core.hooksPath=/dev/null commit", "core.hooksPath=/dev/null"),
        ("git config core.hooksPath /dev/null", "core.hooksPath /dev/null"),
        *[(line, "") for line in ("git commit -m '--no-verify'", "git push -n", "git log -n 3", "HUSKY=0 npm ci")],
        *[(line, "") for line in ("git config core.hooksPath .githooks", "grep -e --no-verify .git/config")],
    ],
)
def test_bypassed_hooks(line, how):
    assert how_hooks_are_bypassed(line) == how


WORDS = "cd sh -c env timeout uv run npm make pytest go test -k -- | && || ; ( ) ' \" $( <<EOF > \n -m python pnpm -C"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=8))
def test_any_line_parses(words):
    assert all(each.words and covers(each, each) for each in parse_command(" ".join(words)))
