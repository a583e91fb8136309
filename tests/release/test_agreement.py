"""On random histories, every front end gives the same verdict and findings, and so does every checkout."""

import random
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import time_machine
from tui.driving import reviewing

SEEDS = range(12)
STATE = r"(?i)\b(stop|look|unconfirmed|confirmed)\b"
GATE = "! grep -l broken src/*.py\n"


class History:
    """Runs on branches of their own, each left in a random state. `steps` tells the story when a test fails."""

    def __init__(self, project, seed, monkeypatch, clock):
        self.project = project
        self.random = random.Random(seed)
        self.monkeypatch = monkeypatch
        self.clock = clock
        self.steps = []
        self.trails = []
        self.open_runs = {}  # what `check` said of each, on its branch, before any later run
        self.branches = ["main"]

    def wait(self, minutes=3):
        self.clock.shift(timedelta(minutes=minutes))
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            self.monkeypatch.setenv(name, datetime.now(UTC).isoformat(timespec="seconds"))

    def git(self, *args):
        self.wait()
        self.steps.append(f"git {' '.join(args)}")
        return self.project.git(*args)

    def declog(self, *args):
        self.wait()
        self.steps.append(f"declog {' '.join(args)}")
        result = self.project.run(*args, status=None)
        assert result.exit_code in (0, 1), result.output

    def commit_file(self, path, text):
        self.steps.append(f"echo {text!r} > {path}")
        self.project.write(path, f"{text}\n")
        self.git("add", path)
        self.git("commit", "-qm", f"Edit {path}")
        return self.project.git("rev-parse", "--short", "HEAD")

    def build(self):
        self.project.run("init")
        self.project.write("gate.sh", GATE)
        self.project.write(".audit/config.toml", '[gate]\ncommands = ["sh gate.sh"]\n')
        self.project.commit("Set the gate", at="2026-01-02T00:00:00Z")
        for name in ("one", "two", "three")[: self.random.randint(2, 3)]:
            self.wait(self.random.choice([10, 24 * 60]))
            self.git("checkout", "-qb", name, "main")
            self.work(name)
            is_signed_off = self.review(name)
            if self.random.random() < 0.5:
                self.declog("track", name)
                self.git("commit", "-qm", "Add the trail")
            checked = from_json(self.project, name)
            if self.finish(name) == "open" and not is_signed_off:
                self.open_runs[name] = checked
        self.git("checkout", "-q", self.random.choice(self.branches))

    def work(self, name):
        self.trails.append(name)
        for step in range(self.random.randint(1, 2)):
            path = f"src/{name}.py"
            commit = self.commit_file(path, f"{self.random.choice(['works', 'works', 'broken'])} = {step}")
            result = self.random.choice(["done", "done", "done", "in progress", "2 failed"])
            self.declog(
                "log", name, "build", f"wrote part {step} of {name}", "asked", f"{path}; commit {commit}", result
            )
            if self.random.random() < 0.7:
                self.declog("verify", name)

    def review(self, name):
        """Returns whether the run was signed off."""
        act = self.random.choice(["nothing", "nothing", "flag", "ok", "accept", "reject"])
        if act in ("flag", "ok"):
            self.declog("mark", f"{name}:2", act, "--note", "read it")
        if act in ("accept", "reject"):
            self.declog("sign-off", name, act, "--note", "read it", "--yes")
        return act in ("accept", "reject")

    def finish(self, name):
        fate = self.random.choice(["open", "open", "open", "merge", "rebase", "squash", "abandon"])
        self.git("checkout", "-q", "main")
        if self.random.random() < 0.5:
            self.commit_file(f"src/after_{name}.py", "other = 1")
        if fate == "merge":
            self.git("merge", "-q", "--no-ff", "--no-edit", name)
        if fate == "rebase":
            self.git("rebase", "-q", "main", name)
            self.git("checkout", "-q", "main")
            self.git("merge", "-q", "--ff-only", name)
        if fate == "squash":
            self.git("merge", "-q", "--squash", name)
            self.git("commit", "-qm", f"Add {name}")
        if fate == "abandon" or (fate != "open" and self.random.random() < 0.5):
            self.git("branch", "-qD", name)
        else:
            self.branches.append(name)
        return fate

    @property
    def story(self):
        return "\n".join(self.steps)

    @property
    def trails_on_disk(self):
        return [name for name in self.trails if (self.project.path / f".audit/{name}.tsv").exists()]


@pytest.fixture(params=SEEDS)
def history(request, project, monkeypatch):
    with time_machine.travel(datetime(2026, 3, 1, 20, tzinfo=UTC)) as clock:
        history = History(project, request.param, monkeypatch, clock)
        history.build()
        yield history


def answer(headline, rules):
    """A verdict's state, and the rule of each open warning or error."""
    state = re.search(STATE, headline)
    return state[1].lower() if state else headline, sorted(rules)


def from_json(project, *args):
    data = project.json("check", *args)
    standing = [finding for finding in data["findings"] if not finding["finished"]]
    return answer(data["verdict"]["state"], [finding["rule"] for finding in standing if finding["level"] != "note"])


def from_terminal(project, *args):
    text = project.out("check", *args, status=None)
    return answer(text, re.findall(r": (?:error|warning) \[([a-z-]+)\]", text))


def from_comment(project, *args):
    text = project.out("report", *args)
    standing = re.sub(r"(?s)<summary>Notes and cleared.*?</details>", "", text)
    return answer(text, re.findall(r"· (?:error|warning) `([a-z-]+)`", standing))


def from_page(project, *args):
    text = project.out("report", "--format", "html", *args)
    heads = re.findall(r'<li class="(?:error|warning)" id="[^"]+">\s*<p class="head">\s*(.*)', text)
    return answer(re.search("<h1>.*</h1>", text)[0], re.findall(r'"quiet">([a-z-]+)<', "".join(heads)))


async def from_reviewer(trail, base):
    async with reviewing(trail, base=base) as session:
        lines = [line.text.plain for line in session.main.detail.lines]
    return answer(lines[0], re.findall(r"^[!‼] .*  ([a-z-]+)$", "\n".join(lines), re.M))


async def test_front_ends_and_checkouts_agree(history):
    project = history.project
    differences = []

    def compare(what, got, expected):
        if got != expected:
            differences.append(f"{what} gives {got}, not {expected}")

    for base in (None, "main"):
        options = ["--base", base] if base else []
        for trails in ([], *([name] for name in history.trails_on_disk)):
            args = [*trails, *options]
            expected = from_json(project, *args)
            for read in (from_terminal, from_comment, from_page):
                compare(f"{read.__name__} {args}", read(project, *args), expected)
            if trails:
                compare(f"from_reviewer {args}", await from_reviewer(trails[0], base), expected)

    for branch in history.branches:
        project.git("checkout", "-q", branch)
        inbox = {Path(run["trail"]).stem: run["verdict"]["state"] for run in project.json("inbox")["runs"]}
        compare(f"on {branch}, the inbox's list of finished runs", set(inbox) - set(history.open_runs), set())
        for name in set(history.open_runs).intersection(history.trails_on_disk):
            checked = from_json(project, name)
            compare(f"on {branch}, check {name}", checked, history.open_runs[name])
            compare(f"on {branch}, the inbox's entry for {name}", inbox.get(name), checked[0])

    assert not differences, "\n".join([*differences, "", history.story])
