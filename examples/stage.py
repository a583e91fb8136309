"""A git repository and declog's real writers, under a clock that the script sets."""

import os
import subprocess
import sys
from datetime import date, datetime, time, timedelta
from pathlib import Path
from textwrap import dedent
from unittest import mock

import decisionlog
from decisionlog.caller import AGENT_VARIABLES

LOG_SH = Path(__file__).resolve().parent.parent / "scripts" / "log.sh"

# No writer lets its caller choose the time, so each is started with its clock replaced.
_SHELL_CLOCK = """
date() { echo "$DEMO_NOW"; }
printf() { if [ "$1 ${2-}" = "-v now" ]; then now=$DEMO_NOW; else builtin printf "$@"; fi; }
eval "$(cat "$0")"
"""
_PYTHON_CLOCK = """
import datetime, os
from decisionlog.trail import times
times.now = lambda: datetime.datetime.fromisoformat(os.environ["DEMO_NOW"])
from decisionlog.cli.main import main
main()
"""


class Stage:
    def __init__(self, folder: Path, evening: date) -> None:
        self.folder, self._evening = folder, evening
        # The demo plays the person's part too, whoever starts it.
        for variable in AGENT_VARIABLES:
            os.environ.pop(variable, None)
        self.at("20:00")
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Sam Reviewer")
        self.git("config", "user.email", "sam@example.com")

    def at(self, clock: str) -> None:
        """Move to a time of the evening, or of the morning after."""
        day = self._evening + timedelta(days=clock < "12:00")
        self._now = f"{datetime.combine(day, time.fromisoformat(clock)).isoformat()}Z"

    def _run(self, *command: str, allowed: tuple[int, ...] = (0,)) -> str:
        # The person's own git settings and declog folder must not reach into the demo.
        env = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "DECLOG_"))}
        env |= dict.fromkeys(("DEMO_NOW", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), self._now)
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        env |= {"GIT_AUTHOR_NAME": "Night Agent", "GIT_AUTHOR_EMAIL": "agent@example.com"}
        env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env.get("PATH", os.defpath)])
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
        if done.returncode not in allowed:
            raise SystemExit(f"The demo could not run {command[0]}: {done.stderr}")
        return done.stdout.strip()

    def git(self, *args: str) -> str:
        return self._run("git", *args)

    def write(self, name: str, text: str) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"))

    def edit(self, name: str, old: str, new: str) -> None:
        path = self.folder / name
        path.write_text(path.read_text().replace(old, new))

    def commit(self, message: str) -> str:
        self.git("add", "-A")
        self.git("commit", "-q", "-m", message)
        return self.git("rev-parse", "--short=7", "HEAD")

    def log_sh(self, *cells: str) -> None:
        self._run("bash", "-c", _SHELL_CLOCK, str(LOG_SH), *cells)

    def declog(self, *args: str) -> str:
        return self._run(sys.executable, "-c", _PYTHON_CLOCK, *args, allowed=(0, 1) if args[0] == "exec" else (0,))

    def api(self, trail: str, *cells: str, **fields: object) -> None:
        with mock.patch("decisionlog.actions.log.now", return_value=datetime.fromisoformat(self._now)):
            decisionlog.log(self.folder / ".audit" / f"{trail}.tsv", *cells, **fields)
