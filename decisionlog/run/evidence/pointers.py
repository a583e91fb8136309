"""The pointers in a row's evidence."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from decisionlog.regex import Regex

_RELEASE = r"(?:[\w.-] v\d+(?:\.\d+)+|[\w.-] \d+\.\d+\.\d+|\w@v?\d+(?:\.\d+)+)"
_OTHERS = r"(?:upstream|third[- ]party|(?:other|another|their|sibling) (?:repo|repository|project))"
_TO_COME = r"(?:to (?:be (?:written|added|created|made)|write|add|create|come)|planned|proposed|future|todo|tbd)"

_FOREIGN_BEFORE = rf"(?i)(?:{_RELEASE}|\b{_OTHERS})(?:'s|:)?$"
_FOREIGN_AFTER = rf"(?i)\(?(?:(?:in|from|of) (?:the )?(?:[\w./-]*{_RELEASE}|{_OTHERS}\b)|upstream\b)"
_FUTURE_BEFORE = rf"(?i)\b(?:{_TO_COME}|will (?:write|add|create|(?:be|go|live) in))(?: file)?:?$"
_FUTURE_AFTER = rf"(?i)\(?(?:is |still |yet )?(?:{_TO_COME}|not (?:yet|written|created)|will be|does not exist yet)\b"

MOST_POINTERS = 200
_LONGEST = 1024

_ENDINGS = frozenset(
    """adoc astro avif bash bat bazel bin bmp bz2 c cc cfg cjs clj cmake conf cpp cs csproj css csv cts cu
    cxx dart db diff dll docx dot ex exe exs fish gif go gql gradle graphql gz h har hcl heapsnapshot hpp hs
    htm html ico ini ipynb j2 jar java jl jpeg jpg js json json5 jsonc jsonl jsx kt kts less lock log lua md
    mdc mdx mjs mk ml mm mod mov mp3 mp4 mts ndjson nix npy out parquet patch pb pdf php pkl pl plist png
    pptx prisma prof properties proto ps1 py pyi rb rs rst sass scala scss sh snap sol sql sqlite sum svelte
    svg swift tar tex tf tfvars tgz tmpl toml tpl trace ts tsv tsx txt vue wasm wav webm webp whl xlsx xml
    yaml yml zig zip zsh""".split()  # noqa: SIM905
)
_FILES = r"Makefile|Dockerfile|[Jj]ustfile|Gemfile|Rakefile|Procfile|Jenkinsfile|Caddyfile|CODEOWNERS|LICENSE"
_FOLDERS = r"src|lib|apps?|packages|crates|docs?|tests?|scripts|bin|cmd|pkg|internal|e2e|artifacts|examples"
_SYSTEM_FOLDERS = ("tmp", "var", "home", "Users", "etc", "usr", "opt")
_PRODUCTS = r"(?i)(node|next|nuxt|vue|react|three|d3|chart|express|nest|ember|angular|alpine|solid|p5)\.js"
# The start of a command: a prompt, a known program, or any word with an option after it.
_PROGRAMS = Regex(
    r"(?:\$ |(?:[A-Z_]{2,40}=\S{0,200} )*(?:git|gh|npm|npx|pnpm|yarn|bunx?|deno|node|tsc|tsx|vitest|jest|eslint"
    r"|playwright|python[\d.]*|pytest|pip|uvx?|poetry|tox|ruff|mypy|cargo|rustc|dotnet|mvn|gradlew?|swift"
    r"|xcodebuild|cmake|ctest|bazel|docker|kubectl|helm|terraform|curl|wget|psql|sqlite3|bash|sh|rg|grep|ls|cat"
    r"|wc|jq|sed|awk|rspec|bundle|rake|rails|mix|php|composer|flutter|hyperfine|shellcheck|declog|aws|gcloud"
    r"|mise|nox|hatch|pdm|pipenv|turbo|nx|mocha|phpunit|task(?= (?:test|lint|check|build))"
    r"|make(?! (?:sure|it|the|a)\b)|just(?! (?:a|the|an)\b)|go (?:test|build|vet|run|mod))(?: |$)"
    r"|[\w./-]{1,80}(?: [\w:.-]{1,40}){0,3} --?[a-zA-Z])"
)
# A cell is a series of these. A cut ends a segment.
_PIECES = Regex(
    r"(?P<url>\bhttps?://(?:(?![,;]https?://)[^\s<>\"`])+)"
    r"|(?P<pr>\b(?i:PRs?|MR|pull request)[ -]?[#!]?(?P<number>\d{1,8})\b)"
    r"|(?P<cut>[;|]|,(?!\d)|&&|，|；|、|→|->)"
    r"|(?P<word>(?:\{[^{}\s]{0,200}\}|,(?=\d)|(?!\]\(|\bhttps?://)(?!->)[^\s,;|，；、→])+)"
)
# What may follow a path: ::test_name, :10-20, #L10 or #heading.
_LOCATION = Regex(
    r"(?:::(?P<test>.+)|(?:#L|:L?)(?P<lines>\d{1,9}(?:[-–,]L?\d{1,9})*)(?::\d+)?|[#:](?P<name>[^\W\d][\w.-]*)(?:\(\))?)$"
)
_ID = r"[0-9a-f]{7,40}|[0-9a-f]{64}"  # the second is a full id in a SHA-256 repository
_COMMIT = Regex(rf"({_ID})(?:\.\.\.?({_ID}|HEAD))?")
_PATH_AT_COMMIT = Regex(r"(?P<sha>[0-9a-f]{7,40}):(?P<path>[^.]+\..+)|(?P<at_path>[^@]+)@(?P<at_sha>[0-9a-f]{7,40})")
_NUMBERED = Regex(r"[#!][1-9]\d{0,4}")
_BEFORE_COMMITS = ("commit", "commits", "committed", "sha", "rev", "revision", "merged")
# Hex digits after one of these words are some other kind of id.
_NOT_COMMITS = r"(?i)sha-?(256|512)|md5|digest|hash|checksum|ids?|agent|run|job|session|row|trace|request" \
    r"|container|image|etag|uuid|token|seed|colou?r|supersedes|resolves"  # fmt: skip

PointerKind = Literal["path", "commit", "pr", "url", "command", "text"]


def why_elsewhere(before: str, after: str) -> str:
    """Why a path between these words may rightly be absent. Empty if they give no reason."""
    if re.search(_FOREIGN_BEFORE, before) or re.match(_FOREIGN_AFTER, after):
        return "the row places it in another project"
    if re.search(_FUTURE_BEFORE, before) or re.match(_FUTURE_AFTER, after):
        return "the row says that it is still to be written"
    return ""


class Pointer(NamedTuple):
    """One thing that an evidence cell names, as it was written."""

    kind: PointerKind
    text: str
    target: str = ""  # the path without its lines or anchor, or the last commit id that is written
    lines: tuple[tuple[int, int], ...] = ()
    anchor: str = ""  # a heading, test or symbol inside the file
    sure: bool = True  # False where finding nothing proves nothing: an argument, bare hex or a bare #12
    lead: str = ""  # the words before it, which may be the start of a path with spaces
    range_start: str = ""  # in a range of commits, the id before the dots
    range_end: str = ""  # and the id after them, or "HEAD"
    elsewhere: str = ""  # why, by the words beside it, a path is not expected here


def find_pointers(cell: str) -> list[Pointer]:
    """Paths, commits, PRs and URLs; each command; and what is left over, as text."""
    found: dict[tuple[str, str], Pointer] = {}
    commit_expected = False  # after "commit", and all through "commits A, B and C"
    for pieces in _segments(cell):
        text = cell[pieces[0].start() : pieces[-1].end()].strip("`")
        command = _PROGRAMS.match(text[:_LONGEST].removeprefix("ran ").lstrip("`")) is not None
        inside = [Pointer("command", text)] if command else []
        previous = ""
        for index, piece in enumerate(pieces):
            word = _unwrap(piece[0]) if len(piece[0]) <= _LONGEST or piece["url"] else ""
            pointer = None
            if both := _PATH_AT_COMMIT.fullmatch(word):
                sha = both["sha"] or both["at_sha"]
                word = both["path"] or both["at_path"]
                inside.append(Pointer("commit", sha, sha, sure=False))
            if piece["url"]:
                pointer = Pointer("url", word, word)
            elif piece["pr"] or (_NUMBERED.fullmatch(word) and previous.lower() != "issue"):
                number = piece["number"] or word[1:]
                sign = "!" if "!" in word else "#"  # GitLab's merge requests are !12, and its issues #12
                pointer = Pointer("pr", sign + number, number, sure=sign == "!" or bool(piece["pr"]))
            elif word:
                lead = " ".join(before[0] for before in pieces[max(index - 5, 0) : index]).lstrip("`\"'")
                pointer = _commit(word, previous, commit_expected) or _path(word, lead)
                if pointer and pointer.kind == "path" and len(pieces) > 1:
                    following = " ".join(after[0] for after in pieces[index + 1 : index + 6])
                    pointer = pointer._replace(elsewhere=why_elsewhere(lead[-100:], following[:100]))
            if pointer:
                inside.append(pointer._replace(sure=False) if command else pointer)
            continues_list = word == "and" or (pointer is not None and pointer.kind == "commit")
            commit_expected = (commit_expected and continues_list) or word.lower() in _BEFORE_COMMITS
            previous = word
        for pointer in inside or [Pointer("text", text)]:
            found.setdefault((pointer.kind, pointer.text), pointer)
        if len(found) >= MOST_POINTERS:
            break
    return list(found.values())[:MOST_POINTERS]


# Several rules read the same cells. Callers share the list, so they must not change it.
parsed_pointers = lru_cache(maxsize=200_000)(find_pointers)


def stray_pointers(cell: str) -> list[Pointer]:
    """The pointers in a cell that may be evidence under another column's name. A sentence has none."""
    pointers = [pointer for pointer in parsed_pointers(cell) if pointer.kind not in ("text", "command")]
    if len(cell.split()) > 2 * len(pointers):
        return []
    return [pointer._replace(sure=False) for pointer in pointers]


