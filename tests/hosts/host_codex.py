"""Codex, with its sandbox on, speaking the Responses API."""

import json
from uuid import uuid4

from hosts.scripted_model import URL, Call, Host, Say, Shell, event_stream

SETTINGS = """\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
# Codex otherwise begins without a server that is slow to start, and the script's first call would miss it.
mcp_optional_startup_grace_ms = 60000

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"

[analytics]
enabled = false

[features]
plugins = false

[projects."{project}"]
trust_level = "trusted"
"""


class Codex(Host):
    name = "codex"
    # The only hooks are those that `declog init` has just written, and nobody is there to trust them in /hooks.
    command = ("codex", "exec", "-s", "workspace-write", "--dangerously-bypass-hook-trust")

    def set_up(self, home, project):
        home.write(".codex/config.toml", SETTINGS.format(url=URL, project=project.path))
        return {}

    def answer(self, request, next_step):
        response = {"id": f"resp_{uuid4().hex}"}
        return event_stream(
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item_for(next_step())},
            {"type": "response.completed", "response": response},
        )


def item_for(step):
    call = {"type": "function_call", "call_id": f"call_{uuid4().hex}"}
    match step:
        case Shell(command):
            # A login shell would reset PATH, and a command that outlasts the wait would go on in the background.
            arguments = {"cmd": command, "login": False, "yield_time_ms": 30_000}
            return call | {"name": "exec_command", "arguments": json.dumps(arguments)}
        case Call(tool, arguments):
            return call | {"namespace": "mcp__declog", "name": tool, "arguments": json.dumps(arguments)}
        case Say(text):
            return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


HOST = Codex()
