"""What programs rely on. Add to surface.txt when the surface grows; never take from it or change format-1/."""

import inspect
import json
import shutil
from pathlib import Path

import click
import pytest
from made_up import Claude

import decisionlog
from decisionlog.cli.main import declog

HERE = Path(__file__).parent
JSON_COMMANDS = (
    "second-opinion night --from answer.json --model other",  # first, so that the others have a point to print
    *("show", "check --all", "feedback", "report", "decisions --all", "conflicts", "overdue", "context"),
    *("search e", "recall tier", "stats", "inbox", "transcript session.jsonl"),
)
# Keys of these objects are users' own words.
OPEN_ENDED = ("fields", "extra", "by_phase", "by_tag", "by_agent", "by_week", "actions_by_owner", "calibration")


@pytest.fixture
def stored(folder):
    shutil.copytree(HERE / "format-1", folder.path / ".audit")
    return folder


def commands():
    context = click.Context(declog)
    return [declog.get_command(context, name) for name in declog.list_commands(context)]


def keys(value, path):
    if isinstance(value, list):
        return {path}.union(*(keys(item, path) for item in value))
    if not isinstance(value, dict):
        return {path}
    names = {name: "*" if path.endswith(OPEN_ENDED) else name for name in value}
    return {path}.union(*(keys(item, f"{path}.{names[name]}") for name, item in value.items()))


def surface(project):
    for command in commands():
        arguments = [param.name.upper() for param in command.params if isinstance(param, click.Argument)]
        yield " ".join(["declog", command.name, *arguments])
        for option in (param for param in command.params if isinstance(param, click.Option)):
            for value in getattr(option.type, "choices", [""]):
                yield from (f"declog {command.name} {flag} {value}".strip() for flag in option.opts)
    for command in JSON_COMMANDS:
        yield from (f"json {key}" for key in keys(project.json(*command.split()), command.split()[0]) if "." in key)
    for name in decisionlog.__all__:
        item = getattr(decisionlog, name)
        parameters = inspect.signature(item).parameters.values() if inspect.isfunction(item) else ()
        yield f"python {name}"
        yield from (
            f"python {name} {at} {p.name} {p.kind.name} {'required' if p.default is p.empty else 'optional'}"
            for at, p in enumerate(parameters)
        )
    yield from (f"frame {name}" for name in decisionlog.to_dataframe().columns)


def proof_surface(project):
    """The proof's lists are empty until a branch changes some code, and the asks until there is a brief."""
    project.git("init", "-q", "-b", "main")
    project.git("config", "user.name", "Test Runner")
    project.git("config", "user.email", "runner@example.com")
    project.write(".audit/config.toml", "[gate]\ncommands = ['true']\n")
    project.commit("first")
    project.git("switch", "-qc", "run")
    project.write("shop.py", "def tax(n):\n    return n // 10\n")
    project.write("requirements.txt", "rich\n")
    project.commit("tax")
    project.run("exec", "tax", "verify", "ran the gate", "why", "--", "true")
    yield from (f"json feedback.{key}" for key in project.json("feedback"))
    for command in ("check", "report"):
        data = project.json(command, "--base", "main")
        for name in ("proof", "diff_facts"):
            yield from (f"json {key}" for key in keys(data[name], f"{command}.{name}"))
    project.run("brief", "refunds", "-", input="Add refunds")
    for command in ("check", "report"):
        yield from (f"json {key}" for key in keys(project.json(command)["asks"], f"{command}.asks"))


def test_the_public_surface_is_the_recorded_one(stored):
    Claude(stored.path).edit("a.py").bash("pytest", "3 passed in 0.1s").save("session.jsonl")
    point = {"row": "9d4007bfe8c3", "quote": "used safe mode", "why": "It is slower."}
    stored.write("answer.json", json.dumps({"points": [point]}))
    now = {*surface(stored), *proof_surface(stored)}
    recorded = set((HERE / "surface.txt").read_text().splitlines())
    assert sorted(recorded - now) == [], "released, so these must keep working"
    assert sorted(now - recorded) == [], "new, so add these to surface.txt"


def test_objects_have_their_json_keys_as_attributes(stored):
    for found, data in (
        (decisionlog.read(), stored.rows()),
        (decisionlog.check(), stored.findings(notes=True)),
        (decisionlog.recall("tier"), stored.json("recall", "tier")["rows"]),
    ):
        assert all(hasattr(found[0], key) for key in data[0])


def test_format_1_files_keep_their_meaning(stored):
    expected = json.loads((HERE / "format-1.json").read_text())
    actual = {
        "rows": stored.rows(),
        "decisions": stored.json("decisions", "--all", "--as-of", "2026-04-01")["decisions"],
        "flags": stored.json("feedback")["flags"],
    }
    for name, records in expected.items():
        assert [{key: got[key] for key in old} for old, got in zip(records, actual[name], strict=True)] == records
    found = stored.findings("--all")
    assert [f["rule"] for f in found if f["cleared"]] == ["failed"] and "error" not in {f["level"] for f in found}


def test_help_puts_the_daily_commands_first_and_each_command_has_an_example(folder):
    text = folder.out("--help")
    assert text.index("$ declog review") < text.index("approve") and len(text.splitlines()) <= 45
    for command in commands():
        assert f" {command.name}" in text and f"$ declog {command.name}" in folder.out(command.name, "--help")


@pytest.mark.parametrize("words", ["show ni", "log ni", "resolve {}", "mark {}", "log night p d w e r --supersedes {}"])
def test_completion_knows_trails_and_rows(folder, monkeypatch, words):
    id = folder.row("d", trail="night")
    monkeypatch.setenv("_DECLOG_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "declog " + words.format(id[:3]))
    monkeypatch.setenv("COMP_CWORD", str(len(words.split())))
    assert folder.spawn().stdout == f"plain,{id if '{' in words else 'night'}\n"
