"""`declog publish` from the machine that ran the work."""

import ssl
import subprocess

import certifi
import pytest
from playground import tool

from decisionlog.actions.hosts.github.environment import GitHubEnvironment
from decisionlog.actions.hosts.github.publish import MARKER


@pytest.fixture
def publish(folder, hub):
    folder.row("an uncommitted decision")

    def run(*args, status=0):
        result = folder.run("publish", "--repo", "acme/shop", "--pr", 7, *args, status=status)
        assert hub.token not in result.output
        return result

    return run


def test_one_comment_is_kept_up_to_date(folder, hub, publish):
    assert publish().stdout == f"{hub.url}/comment/1\n"
    assert "unchanged" in publish().stderr
    folder.row("a later one")
    assert "updated" in publish().stderr
    assert hub.writes == ["POST", "PATCH"]
    assert hub.comments[0]["body"] == publish("--dry-run").stdout
    assert "a later one" in hub.comments[0]["body"]


def test_ours_is_found_on_a_later_page_among_others_with_our_marker(hub, publish):
    for login in ("mallory", "github-actions[bot]", None):
        hub.add(login, f"{MARKER}\nnot ours")
    hub.add("ana", f"> {MARKER}\nquoted")
    for _ in range(220):
        hub.add("bo", "chat")
    ours = hub.add("ana", f"{MARKER}\nold")
    before = [comment["body"] for comment in hub.comments[:-1]]
    publish()
    assert "an uncommitted decision" in ours["body"]
    assert [comment["body"] for comment in hub.comments[:-1]] == before


@pytest.mark.parametrize("status", [502, None])
@pytest.mark.parametrize("stored", [True, False])
def test_an_unanswered_post_never_doubles_the_comment(hub, publish, status, stored):
    hub.fail("POST", status, b"<html>Bad Gateway", stored=stored)
    assert "posted" in publish("--timeout", 1).stderr
    assert len(hub.comments) == 1


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_server_that_keeps_failing_is_given_up_on(hub, publish, method):
    hub.fail(method, 503, times=9)
    assert "503" in publish(status=3).stderr
    assert len(hub.faults) == 6 and hub.waits == [2, 4]


def test_silence_and_a_closed_port_are_faults(hub, publish):
    hub.fail("GET", None, times=3, path="user")
    assert "timed out" in publish("--timeout", 0.1, status=3).stderr
    hub.stop()
    assert "No answer from 127.0.0.1" in publish(status=3).stderr


def test_rate_limits_are_waited_out(hub, publish):
    hub.fail("GET", 403, headers={"x-ratelimit-remaining": 0, "x-ratelimit-reset": hub.now + 9}, path="user")
    hub.fail("GET", 429, headers={"retry-after": 7})
    hub.fail("POST", 403, {"message": "You have exceeded a secondary rate limit."})
    publish()
    assert hub.waits == [10, 7, 60] and len(hub.comments) == 1


def test_a_long_or_endless_rate_limit_is_not(hub, publish):
    hub.fail("GET", 429, headers={"retry-after": 3000})
    assert "3,000 s" in publish(status=3).stderr and hub.waits == []
    hub.fail("GET", 429, headers={"retry-after": 0}, times=50)
    assert "in a row" in publish(status=3).stderr


@pytest.mark.parametrize(
    ("status", "advice"), [(401, "token is current"), (403, "pull-requests: write"), (404, "number"), (422, "dry-run")]
)
def test_a_refusal_is_explained_without_the_token(hub, publish, status, advice):
    hub.fail("POST", status, {"message": f"no, {hub.token}", "errors": [{"message": "too long"}]})
    said = publish(status=3).stderr
    assert f"{status} (no, [secret]" in said and "too long" in said and advice in said
    assert hub.writes == ["POST"]


def test_a_comment_deleted_meanwhile_is_posted_again(hub, publish):
    hub.add("ana", MARKER)
    hub.fail("PATCH", 404)
    publish()
    assert hub.writes == ["PATCH", "POST"]


@pytest.mark.parametrize("by", ["link", "location"])
def test_the_token_goes_to_no_other_host(hub, other_hub, publish, by):
    if by == "link":
        hub.fail("GET", 200, [], {"link": f'<{other_hub.url}/more>; rel="next"'})
    else:
        hub.fail("POST", 307, headers={"location": other_hub.url})
    assert "another host" in publish(status=3).stderr
    assert other_hub.requests == []


