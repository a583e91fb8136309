"""The languages whose tests can be read. To add one, describe it in a file and list it here."""

from decisionlog.readers.languages.go import GO
from decisionlog.readers.languages.java import JAVA
from decisionlog.readers.languages.javascript import JAVASCRIPT, TSX, TYPESCRIPT
from decisionlog.readers.languages.language import Language
from decisionlog.readers.languages.python import PYTHON
from decisionlog.readers.languages.ruby import RUBY
from decisionlog.readers.languages.rust import RUST

LANGUAGES = (PYTHON, JAVASCRIPT, TYPESCRIPT, TSX, GO, RUST, JAVA, RUBY)


def language_of(path: str) -> Language | None:
    return next((language for language in LANGUAGES if path.endswith(language.extensions)), None)
