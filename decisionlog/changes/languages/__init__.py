"""The languages whose tests can be read. To add one, describe it in a file and list it here."""

from decisionlog.changes.languages.go import GO
from decisionlog.changes.languages.java import JAVA
from decisionlog.changes.languages.javascript import JAVASCRIPT, TSX, TYPESCRIPT
from decisionlog.changes.languages.language import Language
from decisionlog.changes.languages.python import PYTHON
from decisionlog.changes.languages.ruby import RUBY
from decisionlog.changes.languages.rust import RUST

LANGUAGES = (PYTHON, JAVASCRIPT, TYPESCRIPT, TSX, GO, RUST, JAVA, RUBY)


def language_of(path: str) -> Language | None:
    return next((language for language in LANGUAGES if path.endswith(language.extensions)), None)
