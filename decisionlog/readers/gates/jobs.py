"""What a command checks, so that one tool can be seen to take another's place."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from decisionlog.readers.commands.model import Invocation
from decisionlog.readers.commands.parse import parse_command
from decisionlog.readers.gates.model import Job
from decisionlog.regex import Regex

# Matched against the words of a program's name, subcommand, script or target. The first match decides.
_JOB_WORDS: dict[Job, str] = {
    "types": r"mypy|\w*pyright|pyre|ty|tsc|tsgo|types?|typecheck\w*|typing|sorbet|srb",
    "format": r"black|isort|prettier|\w*fmt|gofumpt|goimports|format\w*|spotless\w*|dprint",
    "lint": r"\w*lint\w*|ruff|flake8|pyflakes|pycodestyle|clippy|vet|staticcheck|rubocop|standard\w*|biome|xo"
    r"|shellcheck|checkstyle\w*|spotbugs\w*|style",
    "audit": r"audit|bandit|govulncheck|gosec|semgrep|trivy|snyk|codeql|gitleaks|brakeman|deny|safety|secrets?",
    "test": r"\w*tests?|rspec|specs?|jest|mocha|e2e|cov|coverage|nyc|c8|tarpaulin",
    "build": r"build\w*|compile|assemble|docs?|package|bundle|dist|mvnw?|gradlew?",
}
_PATTERNS = {job: Regex(pattern) for job, pattern in _JOB_WORDS.items()}
_TASK_RUNNERS = ("make", "just", "task", "rake", "npm", "pnpm", "yarn", "bun", "turbo", "nx", "tox", "nox", "mise")
_SCRIPT_ENDINGS = (".sh", ".bash", ".py", ".js", ".mjs", ".ts")
_NOT_A_CHECK = Regex(
    r"\b(?:watch|fix|write|clean|install|upload|publish|deploy|release|serve|dev|start|setup|prepare|generate|bench)\b"
)


# Checks that a gate holds, though a run seldom starts them by hand. Matched against the start of a command.
_GATE_COMMANDS = Regex(
    r"(?:coverage report|diff-cover|nyc|c8|cargo (?:llvm-cov|tarpaulin|deny|audit)|(?:npm|pnpm|yarn) audit|pip-audit"
    r"|bundler?[ -]audit|bandit|govulncheck|gosec|semgrep|brakeman|gitleaks"
    r"|lint-staged|commitlint|gofmt -[ld]|(?:node|python3?) \S*test\S*"
    r"|declog (?:check|verify)|(?:deno|next|ng|nx|biome|react-scripts) (?:lint|check|ci|test)"
    r"|(?:\./)?(?:mvnw?|gradlew?) .*(?:-DskipTests|test\.skip|-x test)\S*)(?: |$)"
)
_CONTAINERS = ("docker", "docker-compose", "podman")
_SCRIPT_RUNNERS = ("npm-run-all", "run-s", "run-p")


def gate_invocations(line: str, folder: str) -> Iterator[Invocation]:
    """What a line of a gate runs."""
    for invocation in parse_command(line, folder):
        program, *arguments = invocation.words
        if program in _SCRIPT_RUNNERS:
            for script in arguments:
                yield from parse_command(shlex.join(["npm", "run", script]), folder)
        elif program in _CONTAINERS and {"run", "exec"} & set(arguments[:3]):
            yield from _in_container(arguments, folder)
        elif _GATE_COMMANDS.match(" ".join(invocation.words)[:1000]) or (arguments == ["ci"] and "run ci" in line):
            yield replace(invocation, purpose="check")
        else:
            yield invocation


def _in_container(arguments: list[str], folder: str) -> list[Invocation]:
    """The first check among the words, which spares knowing where the container's own options end."""
    for start in range(min(len(arguments), 30)):
        found = parse_command(shlex.join(arguments[start:]), folder)
        if checks := [invocation for invocation in found if invocation.is_check]:
            return checks
    return []


def job_of(invocation: Invocation) -> Job | None:
    """None for a command that neither checks anything nor may run something that does."""
    if invocation.purpose == "test":
        return "test"
    if "--version" in invocation.words or invocation.purpose in ("probe", "setup"):
        return None
    names = " ".join(program_of(invocation))
    if invocation.purpose == "check":
        return job_named(names)
    if not runs_a_task(invocation) or _NOT_A_CHECK.search(names):
        return None
    return job_named(names)


def job_named(name: str) -> Job:
    words = re.findall(r"[a-z0-9]+", name.lower())
    jobs = (job for job, pattern in _PATTERNS.items() if any(map(pattern.fullmatch, words)))
    return next(jobs, "unknown")


def runs_a_task(invocation: Invocation) -> bool:
    """Whether the command runs something of the project's own, which may hold any check."""
    program = invocation.words[0]
    return program in _TASK_RUNNERS or program.endswith(_SCRIPT_ENDINGS) or "/" in program


def program_of(invocation: Invocation) -> tuple[str, ...]:
    """The program, with its subcommand or task if it takes one: what stays the same when options change."""
    program, *arguments = invocation.words
    if program not in (*_TASK_RUNNERS, "go", "cargo", "ruff", "dotnet", "deno", "coverage", "uses", "hook"):
        return (program,)
    names = [word for word in arguments if not word.startswith(("-", "+")) and word not in ("run", "run-script")]
    return (program, *names[:1])