def _segments(cell: str) -> Iterator[list[re.Match[str]]]:
    """The pieces of a cell, grouped at commas, semicolons and other separators."""
    pieces: list[re.Match[str]] = []
    for piece in _PIECES.finditer(cell[:65536]):
        if not piece["cut"]:
            pieces.append(piece)
        elif pieces:
            yield pieces
            pieces = []
    if pieces:
        yield pieces


def _unwrap(word: str) -> str:
    """Without the quotes, brackets and full stops of the sentence around it."""
    if word[:1].isalnum() and word[-1].isalnum():
        return word
    for _ in range(4):  # they may be nested
        word = word.strip("`\"'“”‘’<>").rstrip(",;:!?。")
        if not word.endswith(".."):
            word = word.removesuffix(".")
        for opening, closing in ("()", "[]"):
            unclosed = word.count(opening) - word.count(closing)
            if word[:1] == opening and (unclosed > 0 or word.find(closing) == len(word) - 1):
                word = word[1:]
            elif word[-1:] == closing and unclosed < 0:
                word = word[:-1]
    return word


def _commit(word: str, previous: str, announced: bool) -> Pointer | None:
    """The word as a commit or a range of commits. `announced` means that a word like "commit" came before."""
    label, _, word = word.replace("=", ":").replace("@", ":").rpartition(":")
    match = _COMMIT.fullmatch(word)
    if not match or re.fullmatch(_NOT_COMMITS, label or previous):
        return None
    announced = announced or label.lower() in ("commit", "sha", "rev")
    sha, range_end = match.groups()
    if range_end:
        if sha.isdigit() and not announced:
            return None  # a range of numbers
        target = sha if range_end == "HEAD" else range_end
        return Pointer("commit", word, target, range_start=sha, range_end=range_end)
    if len(sha) == 64 and (label or previous).lower() == "sha":
        return None  # more often a checksum
    if not (announced or _looks_like_commit(sha)):
        return None
    return Pointer("commit", word, sha, sure=announced or len(sha) == 40 or not previous)


