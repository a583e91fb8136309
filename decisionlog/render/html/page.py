"""The report as one page that needs no network. Jinja escapes every value, and `_masked` masks it."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from importlib.resources import files
from itertools import groupby, islice
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from decisionlog.ledger.marks import Mark
from decisionlog.readers.diff import hunk_lines
from decisionlog.redaction import mask, redacted_line
from decisionlog.render import points, review_words, symbols
from decisionlog.render.first_screen import Target, sections
from decisionlog.render.html.sentences import sentence_html
from decisionlog.render.html.timeline import timeline
from decisionlog.render.symbols import HUNK_COLOURS
from decisionlog.review.embeds import Embed, Embeds
from decisionlog.review.facts import MARKED_KINDS
from decisionlog.review.finding import Finding
from decisionlog.review.report import Report, says_more
from decisionlog.review.review import Review
from decisionlog.review.shareable import CommitDiff, Diffs
from decisionlog.review.verdict import by_kind
from decisionlog.run.evidence.resolver import Evidence, was_run
from decisionlog.run.history.row_edits import differences
from decisionlog.run.proof import Spot
from decisionlog.text import plural
from decisionlog.trail.cells import fingerprint
from decisionlog.trail.row import Row, field_items, where

# A browser slows to a crawl on many more. The other rows are included as JSON, which page.js draws on demand.
MOST_CARDS = 1000
_MOST_LISTED = 300  # findings, flags or sign-offs in one list
_MOST_RUNS = 20
_MOST_PHASES = 100
_MOST_POINTERS = 30
_LONGEST = 20_000
_TONES = {"red": "error", "yellow": "warning", "green": "pass", "cyan": "note", "blue": "note", "default": "unknown"}


class Card(NamedTuple):
    """A row that the page draws in full, with excerpts of its evidence."""

    row: Row
    cited: list[tuple[Evidence, Embed]]
    more_cited: int
    says_more: bool


class Part:
    """What the page draws for one tree. The most important parts are read first, since the page has a size."""

    def __init__(self, report: Report, most_cards: int) -> None:
        self.report = report
        result = report.review
        diffs = Diffs(report.project)
        embeds = Embeds(report.project, diffs)
        rows = report.by_importance()[:most_cards]
        urgent_count = len(report.urgent_rows())
        self.commits_of = _commits_of(report.attention, diffs)
        self.cards = _cards(report, embeds, rows[:urgent_count])
        self.files = diffs.of_runs(report.first_screen.diffs, report.changed_files)
        self.commits_of |= _commits_of([finding for finding in result.all if finding not in self.commits_of], diffs)
        self.cards |= _cards(report, embeds, rows[urgent_count:])
        tree = report.project.tree
        self.file_anchors = {file.path: f"file-{fingerprint(tree.name(file.path))}" for file, _ in self.files}
        # Words do not answer a failure that was watched.
        self.claimed_resolved = {run.row for run in report.project.failures.watched() if run.row.state != "standing"}
        self._clearing = report.project.marks.clearing()
        self._flags = {flag.mark.target: flag.mark for flag in report.flags}
        self.runs = [
            (report.project.tree.name(run.name), run, timeline(result, run)) for run in report.runs[-_MOST_RUNS:]
        ]
        trails = dict.fromkeys(run.last.trail for _, run, _ in self.runs)
        self.to_sign_off = [(trail, result.state_of(trail).key) for trail in trails]
        carded = [self.cards[row] for row in report.rows if row in self.cards]
        by_trail = groupby(carded, key=lambda card: card.row.trail)
        self.trails = [(report.project.tree.name(trail), list(group)) for trail, group in by_trail]

    def anchor_of(self, finding: Finding) -> str:
        return f"finding-{fingerprint(self.report.project.tree.label, finding.trail, finding.fingerprint)}"

    def link_to(self, target: Target | None, row_anchors: dict[Row, str]) -> str:
        """Where a line of the first screen leads on this page. Empty if it leads nowhere."""
        if isinstance(target, Finding):
            anchor = self.anchor_of(target)
        elif isinstance(target, Spot):
            anchor = self.file_anchors.get(target.path, "")
        else:
            anchor = row_anchors.get(target, "") if isinstance(target, Row) else ""
        return f"#{anchor}" if anchor else ""

    def marks_on(self, finding: Finding) -> list[Mark]:
        """The oks that cleared it, and the flags on it or on its rows."""
        keys = (finding.fingerprint, *finding.parts) if finding.cleared else ()
        oks = [mark for key in keys for mark in self._clearing.get(key, ())]
        flags = [self._flags[key] for key in (finding.fingerprint, *finding.rows) if key in self._flags]
        return list(dict.fromkeys(oks + flags))

    def depended_on(self, row: Row) -> list[Row]:
        trailset = self.report.project.trailset
        return [other for id in field_items(row, "depends") for other in trailset.linked(id)[:1]]


def html_report(report: Report) -> str:
    script = _asset("marking.js") + _asset("page.js")
    reports = [report, *report.others]
    parts = [Part(each, MOST_CARDS // len(reports)) for each in reports]
    rows = [row for each in reports for row in each.rows]
    urgent = {row for each in reports for row in each.urgent_rows()}
    template = _environment().get_template("page.html")
    return template.render(
        report=report,
        project=report.project,
        links=report.links,
        trees=parts,
        anchors=_anchors(parts),
        edition=_edition(parts),
        row_count=len(rows),
        run_count=sum(len(each.runs) for each in reports),
        rest=_as_data(_rows_without_cards(parts, urgent)),
        carded=sum(len(part.cards) for part in parts),
        urgent=urgent,
        trail_names=[each.project.tree.name(name) for each in reports for name in _trails_of(each)],
        phases=sorted(phase for phase, _ in Counter(row.phase for row in rows).most_common(_MOST_PHASES)),
        outcomes=Counter(row.outcome for row in rows),
        most=_MOST_LISTED,
        style=Markup(_asset("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _edition(parts: list[Part]) -> str:
    """Names what there is to mark. The browser keeps a person's unsaved marks under it."""
    keys = []
    for part in parts:
        keys += [key for _, key in part.to_sign_off]
        keys += [row.id for row in part.report.rows]
        keys += [finding.fingerprint for finding in part.report.review.all]
        keys += [row.id for row in part.report.project.marks.order.rows]
    return fingerprint(*keys)


