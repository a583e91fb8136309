"""Gemini CLI, speaking the Gemini API."""

import json

from hosts.scripted_model import URL, Call, Host, Say, Shell, event_stream

SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    # With no model named, each prompt would first go to a model that picks one.
    "model": {"name": "gemini-2.5-pro", "disableLoopDetection": True},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}


class Gemini(Host):
    name = "gemini"
    command = ("gemini", "--approval-mode", "yolo")

    def set_up(self, home, project):
        home.write(".gemini/settings.json", json.dumps(SETTINGS))
        home.write(".gemini/trustedFolders.json", json.dumps({str(project.path): "TRUST_FOLDER"}))
        # Without the last one, each start loads the program twice.
        return {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": "made-up", "GEMINI_CLI_NO_RELAUNCH": "true"}

    def answer(self, request, next_step):
        if "streamGenerateContent" in request.path:
            return event_stream(reply_with(part_for(next_step())))
        return "application/json", json.dumps(reply_with({"text": "{}"}))


def reply_with(part):
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


def part_for(step):
    match step:
        case Shell(command):
            return {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
        case Call(tool, arguments):
            return {"functionCall": {"name": f"mcp_declog_{tool}", "args": arguments}}
        case Say(text):
            return {"text": text}


HOST = Gemini()
