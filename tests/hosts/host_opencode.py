"""OpenCode, speaking the Chat Completions API."""

import json
from typing import NamedTuple
from uuid import uuid4

from hosts.scripted_model import URL, Call, Host, Say, Shell, event_stream

PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": f"{URL}/v1"},
    "models": {"scripted": {}},
}
SETTINGS = {"model": "scripted/scripted", "provider": {"scripted": PROVIDER}, "autoupdate": False, "share": "disabled"}


class Tool(NamedTuple):
    """The model calls one of OpenCode's own tools."""

    name: str
    arguments: dict


class OpenCode(Host):
    name = "opencode"
    command = ("opencode", "run")

    def set_up(self, home, project):
        home.write(".config/opencode/opencode.json", json.dumps(SETTINGS))
        # OpenCode installs its plugin library from npm, and would wait for the network.
        return {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "npm_config_offline": "true",
        }

    def answer(self, request, next_step):
        step = next_step() if request.body.get("tools") else Say("A title")
        reason = "stop" if isinstance(step, Say) else "tool_calls"
        choice = {"index": 0, "delta": delta_for(step), "finish_reason": reason}
        return event_stream({"id": uuid4().hex, "choices": [choice]}, "[DONE]")


def delta_for(step):
    match step:
        case Shell(command):
            return tool_call("bash", {"command": command, "description": "Runs a command"})
        case Call(tool, arguments):
            return tool_call(f"declog_{tool}", arguments)
        case Tool(name, arguments):
            return tool_call(name, arguments)
        case Say(text):
            return {"role": "assistant", "content": text}


def tool_call(name, arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"index": 0, "id": f"call_{uuid4().hex}", "type": "function", "function": function}
    return {"role": "assistant", "tool_calls": [call]}


HOST = OpenCode()
