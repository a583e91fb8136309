"""Git's object store, read through long-lived processes. GitPython's own reader accepts only SHA-1 ids."""

import hashlib
import io
import os
import subprocess
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple, cast

from decisionlog.errors import SystemFault
from decisionlog.git.launcher import Git
from decisionlog.regex import Regex

ObjectKind = Literal["blob", "tree", "commit", "tag"]
_Mode = Literal["--batch-check", "--batch"]

_HEADER = Regex(r"([0-9a-f]{40,64}) (blob|tree|commit|tag) (\d+)\n")
_SHA256_DIGITS = 64


class Object(NamedTuple):
    """An entry in git's object store: a file's contents, a folder, a commit or a tag."""

    sha: str
    kind: ObjectKind
    size: int


def blob_id(data: bytes | memoryview, *, like: str) -> str:
    """The id that git would give a file with these contents, in the repository that the id `like` is from."""
    algorithm = "sha256" if len(like) == _SHA256_DIGITS else "sha1"
    digest = hashlib.new(algorithm, b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def is_blob_of(sha: str, data: bytes | memoryview) -> bool:
    return blob_id(data, like=sha) == sha


def parse_header(line: str) -> Object | None:
    """One answer of `git cat-file`. None if it says that there is no such object."""
    header = _HEADER.fullmatch(line)
    if header is None:
        return None
    return Object(header[1], cast(ObjectKind, header[2]), int(header[3]))


class ObjectStore:
    """Asks `git cat-file`. It is safe to share between threads."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._lock = threading.Lock()
        self._processes: dict[_Mode, subprocess.Popen[bytes]] = {}
        self._read_ahead: dict[str, bytes] = {}

    def find(self, name: str) -> Object | None:
        with self._lock:
            return self._request("--batch-check", name)

    def read_ahead(self, objects: Iterable[Object]) -> None:
        """Ask once for the contents of many small objects."""
        answer = self._git.call("cat-file", "--batch", "--buffer", lines=(f"{each.sha}\n" for each in objects))
        output = io.BytesIO(answer.output)
        while found := parse_header(os.fsdecode(output.readline())):
            data = output.read(found.size)
            if output.read(1) == b"\n":
                self._read_ahead[found.sha] = data

    def contents(self, sha: str) -> bytes:
        if (data := self._read_ahead.get(sha)) is not None:
            return data
        with self._lock:
            if found := self._request("--batch", sha):
                output = self._processes["--batch"].stdout
                assert output
                data = output.read(found.size)
                if output.read(1) == b"\n":
                    return data
                self._stop("--batch")
        raise SystemFault(f"git cannot read object {sha[:12]}. Run `git fsck` to see what is damaged.")

    def close(self) -> None:
        with self._lock:
            for mode in list(self._processes):
                self._stop(mode)

    def __del__(self) -> None:
        self.close()

    def _request(self, mode: _Mode, name: str) -> Object | None:
        if "\n" in name:
            return None  # it would be two requests
        if mode not in self._processes:
            self._processes[mode] = self._git.start("cat-file", mode)
        process = self._processes[mode]
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(os.fsencode(name) + b"\n")
            process.stdin.flush()
        answer = os.fsdecode(process.stdout.readline())
        if not answer:
            self._stop(mode)  # git exits at an object that a partial clone lacks
        return parse_header(answer)

    def _stop(self, mode: _Mode) -> None:
        with suppress(BrokenPipeError), self._processes.pop(mode) as process:
            process.kill()