def test_a_renamed_repository_is_followed(hub, publish):
    moved = {"location": "/api/v3/repos/acme/shop/issues/7/comments"}
    hub.fail("GET", 301, headers=moved)
    hub.fail("POST", 307, headers=moved)
    publish("--repo", "acme/old")
    assert len(hub.comments) == 1


@pytest.mark.parametrize("status", [301, 302, 303])
def test_a_redirect_never_turns_a_post_into_a_get(hub, publish, status):
    hub.fail("POST", status, headers={"location": "/api/v3/repos/acme/shop/issues/7/comments"})
    assert f"answered {status}" in publish(status=3).stderr
    assert hub.comments == []


def test_a_loopback_server_is_never_reached_through_a_proxy(hub, other_hub, publish, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.setenv(name, other_hub.url)
    monkeypatch.setenv("no_proxy", "")
    publish()
    assert len(hub.comments) == 1 and other_hub.requests == []


def test_an_answer_that_is_not_githubs_is_a_fault(hub, publish):
    hub.fail("GET", 200, b"<html>Sign in", path="user")
    assert "GITHUB_API_URL" in publish(status=3).stderr


def test_an_app_is_told_how_to_find_its_own_comment(folder, hub, publish):
    hub.login = "robot[bot]"
    assert "--author 'robot[bot]'" in publish().stderr
    folder.row("more")
    publish("--author", "robot[bot]")
    assert hub.writes == ["POST", "PATCH"]


def test_the_token_is_kept_out_of_the_comment(folder, hub, publish):
    folder.row(f"logged in with {hub.token}")
    publish()
    assert hub.token not in hub.comments[0]["body"] and "logged in with" in hub.comments[0]["body"]


def test_findings_set_the_status_after_the_comment_is_posted(folder, hub, publish):
    folder.row("ran the suite", "3 failed")
    publish("--fail-on", "warning", status=1)
    assert len(hub.comments) == 1
    publish("--fail-on", "warning", "--dry-run", status=1)
    assert publish().exit_code == 0


def test_a_dry_run_or_no_trail_sends_nothing_and_needs_no_token(folder, hub, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "nothing is posted" in folder.run("publish", "--repo", "acme/shop", "--pr", 7).stderr
    assert folder.out("publish", "--dry-run") == ""
    folder.row("a")
    assert folder.out("publish", "--dry-run").startswith(MARKER)
    assert hub.requests == []


def test_what_is_missing_or_wrong_is_named(folder, hub, publish, monkeypatch):
    assert "--pr N" in folder.run("publish", status=2).stderr
    assert "OWNER/NAME" in publish("--repo", "acme/..", status=2).stderr
    monkeypatch.setenv("GITHUB_TOKEN", f"{hub.token}\nmore")
    assert "Set GITHUB_TOKEN again" in publish(status=2).stderr
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "no token" in publish(status=2).stderr
    monkeypatch.setenv("GH_TOKEN", hub.token)
    monkeypatch.setenv("GITHUB_API_URL", hub.url.replace("http", "ftp"))
    assert "https" in publish(status=2).stderr
    assert hub.requests == []


@pytest.mark.parametrize(
    ("api", "server"),
    [
        ("", "https://github.com"),
        ("https://git.example.com/api/v3/", "https://git.example.com"),
        ("https://api.example.com/api/v3", "https://api.example.com"),
        ("https://api.example.ghe.com", "https://example.ghe.com"),
    ],
)
def test_links_lead_to_the_apis_server(api, server):
    assert GitHubEnvironment({"GITHUB_API_URL": api}, "acme/shop").repo_url(None) == f"{server}/acme/shop"


@pytest.mark.parametrize(("trusted_by", "status"), [("certifi", 0), ("system", 0), ("nobody", 3)])
def test_certifis_and_the_systems_certificates_are_both_trusted(
    hub, publish, tmp_path, monkeypatch, trusted_by, status
):
    certificate = tmp_path / "certificate.pem"
    key = tmp_path / "key.pem"
    request = ["req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", "/CN=hub"]
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([tool("openssl"), *request, *files], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    accept = hub.get_request

    def accept_securely():
        connection, address = accept()
        return context.wrap_socket(connection, server_side=True), address

    monkeypatch.setattr(hub, "get_request", accept_securely)
    monkeypatch.setenv("GITHUB_API_URL", f"{hub.url.replace('http', 'https')}/api/v3")
    if trusted_by == "certifi":
        monkeypatch.setattr(certifi, "where", lambda: str(certificate))
    if trusted_by == "system":
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    publish(status=status)
    assert len(hub.comments) == (status == 0)