def _looks_like_commit(digits: str) -> bool:
    """Numbers, words and digests are made of hex digits too."""
    if digits.isdigit() or digits.isalpha() or re.fullmatch(r"\d+e\d{1,2}", digits):
        return False
    return len(digits) <= 12 or len(digits) == 40


def _path(word: str, lead: str) -> Pointer | None:
    if word.isalpha() and word.islower() and word != "justfile":
        return None  # most words
    word = re.sub(r"^(?:-{0,2}[a-z][\w-]*=|(?:file|path|log|see):(?://)?(?=.*\.))", "", word)
    location = _LOCATION.search(word)
    path = word[: location.start()] if location else word
    if not _is_path(path):
        return None
    lines: tuple[tuple[int, int], ...] = ()
    anchor = ""
    if location:
        ranges = re.findall(r"(\d+)(?:[-–]L?(\d+))?", location["lines"] or "")
        lines = tuple((int(first), int(last or first)) for first, last in ranges)
        anchor = location["test"] or location["name"] or ""
    # "/api/users" is a route as often as a file, and "src/auth" may be a module.
    sure = "." in path.rpartition("/")[2] or path.endswith("/") or "/" not in path
    gone = re.search(r"(?i)\b(deleted|removed|dropped|renamed|moved|no)$", lead)
    return Pointer("path", word, path, lines, anchor, sure and not gone, lead)


@lru_cache(maxsize=4096)
def _is_path(path: str) -> bool:
    if re.match(r"[A-Za-z]:[\\/]\w", path):
        return True  # a Windows drive
    if not re.search(r"[^\W\d]", path) or re.search(r"[:=<>$\"]|\w\.\.+\w|^[-@]|\w\(", path):
        return False  # a number, an option, a range or code
    first, *rest = re.split(r"[\\/]", path)
    name = rest[-1] if rest else first
    stem, dot, ending = name.rpartition(".")
    if re.fullmatch(_FILES, stem or name) or re.fullmatch(r"\.(env[\w.]*|[a-z]+(rc|ignore|attributes|config))", name):
        return True
    if not rest:
        known = ending.lower() in _ENDINGS or ending.startswith("{")
        return bool(stem) and known and not re.fullmatch(_PRODUCTS + r"|console\.log|[a-z]\.[a-z]", name)
    if re.fullmatch(r"[\w.-]+\.(com|org|net|io|dev|ai)|origin|upstream|refs", first):
        return False  # a web address or a branch
    if not first:  # an absolute path, or else a route such as /api/users
        return bool(dot and ending.isalpha()) or rest[0] in _SYSTEM_FOLDERS
    if re.fullmatch(_PRODUCTS, name):
        return re.fullmatch(_FOLDERS, first) is not None
    if (dot and re.fullmatch(r"[A-Za-z][A-Za-z\d]{0,11}|\{.*\}", ending)) or "*" in name:
        return True
    if not name:  # it ends in a slash
        return len(first) > 1
    return first[0] in ".~" or (re.fullmatch(_FOLDERS, first) is not None and name not in ("build", "lint"))
