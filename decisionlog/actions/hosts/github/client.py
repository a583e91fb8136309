"""Requests to GitHub's REST API. The only module that uses httpx2, and the only one that holds the token."""

import re
import ssl
import time
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urljoin
from urllib.request import getproxies, proxy_bypass

import certifi
import httpx2

from decisionlog.errors import InputError, SystemFault
from decisionlog.redaction import MASK, redacted_line

TRIES = 3
LONGEST_WAIT = 120  # seconds, over all rate limits that one command meets
_MOST_PAGES = 100
_MOST_REQUESTS = 8  # in a row, through redirects and rate limits
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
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


class JsonPage(NamedTuple):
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
        self._http = _connection(host, token, timeout)

    def close(self) -> None:
        self._http.close()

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

    def request(self, method: str, path: str, body: object = None) -> JsonPage:
        """Tried again when unanswered, except a POST, whose caller must first see whether it took effect."""
        if method == "POST":
            return self._exchange(method, path, body)
        for attempt in range(1, TRIES):
            try:
                return self._exchange(method, path, body)
            except Unanswered:
                pause(attempt)
        return self._exchange(method, path, body)

    def _exchange(self, method: str, path: str, body: object) -> JsonPage:
        url = self._api + path if path.startswith("/") else path
        for _ in range(_MOST_REQUESTS):
            response = self._send(method, url, body)
            moved = response.next_request
            if moved and moved.method == method:  # a renamed repository; a write is never turned into a GET
                url = str(moved.url)
            elif (wait := _rate_limit(response)) is not None:
                self._wait(wait)
            else:
                return self._read(response)
        raise SystemFault(f"GitHub redirected or rate-limited {_MOST_REQUESTS} requests in a row. Try again later.")

    def _send(self, method: str, url: str, body: object) -> httpx2.Response:
        if _origin(url) != self._origin:
            raise SystemFault("GitHub pointed to another host, which never gets the token. Check GITHUB_API_URL.")
        try:
            return self._http.request(method, url, json=body)
        except httpx2.HTTPError as error:
            cause = f"No answer from {self._origin[1]}: {self._quoted(str(error))}"
            raise Unanswered(f"{cause}. Check the network and GITHUB_API_URL, or raise --timeout.") from None

    def _wait(self, seconds: float) -> None:
        self._waited += seconds
        if self._waited > LONGEST_WAIT:
            raise SystemFault(f"GitHub's rate limit holds for another {seconds:,.0f} s. Run this again after that.")
        time.sleep(seconds)

    def _read(self, response: httpx2.Response) -> JsonPage:
        status = response.status_code
        try:
            data = response.json()
        except ValueError:
            data = None
        if status < 300 and data is not None:
            following = response.links.get("next")
            return JsonPage(data, urljoin(str(response.url), following["url"]) if following else "")
        said = [str(data[key]) for key in ("message", "errors") if data.get(key)] if isinstance(data, dict) else []
        cause = f"GitHub answered {status} ({self._quoted(': '.join(said)) or 'with no JSON to explain it'})."
        if status >= 500:
            raise Unanswered(f"{cause} Try again later.")
        raise Refused(status, f"{cause} {_ADVICE.get(status, 'Check GITHUB_API_URL and the repository.')}")

    def _quoted(self, text: str) -> str:
        return redacted_line(text.replace(self._token, MASK), 300)


def pause(attempt: int) -> None:
    time.sleep(2**attempt)


def _origin(url: str) -> tuple[str, str, int | None]:
    try:
        parts = httpx2.URL(url)
    except httpx2.InvalidURL:
        return "", "", None
    return parts.scheme, parts.host, parts.port


def _connection(host: str, token: str, timeout: float) -> httpx2.Client:
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json", "User-Agent": "declog"}
    # The system's certificates serve a company's own server. certifi's serve a Python that finds none, as on macOS.
    trusted = ssl.create_default_context()
    trusted.load_verify_locations(certifi.where())
    proxy = None if host in _LOOPBACK or proxy_bypass(host) else getproxies().get("https")
    try:
        return httpx2.Client(headers=headers, timeout=timeout, verify=trusted, proxy=proxy, trust_env=False)
    except (ValueError, ImportError, httpx2.InvalidURL):  # ImportError is for a SOCKS proxy
        raise InputError("HTTPS_PROXY is not a proxy's address. Set it like http://HOST:PORT.") from None


def _rate_limit(response: httpx2.Response) -> float | None:
    """How long GitHub asks us to wait, if this answer is a rate limit."""
    if response.status_code not in (403, 429):
        return None
    after = response.headers.get("retry-after", "")[:12]
    reset = response.headers.get("x-ratelimit-reset", "")[:12]
    if after.isdecimal():
        return int(after)
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    if response.status_code == 429 or b"rate limit" in response.content.lower():
        return 60
    return None
