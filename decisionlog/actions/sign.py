"""Append what a person decided, and sign it where signing is set up."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from decisionlog.actions.identity import current_user
from decisionlog.actions.log import Written, row_cells
from decisionlog.errors import DeclogError, InputError
from decisionlog.ledger.signing.signatures import AWAITING_SIGNATURE, Signatures
from decisionlog.ledger.signing.signers import Signers, message, row_digest, signers_of
from decisionlog.ledger.signing.ssh import users_key, verified_key
from decisionlog.text import plural
from decisionlog.trail.append import encode_row, handing_back
from decisionlog.trail.cells import COLUMNS, decode, encode, row_id
from decisionlog.trail.load import Warn
from decisionlog.trail.paths import ProjectPaths, tsv_files
from decisionlog.trail.reader import read_trail
from decisionlog.trail.row import SIGNATURE, Row
from decisionlog.trail.times import now
from decisionlog.trail.trailset import MIN_PREFIX

if TYPE_CHECKING:
    from decisionlog.run.project import Project

_MOST_ROWS = 1200  # in one signature, which keeps it within the size of a row
_MOST_EARLIER = 50  # of the key's own signatures, in a new one


class ToSign(NamedTuple):
    """A row's digest, and the file that holds the row."""

    path: Path
    digest: str


# While a reviewer is open: what it has written, by project and base.
_batches: list[dict[tuple[ProjectPaths, str | None], list[ToSign]]] = []


def write_signed(
    root: ProjectPaths, path: Path, rows: Sequence[Sequence[str]], base_name: str | None, warn: Warn
) -> list[Written]:
    """Append finished rows. If they need a signature and it cannot be made, nothing is written."""
    signers = signers_of(root, base_name)
    if signers is None:
        return [Written(path, cells) for cells in rows]
    for cells in rows:
        encode_row(cells)  # a row that would be refused is refused before the key is asked for
    wanted = [to_sign(root, path, _as_read(cells)) for cells in rows]
    with handing_back(rows[0]):
        _check_key(root, signers)
    if _batches:
        AWAITING_SIGNATURE.update(each.digest for each in wanted)
        _batches[-1].setdefault((root, base_name), []).extend(wanted)
        return [Written(path, cells) for cells in rows]
    signatures = _signatures(root, signers, wanted, warn)
    written = [Written(path, cells) for cells in rows]
    _append(signatures)
    return written


@contextmanager
def signing_afterwards(warn: Warn) -> Iterator[None]:
    """Rows are written at once, and signed together when the block ends. So the key is asked for once."""
    _batches.append({})
    try:
        yield
    finally:
        batch = _batches.pop()
        AWAITING_SIGNATURE.clear()
        for (root, base_name), wanted in batch.items():
            warn(f"Signing {plural(len(wanted), 'row')}.")
            try:
                sign_rows(root, wanted, base_name, warn)
            except DeclogError as error:
                raise type(error)(f"{error} Your review is saved, but counts only after `declog sign`.") from None


def rows_to_sign(project: "Project", prefixes: Sequence[str]) -> list[Row]:
    """The unsigned rows whose ids start like this, or all of them."""
    rows = [*project.scope.ledger_copies.unsigned, *project.marks.unsigned]
    for prefix in prefixes:
        if len(prefix) < MIN_PREFIX or not any(row.id.startswith(prefix) for row in rows):
            raise InputError(f"{prefix!r} names no unsigned row. `declog sign` lists them with their ids.")
    return [row for row in rows if not prefixes or row.id.startswith(tuple(prefixes))]


def to_sign(root: ProjectPaths, path: Path, row: Row) -> ToSign:
    return ToSign(path, row_digest("ledger" if root.kind(str(path)) == "ledger" else "marks", row))


def sign_rows(root: ProjectPaths, wanted: Sequence[ToSign], base_name: str | None, warn: Warn) -> None:
    """Sign rows that are already in their files."""
    if signers := signers_of(root, base_name):
        _append(_signatures(root, signers, wanted, warn))


def _check_key(root: ProjectPaths, signers: Signers) -> None:
    try:
        users_key(root.path)
    except InputError as error:
        raise InputError(f"With {signers.source}, this counts only if it is signed. {error}") from None


def _signatures(
    root: ProjectPaths, signers: Signers, wanted: Sequence[ToSign], warn: Warn
) -> list[tuple[Path, list[str]]]:
    """The cells of each signature's row, once for each file that holds a row which it signs."""
    if not signers.names:
        raise signers.cannot_tell("which repository a signature should name")
    repository = signers.names[0]
    key = users_key(root.path)
    paths = {each.path for each in wanted}
    earlier = _newest_signatures(root, signers, paths, key.fingerprint)
    rows = []
    for start in range(0, len(wanted), _MOST_ROWS):
        part = wanted[start : start + _MOST_ROWS]
        digests = list(dict.fromkeys([*(each.digest for each in part), *earlier]))
        signature = key.sign(message(repository, digests))
        if not verified_key(signers.allowed, message(repository, digests), signature):
            warn(f"Your key is not listed for declog in {signers.source}. Until it is, this has no effect.")
        cells = [SIGNATURE, f"signed {plural(len(part), 'row')}", "", "", "signed"]
        fields = {"by": current_user(root), "repository": repository, "signs": ", ".join(digests), SIGNATURE: signature}
        finished = row_cells(cells, dict(fields), now())
        rows += [(path, finished) for path in dict.fromkeys(each.path for each in part)]
    return rows


def _newest_signatures(root: ProjectPaths, signers: Signers, paths: set[Path], fingerprint: str) -> list[str]:
    """Only this key's own, so that a key which is taken off the list takes all its rows with it."""
    if paths != {root.ledger_path}:
        paths = paths | set(tsv_files(root.marks_dir))
    files = [read_trail(path, root.name(path)).rows for path in sorted(paths) if path.is_file()]
    return Signatures(signers, "marks", files).newest.get(fingerprint, [])[:_MOST_EARLIER]


def _append(signatures: list[tuple[Path, list[str]]]) -> None:
    for path, cells in signatures:
        Written(path, cells)


def _as_read(cells: Sequence[str]) -> Row:
    """The row that a reader will find once these cells are stored."""
    stored = [decode(encode(cell)) for cell in cells]
    return Row(row_id(stored), "", 0, dict(zip(COLUMNS, stored, strict=True)))
