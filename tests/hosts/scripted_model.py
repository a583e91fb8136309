"""A model server that plays a script, and what it needs to know about a host.

The harness runs this inside the network namespace: it serves the model for as long as one command runs.
"""

import json
import pickle
import subprocess
import sys
import threading
from abc import ABC, abstractmethod
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

PORT = 8765  # always free, since each command has a network namespace of its own
URL = f"http://127.0.0.1:{PORT}"


class Shell(NamedTuple):
    """The model runs a shell command."""

    command: str


class Call(NamedTuple):
    """The model calls one of declog's MCP tools."""

    tool: str
    arguments: dict


class Say(NamedTuple):
    """The model ends its turn."""

    text: str


class Request(NamedTuple):
    path: str
    body: dict


class Host(ABC):
    """One real agent host: its command line, its settings and its wire format."""

    name: str  # as in `declog init --agent NAME`
    command: tuple[str, ...]  # works on the prompt on stdin, without asking

    @abstractmethod
    def set_up(self, home, project):
        """Write the user's settings, which point the host at URL. Returns the variables that it needs."""

    @abstractmethod
    def answer(self, request, next_step):
        """A content type and a body. A side request, such as for a title, is answered without `next_step()`."""


def event_stream(*events):
    """An answer of server-sent events. Each is an object to send as JSON, or text to send as it is."""
    lines = [event if isinstance(event, str) else json.dumps(event) for event in events]
    return "text/event-stream", "".join(f"data: {line}\n\n" for line in lines)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = Request(self.path, json.loads(body))
        content_type, text = self.server.host.answer(request, lambda: self.server.next_step(request))
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


class Model(ThreadingHTTPServer):
    def __init__(self, host, steps):
        super().__init__(("127.0.0.1", PORT), Handler)
        self.host = host
        self.steps = iter(steps)
        self.asked = []

    def next_step(self, request):
        self.asked.append(request.body)
        return next(self.steps, Say("The script has ended."))


def main():
    folder = Path(sys.argv[1])
    host, steps, command = pickle.loads((folder / "script.pickle").read_bytes())
    model = Model(host, steps)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    status = subprocess.run(command).returncode
    (folder / "asked.json").write_text(json.dumps(model.asked))
    sys.exit(status)
