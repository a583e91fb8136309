"""Guess a project's test commands from the files at its root."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

# A file, and the command that it calls for. The first that exists in each table wins.
_NODE_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"}
_PYTHON_MANAGERS = {"uv.lock": "uv run ", "poetry.lock": "poetry run "}
_TOOLCHAINS = (
    {"go.mod": "go test ./..."},
    {"Cargo.toml": "cargo test"},
    {"mvnw": "./mvnw test", "pom.xml": "mvn test"},
    {"gradlew": "./gradlew test", "build.gradle*": "gradle test"},
    {".rspec": "bundle exec rspec"},
    {"*.sln": "dotnet test", "*.csproj": "dotnet test"},
)
_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements*.txt")


def suggest_gate(root: Path) -> list[str]:
    """Empty if the project shows no sign of tests."""
    if re.search(r"(?m)^test *:(?!=)", _text(root, "Makefile")):
        return ["make test"]
    commands = [_node_command(root), _python_command(root), *(_first(root, table) for table in _TOOLCHAINS)]
    return [command for command in commands if command]


def gate_setting(commands: Sequence[str]) -> str:
    """The lines of `config.toml` that set this gate."""
    return f"[gate]\ncommands = {json.dumps(list(commands))}"


def _node_command(root: Path) -> str:
    try:
        script = json.loads(_text(root, "package.json"))["scripts"]["test"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return ""
    if "no test specified" in str(script):  # what `npm init` writes
        return ""
    return f"{_first(root, _NODE_MANAGERS) or 'npm'} test"


def _python_command(root: Path) -> str:
    tests = "".join(_text(root, pattern) for pattern in ("test_*.py", "tests/test_*.py", "test/test_*.py"))
    settings = "".join(_text(root, pattern) for pattern in _PYTHON_SETTINGS)
    has_own_file = any(root.glob("pytest.ini")) or any(root.glob("conftest.py"))
    prefix = _first(root, _PYTHON_MANAGERS)
    if has_own_file or "pytest" in settings or (tests and "TestCase" not in tests):
        return f"{prefix}pytest"
    return f"{prefix}python3 -m unittest" if tests else ""


def _first(root: Path, table: dict[str, str]) -> str:
    return next((text for pattern, text in table.items() if any(root.glob(pattern))), "")


def _text(root: Path, pattern: str) -> str:
    files = sorted(path for path in root.glob(pattern) if path.is_file())[:20]
    return "".join(path.read_text("utf-8-sig", "replace") for path in files)
