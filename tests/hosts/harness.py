"""Runs a real agent host against a scripted model, with nothing but loopback, an empty environment and a new home."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pytest
from playground import TOP, Project, tool

INSTALLED = TOP / ".hosts" / "node_modules" / ".bin"
HOSTS = [import_module(f"hosts.{path.stem}").HOST for path in sorted(Path(__file__).parent.glob("host_*.py"))]


def only(*names):
    """Limits a test to these hosts."""
    hosts = [host for host in HOSTS if host.name in names]
    return pytest.mark.parametrize("stage", hosts, indirect=True, ids=lambda host: host.name)


class Played(NamedTuple):
    output: str  # the command's stdout and stderr
    asked: list[str]  # each request that took a step, as JSON; the result of step N is in request N + 1


class Stage:
    """A host, with a home and a git repository of its own."""

    def __init__(self, host, folder):
        if not shutil.which(host.command[0], path=INSTALLED):
            (pytest.fail if os.environ.get("REQUIRE_TOOLS") else pytest.skip)("run `make test-hosts`")
        self.host = host
        self.folder = folder
        self.home = Project(folder / "home")
        self.project = Project(folder / "project")
        self.home.path.mkdir()
        self.project.path.mkdir()
        self.project.git("init", "-q", "-b", "main")
        self.project.git("config", "user.name", "Test Runner")
        self.project.git("config", "user.email", "runner@example.com")
        programs = [INSTALLED, Path(sys.executable).parent, Path(tool("node")).parent, "/usr/bin", "/bin"]
        self.environment = {
            "HOME": str(self.home.path),
            "PATH": os.pathsep.join(map(str, programs)),
            "LANG": "C.UTF-8",
            "DECLOG_SEMANTIC": "0",
            **host.set_up(self.home, self.project),
        }

    def play(self, *steps, command=None, prompt="Do the work.", status=0, **variables):
        """Run the host, or a command that starts it, while the model takes these steps."""
        script = (self.host, steps, command or self.host.command)
        (self.folder / "script.pickle").write_bytes(pickle.dumps(script))
        # A process namespace as well, so that nothing outlives the command.
        isolated = [tool("bwrap"), "--unshare-net", "--unshare-pid", "--die-with-parent"]
        isolated += ["--dev-bind", "/", "/", "--proc", "/proc"]
        start = f"import sys; sys.path.insert(0, {str(TOP / 'tests')!r}); import hosts.scripted_model as m; m.main()"
        done = subprocess.run(
            [*isolated, sys.executable, "-c", start, self.folder],
            cwd=self.project.path,
            env=self.environment | variables,
            input=prompt,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=240,
        )
        assert done.returncode == status, done.stdout
        asked = json.loads((self.folder / "asked.json").read_text())
        assert len(asked) == len(steps), done.stdout
        return Played(done.stdout, [json.dumps(body, ensure_ascii=False) for body in asked])

    def declog(self, *args, status=0):
        """Run declog as the person whose home this is, and give its stdout."""
        done = self.project.spawn(*args, env=self.environment, stdin=subprocess.DEVNULL)
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def json(self, *args):
        return json.loads(self.declog(*args, "--json", status=None))
