"""Tell a person's shell from an agent's, by the variables that agent hosts and declog set for their commands."""

import os

from decisionlog.errors import InputError

STARTED_BY_DECLOG = "DECLOG_CHILD"

# Each variable, and who sets it. CLAUDECODE is left out, because a person's terminal in an IDE has it too.
AGENT_VARIABLES = {
    "CLAUDE_CODE_CHILD_SESSION": "Claude Code",
    "CLAUDE_CODE_SESSION_ID": "Claude Code",
    "CODEX_THREAD_ID": "Codex",
    "CURSOR_AGENT": "Cursor",
    "CURSOR_SANDBOX": "Cursor",
    "GEMINI_CLI": "Gemini CLI",
    "COPILOT_CLI": "Copilot",
    "COPILOT_AGENT_SESSION_ID": "Copilot",
    "OPENCODE": "OpenCode",
    "OPENCODE_PID": "OpenCode",
    STARTED_BY_DECLOG: "declog",
}


class PersonOnly(InputError):
    """An agent asked for what only a person may do. `command` is how the person can do it."""

    def __init__(self, starter: str, command: str = "declog review") -> None:
        super().__init__(starter, command)
        self.starter = starter
        self.command = command

    def __str__(self) -> str:
        return (
            f"Only a person decides this, and {self.starter} started this command. Nothing was written. "
            f"A person can run this in their own terminal: {self.command}"
        )


def starting_agent() -> str:
    """Who started this command. Empty in a person's shell."""
    return next((starter for variable, starter in AGENT_VARIABLES.items() if os.environ.get(variable)), "")


def refuse_agents() -> None:
    """Call this before an act that is a person's. It stops the ordinary case; only signing is a guarantee."""
    if starter := starting_agent():
        raise PersonOnly(starter)
