"""A stand-in for GitHub on the loopback interface. Every test here is pointed at one."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from decisionlog.actions.hosts.github import client

COMMENTS = "/api/v3/repos/acme/shop/issues/7/comments"
NOW = 1_800_000_000


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        hub = self.server
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        hub.requests.append((self.command, self.path))
        fault = next((f for f in hub.faults if f.method == self.command and f.path in self.path), None)
        if fault:
            hub.faults.remove(fault)
        if not fault or fault.stored:
            status, data, headers = hub.serve(self.command, self.path, body, self.headers.get("authorization"))
        if fault and fault.status is None:
            hub.finished.wait()
            return
        if fault:
            status, data, headers = fault.status, fault.data, fault.headers
        content = data if isinstance(data, bytes) else json.dumps(data).encode()
        self.send_response(status)
        for name, value in (headers | {"content-length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = answer

    def log_message(self, *args):
        """Nothing on stderr, which the tests read."""


class Hub(ThreadingHTTPServer):
    token = "plain-words-only"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.login, self.comments, self.requests, self.faults, self.waits = "ana", [], [], [], []
        self.finished = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.finished.set()
        self.shutdown()
        self.server_close()

    def fail(self, method, status, data=b"", headers=None, *, stored=False, times=1, path="comments"):
        """Answer so next time, or with no status never. With `stored`, the request still takes effect."""
        fault = {"method": method, "status": status, "data": data, "headers": headers or {}}
        self.faults += [SimpleNamespace(**fault, stored=stored, path=path) for _ in range(times)]

    def add(self, login, body):
        id = len(self.comments) + 1
        user = {"login": login} if login else None
        self.comments.append({"id": id, "user": user, "body": body, "html_url": f"{self.url}/comment/{id}"})
        return self.comments[-1]

    @property
    def writes(self):
        return [method for method, _ in self.requests if method != "GET"]

    def serve(self, method, address, body, authorization):
        path, query = urlsplit(address)[2:4]
        if authorization != f"Bearer {self.token}":
            return 401, {"message": "Bad credentials"}, {}
        if path == "/api/v3/user":
            refusal = 403, {"message": "Resource not accessible by integration"}, {}
            return refusal if self.login.endswith("[bot]") else (200, {"login": self.login}, {})
        if method == "PATCH" and path.startswith("/api/v3/repos/acme/shop/issues/comments/"):
            comment = self.comments[int(path.rpartition("/")[2]) - 1]
            comment.update(body)
            return 200, comment, {}
        if path != COMMENTS:
            return 404, {"message": "Not Found"}, {}
        if method == "POST":
            return 201, self.add(self.login, body["body"]), {}
        page = int(parse_qs(query).get("page", [1])[0])
        link = f'<{self.url}{path}?page=1>; rel="first", <{self.url}{path}?page={page + 1}>; rel="next"'
        more = len(self.comments) > page * 100
        return 200, self.comments[page * 100 - 100 : page * 100], {"link": link} if more else {}


@pytest.fixture(autouse=True)
def hub(plain_environment, monkeypatch):
    server = Hub()
    monkeypatch.setenv("GITHUB_API_URL", f"{server.url}/api/v3")
    monkeypatch.setenv("GITHUB_TOKEN", server.token)
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=server.waits.append, time=lambda: NOW))
    server.now = NOW
    yield server
    server.stop()


@pytest.fixture
def other_hub():
    server = Hub()
    yield server
    server.stop()


@pytest.fixture
def actions(project, hub, monkeypatch, tmp_path):
    """Call it on a branch named work, to be in that pull request's workflow, on its merge commit."""

    def enter(source="acme/shop", base="main"):
        head = {"sha": project.git("rev-parse", "work"), "repo": {"full_name": source}}
        event = {"pull_request": {"number": 7, "head": head, "base": {"sha": project.git("rev-parse", base)}}}
        project.git("checkout", "-q", "--detach", "main")
        project.git("merge", "-q", "--no-ff", "work", "-m", "merge")
        (tmp_path / "event.json").write_text(json.dumps(event))
        (tmp_path / "summary.md").write_text("")
        monkeypatch.setenv("GITHUB_ACTIONS", "true")
        monkeypatch.setenv("GITHUB_REPOSITORY", "acme/shop")
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
        monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
        hub.login = "github-actions[bot]"
        return tmp_path / "summary.md"

    return enter
