"""Requests to GitHub's REST API. The only module that uses urllib3, and the only one that holds the token."""

import json
import re
import ssl
import time
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin
from urllib.request import getproxies, proxy_bypass

import certifi
import urllib3

from decisionlog.errors import InputError, SystemFault
from decisionlog.redaction import MASK, redacted_line

TRIES = 3
LONGEST_WAIT = 120  # seconds, over all rate limits that one command meets
_MOST_PAGES = 100
_MOST_REQUESTS = 8  # in a row, through redirects and rate limits
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_ADVICE = {
    401: "Check that the token is current, and belongs to this server.",
    403: "The token must be allowed to write to pull requests (`pull-requests: write` in a workflow).",
    404: "Check the repository, the pull request's number and GITHUB_API_URL, and that the token can see them.",
    422: "`declog publish --dry-run` shows the comment that it would not take.",
}


class Refused(SystemFault):
    """GitHub answered, and did nothing."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Unanswered(SystemFault):
    """A time-out or a server's error, after which the request may or may not have taken effect."""


class Answer(NamedTuple):
    """A response's JSON, and the address of its next page if it has one."""

    data: Any
    next_page: str


class Client:
    """A connection to one GitHub server, which retries and waits out rate limits."""

    def __init__(self, api: str, token: str, timeout: float) -> None:
        self._api = api.rstrip("/")
        self._token = token
        self._waited = 0.0
        self._origin = _origin(self._api)
        scheme, host, _ = self._origin
        if not host or not (scheme == "https" or (scheme == "http" and host in _LOOPBACK)):
            raise InputError("GITHUB_API_URL is not an https address. Set it like https://HOST/api/v3.")
        if not re.fullmatch(r"[!-~]+", token):
            raise InputError("The token holds a space or a character that no token has. Set GITHUB_TOKEN again.")
        self._timeout = urllib3.Timeout(total=timeout)
        self._pool = _pool(host, is_secure=scheme == "https")

    def close(self) -> None:
        self._pool.clear()

    def pages(self, path: str) -> Iterator[Any]:
        """Every item of a list."""
        for _ in range(_MOST_PAGES):
            items, path = self.request("GET", path)
            if not isinstance(items, list):
                raise SystemFault(f"{self._origin[1]} did not answer with a list. Check GITHUB_API_URL.")
            yield from items
            if not path:
                return
        raise SystemFault(f"The list runs past {_MOST_PAGES} pages. Attach the output of `declog report` by hand.")

    def request(self, method: str, path: str, body: object = None) -> Answer:
        """Tried again when unanswered, except a POST, whose caller must first see whether it took effect."""
        if method == "POST":
            return self._exchange(method, path, body)
        for attempt in range(1, TRIES):
            try:
                return self._exchange(method, path, body)
            except Unanswered:
                pause(attempt)
        return self._exchange(method, path, body)

    def _exchange(self, method: str, path: str, body: object) -> Answer:
        url = self._api + path if path.startswith("/") else path
        for _ in range(_MOST_REQUESTS):
            response = self._send(method, url, body)
            moved = response.headers.get("location")
            if moved and (response.status in (307, 308) or (response.status in (301, 302) and method == "GET")):
                url = urljoin(url, moved)  # a renamed repository
            elif (wait := _rate_limit(response)) is not None:
                self._wait(wait)
            else:
                return self._read(response, url)
        raise SystemFault(f"GitHub redirected or rate-limited {_MOST_REQUESTS} requests in a row. Try again later.")

    def _send(self, method: str, url: str, body: object) -> urllib3.BaseHTTPResponse:
        if _origin(url) != self._origin:
            raise SystemFault("GitHub pointed to another host, which never gets the token. Check GITHUB_API_URL.")
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Accept": "application/vnd.github+json",
            "User-Agent": "declog",
        }
        try:
            return self._pool.request(
                method, url, json=body, headers=headers, timeout=self._timeout, retries=False, redirect=False
            )
        except urllib3.exceptions.HTTPError as error:
            cause = f"No answer from {self._origin[1]}: {self._quoted(str(error))}"
            raise Unanswered(f"{cause}. Check the network and GITHUB_API_URL, or raise --timeout.") from None

    def _wait(self, seconds: float) -> None:
        self._waited += seconds
        if self._waited > LONGEST_WAIT:
            raise SystemFault(f"GitHub's rate limit holds for another {seconds:,.0f} s. Run this again after that.")
        time.sleep(seconds)

    def _read(self, response: urllib3.BaseHTTPResponse, url: str) -> Answer:
        status = response.status
        try:
            data = json.loads(response.data)
        except ValueError:
            data = None
        if status < 300 and data is not None:
            following = re.search(r'<([^>]+)>;\s*rel="next"', response.headers.get("link", ""))
            return Answer(data, urljoin(url, following[1]) if following else "")
        said = [str(data[key]) for key in ("message", "errors") if data.get(key)] if isinstance(data, dict) else []
        cause = f"GitHub answered {status} ({self._quoted(': '.join(said)) or 'with no JSON to explain it'})."
        if status >= 500:
            raise Unanswered(f"{cause} Try again later.")
        raise Refused(status, f"{cause} {_ADVICE.get(status, 'Check GITHUB_API_URL and the repository.')}")

    def _quoted(self, text: str) -> str:
        return redacted_line(text.replace(self._token, MASK), 300)


def pause(attempt: int) -> None:
    time.sleep(2**attempt)


def _origin(url: str) -> tuple[str | None, str | None, int | None]:
    try:
        parts = urllib3.util.parse_url(url)
    except urllib3.exceptions.LocationParseError:
        return None, None, None
    return parts.scheme, parts.host, parts.port or (443 if parts.scheme == "https" else 80)


def _trusting_context() -> ssl.SSLContext:
    """The system's certificates serve a company's own server. certifi's serve a Python that finds none, as on macOS."""
    context = urllib3.util.create_urllib3_context()
    context.load_default_certs()
    context.load_verify_locations(certifi.where())
    return context


def _pool(host: str, *, is_secure: bool) -> urllib3.PoolManager:
    proxy = getproxies().get("https")
    if not proxy or host in _LOOPBACK or proxy_bypass(host):
        return urllib3.PoolManager(ssl_context=_trusting_context() if is_secure else None)
    try:
        login = urllib3.util.parse_url(proxy).auth
        headers = urllib3.make_headers(proxy_basic_auth=unquote(login)) if login else None
        context = _trusting_context()
        return urllib3.ProxyManager(proxy, proxy_headers=headers, ssl_context=context, proxy_ssl_context=context)
    except urllib3.exceptions.LocationValueError:
        raise InputError("HTTPS_PROXY is not a proxy's address. Set it like http://HOST:PORT.") from None


def _rate_limit(response: urllib3.BaseHTTPResponse) -> float | None:
    """How long GitHub asks us to wait, if this answer is a rate limit."""
    if response.status not in (403, 429):
        return None
    after = response.headers.get("retry-after", "")[:12]
    reset = response.headers.get("x-ratelimit-reset", "")[:12]
    if after.isdecimal():
        return int(after)
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    if response.status == 429 or b"rate limit" in response.data.lower():
        return 60
    return None
