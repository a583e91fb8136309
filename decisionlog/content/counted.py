"""Which files count as the content that a command runs on."""

import re
from contextlib import suppress

from decisionlog.trail.cells import COLUMNS
from decisionlog.trail.paths import LOOSE_TRAILS, ProjectPaths
from decisionlog.trailset.packages import package_of

_TEST_FOLDER = re.compile(r"(?:^|/)_*(?:tests?|specs?|testdata|fixtures?|snapshots?|golden|e2e)_*/", re.IGNORECASE)
_TRAIL_HEADER = "\t".join(COLUMNS).encode()


class CountedFiles:
    """Every file counts, except the audit folder, trails, and logs outside test folders."""

    def __init__(self, root: ProjectPaths) -> None:
        self._root = root
        self._audit = (".audit/", f"{root.name(root.audit)}/")

    def counts(self, path: str) -> bool:
        if path.startswith(self._audit) or package_of(path):
            return False
        if path.endswith(".log"):
            return _TEST_FOLDER.search(path) is not None
        return not (path.endswith(".tsv") and self._is_trail(path))

    def _is_trail(self, path: str) -> bool:
        if path in LOOSE_TRAILS:
            return True
        file = self._root.path / path
        with suppress(OSError, ValueError):
            if file.is_file():
                with file.open("rb") as opened:
                    return opened.read(len(_TRAIL_HEADER)) == _TRAIL_HEADER
        return False