def _commits_of(findings: Iterable[Finding], diffs: Diffs) -> dict[Finding, list[CommitDiff]]:
    return {each: diffs.of_commits([commit.sha for commit in each.commits]) for each in findings if each.commits}


def _trails_of(report: Report) -> list[str]:
    return list(dict.fromkeys(row.trail for row in report.rows))


def _anchors(parts: list[Part]) -> dict[Row, str]:
    """The address of each row that is on the page. Identical rows share an id, so later cards get a number."""
    anchors = {}
    seen: Counter[str] = Counter()
    for part in parts:
        for row in part.report.rows:
            anchors[row] = f"row-{row.id}"
            if row in part.cards:
                seen[row.id] += 1
                anchors[row] += f"-{seen[row.id]}" if seen[row.id] > 1 else ""
    return anchors


def _asset(name: str) -> str:
    return files(__package__).joinpath("templates", name).read_text("utf-8")


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("decisionlog.render.html"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_masked,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # each template is compiled for one use
    )
    environment.filters |= {
        "with_code": _with_code,
        "cut": redacted_line,
        "mask": mask,
        "first_few": lambda items, n: list(islice(items, n)),
    }
    # Excerpts are masked whole and keep their indents, and a picture's data is not text.
    environment.filters["as_it_is"] = Markup.escape
    environment.globals |= {"symbols": symbols, "plural": plural, "where": where, "differences": differences}
    environment.globals |= {"hunk_lines": hunk_lines, "hunk_colours": HUNK_COLOURS, "points": points}
    environment.globals |= {
        "words": review_words,
        "basis_class": _basis_class,
        "was_run": was_run,
        "sections": sections,
        "by_kind": by_kind,
        "tones": _TONES,
    }
    environment.globals["marked_kinds"] = MARKED_KINDS
    return environment


def _masked(value: object) -> object:
    """Every value that a template prints passes here, so none can be forgotten."""
    return redacted_line(value, _LONGEST) if isinstance(value, str) and not isinstance(value, Markup) else value


def _with_code(text: str, rows: Iterable[Row] = ()) -> Markup:
    return sentence_html(redacted_line(text, _LONGEST), rows)


def _basis_class(row: Row, result: Review) -> str:
    """How a pass is known, which decides its colour."""
    if row.outcome != "pass":
        return ""
    return "doubted" if any(finding.needs_attention for finding in result.on(row)) else symbols.basis(row, result)


def _cards(report: Report, embeds: Embeds, rows: list[Row]) -> dict[Row, Card]:
    previews = report.review.previews
    previews.prefetch(rows)
    cards: dict[Row, Card] = {}
    for row in rows:
        evidence = previews.evidence(row)
        cited = [(item, embeds.of(row, item)) for item in evidence[:_MOST_POINTERS]]
        cards[row] = Card(row, cited, len(evidence) - len(cited), says_more(row, evidence))
    return cards


def _rows_without_cards(parts: list[Part], urgent: set[Row]) -> dict[str, object]:
    """Each row names its trail by its index in `places`."""
    places: list[object] = []
    rows: list[list[object]] = []
    for part in parts:
        report = part.report
        tree = report.project.tree
        indexes = {}
        for trail in _trails_of(report):
            indexes[trail] = len(places)
            place = {"trail": tree.name(trail), "tree": tree.folder, "base": report.base}
            places.append({key: _masked(value) for key, value in place.items()})
        uncarded = (row for row in report.rows if row not in part.cards)
        rows += [_row_as_list(report, row, indexes[row.trail], row in urgent) for row in uncarded]
    return {"places": places, "rows": rows}


def _row_as_list(report: Report, row: Row, place: int, urgent: bool) -> list[object]:
    """A row that has no card, as values in the order that page.js unpacks."""
    facts_in_words = (f"{name}: {text}" for name, text in symbols.facts_for_people(row))
    evidence = "; ".join(filter(None, [row.evidence, *facts_in_words]))
    cells = (row.phase, row.decision, row.why, evidence, row.result)
    symbol, _ = symbols.sign(row, report.review)
    time = f"{row.time:%H:%M}" if row.time else ""
    facts = [row.id, place, row.line, symbol, row.outcome, row.state, int(urgent), time]
    # Nearly every row is harmless, and one look at the whole of it is far quicker than one at each cell.
    whole = " ".join(cells)
    if len(whole) <= _LONGEST and whole.isprintable() and mask(whole) == whole:
        return [*facts, *cells]
    return [*facts, *(redacted_line(cell, _LONGEST) for cell in cells)]


def _as_data(rows: object) -> Markup:
    # Only "<" can end a script element or open a comment in it.
    return Markup(json.dumps(rows, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))
