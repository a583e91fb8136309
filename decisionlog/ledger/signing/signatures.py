"""Which rows of the ledger, or of the files of marks, count once signing is set up."""

from collections.abc import Iterable, Sequence

from decisionlog.ledger.signing.signers import BY_COMMIT, RetiredKey, Signers, message, row_digest, signature_digest
from decisionlog.trail.paths import FileKind
from decisionlog.trail.row import Row, field, field_items, is_signature

# The digests of the rows that an open reviewer has written, and will sign as it closes. They count on its screen.
AWAITING_SIGNATURE: set[str] = set()


class Signatures:
    """The good signatures among some files' rows. With no `signers`, every row counts."""

    def __init__(self, signers: Signers | None, kind: FileKind, files: Iterable[Sequence[Row]]) -> None:
        self.signers = signers
        self.newest: dict[str, list[str]] = {}  # by key: the digests of its signatures that no later one lists
        self._kind = kind
        self._signed: dict[str, int] = {}  # each digest, with its place in the signature that lists it
        self._maybe_signed: set[str] = set()  # listed by a signature whose name or age a shallow clone cannot check
        if signers:
            self._verify(signers, {signature_digest(row): row for rows in files for row in rows if is_signature(row)})

    @property
    def problem(self) -> str:
        """Why no signature can be checked. Empty if they can, or if signing is not set up."""
        if self.signers is None:
            return ""
        from decisionlog.ledger.signing.ssh import NO_PROGRAM, is_installed

        return "" if is_installed() else NO_PROGRAM

    def counts(self, row: Row) -> bool:
        if self.signers is None:
            return True
        digest = row_digest(self._kind, row)
        return digest in self._signed or digest in self.signers.older_rows or digest in AWAITING_SIGNATURE

    def refuse_to_guess(self, passed_over: Iterable[Row]) -> None:
        """Fail if one of these rows, which do not count here, might count in a full clone."""
        if not (self.signers and self.signers.is_shallow):
            return
        for row in passed_over:
            digest = row_digest(self._kind, row)
            if self.signers.lacks_list or digest in self.signers.maybe_older or digest in self._maybe_signed:
                raise self.signers.cannot_tell(f"whether the row at {row.trail}:{row.line} counts")

    def is_signed(self, row: Row) -> bool:
        return self.signers is not None and row_digest(self._kind, row) in self._signed

    def without_clock(self, files: Iterable[Sequence[Row]]) -> list[Row]:
        """The older and the imported rows that count, in an order that nobody can change.

        Such a row takes its place from the rows above it. Read first, it cannot be moved below a ruling to undo it.
        """
        if self.signers is None:
            return []
        found = {row_digest(self._kind, row): row for rows in files for row in rows if "clock" not in row.fields}
        older = [digest for digest in self.signers.older_rows if digest in found]
        signed = sorted(found.keys() & self._signed, key=lambda digest: (found[digest].ts, self._signed[digest]))
        return [found[digest] for digest in older + signed]

    def _verify(self, signers: Signers, signatures: dict[str, Row]) -> None:
        from decisionlog.ledger.signing.ssh import verified_key  # slow to import, and most projects do not sign

        listed = {digest for row in signatures.values() for digest in field_items(row, "signs")}
        newest_first = list(reversed(signatures))
        newest_first.sort(key=lambda digest: digest in listed)
        for digest in newest_first:
            if digest in self._signed:
                continue
            row = signatures[digest]
            repository = field(row, "repository")
            signs = field_items(row, "signs")
            if not _is_for_this_repository(signers, repository, digest):
                if repository.startswith(BY_COMMIT):
                    self._maybe_signed.update(signs)
            elif key := verified_key(signers.allowed, message(repository, signs), field(row, "signature")):
                self.newest.setdefault(key, []).append(digest)
                self._vouch_for(digest, signatures)
            elif signers.is_shallow:
                if _is_by_one_of(signers.retired, row):
                    self._maybe_signed.update(signs)
            elif _is_by_one_of([each for each in signers.retired if digest in each.signatures], row):
                self._vouch_for(digest, signatures)

    def _vouch_for(self, signature: str, signatures: dict[str, Row]) -> None:
        waiting = [(0, signature)]
        while waiting:
            place, digest = waiting.pop()
            if digest not in self._signed and digest in signatures:
                waiting += enumerate(field_items(signatures[digest], "signs"))
            self._signed.setdefault(digest, place)


def _is_for_this_repository(signers: Signers, repository: str, signature: str) -> bool:
    if repository:
        return repository in signers.names
    return signers.unnamed is None or signature in signers.unnamed


def _is_by_one_of(keys: Iterable[RetiredKey], signature: Row) -> bool:
    from decisionlog.ledger.signing.ssh import verified_key

    text = message(field(signature, "repository"), field_items(signature, "signs"))
    return any(verified_key(key.line, text, field(signature, "signature"), key.time) for key in keys)
