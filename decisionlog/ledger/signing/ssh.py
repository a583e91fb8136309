"""Calls to `ssh-keygen`."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from decisionlog.errors import InputError, SystemFault
from decisionlog.git.layout import ask_git
from decisionlog.regex import Regex
from decisionlog.text import code, quote

NO_PROGRAM = "`ssh-keygen` is not installed. Install the OpenSSH client, version 8.2 or later."
_NO_KEY = (
    "Signing needs your SSH key. Set DECLOG_SIGNING_KEY to its file, or set git's `user.signingkey` "
    "with `gpg.format` as ssh. `ssh-keygen -t ed25519` makes a key."
)
_NAMESPACE = "declog"
_BEGIN = "-----BEGIN SSH SIGNATURE-----"
_END = "-----END SSH SIGNATURE-----"
_FINGERPRINT = Regex(r"SHA256:[\w+/]+")
_PUBLIC_KEY = Regex(r"(?:key::)?((?:ssh|ecdsa|sk)-\S+ [\w+/=]+)")


class SigningKey(NamedTuple):
    """A key as the user named it: a file, or the text of a public key that their SSH agent holds."""

    name: str

    @property
    def fingerprint(self) -> str:
        with self._file() as file:
            found = _FINGERPRINT.search(_run("-l", "-f", file).stdout.decode(errors="replace"))
        if not found:
            raise InputError(f"{code(self.name)} is not an SSH key that can be read. {_NO_KEY}")
        return found[0]

    @property
    def public(self) -> str:
        """The key's type and text, without its comment."""
        with self._file() as file:
            for path in map(Path, (file, f"{file}.pub")):
                if path.is_file() and (found := _PUBLIC_KEY.match(path.read_text(errors="replace"))):
                    return found[1]
            return " ".join(self._use("-y", "-f", file).split()[:2])

    def sign(self, message: bytes) -> str:
        """The signature on one line. `ssh-keygen` asks on the terminal for a passphrase or a touch."""
        with self._file() as file, tempfile.TemporaryDirectory() as folder:
            # From a file, since `ssh-keygen` asks for no passphrase when its input is a pipe.
            signed = Path(folder, "message")
            signed.write_bytes(message)
            self._use("-Y", "sign", "-n", _NAMESPACE, "-f", file, str(signed))
            armoured = Path(folder, "message.sig").read_text()
        return "".join(armoured.replace(_BEGIN, "").replace(_END, "").split())

    def _use(self, *args: str) -> str:
        done = _run(*args, input=None)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise SystemFault(f"`ssh-keygen` could not use {code(self.name)}: {quote(said, 200)}. Check the key.")
        return done.stdout.decode(errors="replace")

    @contextmanager
    def _file(self) -> Iterator[str]:
        literal = _PUBLIC_KEY.match(self.name)
        if not literal:
            yield os.path.expanduser(self.name)
            return
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "key.pub").write_text(f"{literal[1]}\n")
            yield f"{folder}/key.pub"


def is_installed() -> bool:
    return shutil.which("ssh-keygen") is not None


def users_key(root: Path) -> SigningKey:
    """`DECLOG_SIGNING_KEY`, else git's `user.signingkey` if that is an SSH key."""
    if not is_installed():
        raise InputError(NO_PROGRAM)
    if name := os.environ.get("DECLOG_SIGNING_KEY"):
        return SigningKey(name)
    name = ask_git(root, "config", "user.signingkey").strip()
    if _PUBLIC_KEY.match(name):
        return SigningKey(name)
    path = root / os.path.expanduser(name)
    if not os.path.isfile(path):
        raise InputError(_NO_KEY)
    return SigningKey(str(path))


@lru_cache(maxsize=4096)
def verified_key(allowed_signers: bytes, message: bytes, signature: str, time: str = "") -> str:
    """The fingerprint of the listed key that made this signature. Empty unless one did.

    The key must be valid now, or at `time`, which is in OpenSSH's format.
    """
    if not is_installed():
        return ""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "signers").write_bytes(allowed_signers)
        Path(folder, "signature").write_bytes(f"{_BEGIN}\n{signature}\n{_END}\n".encode())
        options = ["-f", f"{folder}/signers", "-s", f"{folder}/signature"]
        if time:
            options.append(f"-Overify-time={time}")
        # A key may be listed more than once, as for git and for declog.
        names = os.fsdecode(_run("-Y", "find-principals", *options).stdout).splitlines()
        names += re.findall(r'(?m)^[ \t]*"?([^\s#",]+)', os.fsdecode(allowed_signers)) if names else []
        for name in dict.fromkeys(names):
            done = _run("-Y", "verify", "-n", _NAMESPACE, "-I", name, *options, input=message)
            if done.returncode == 0:
                return str(_FINGERPRINT.findall(done.stdout.decode(errors="replace"))[-1])
    return ""


def _run(*args: str, input: bytes | None = b"") -> "subprocess.CompletedProcess[bytes]":
    return subprocess.run(["ssh-keygen", *args], input=input, capture_output=True, check=False)
