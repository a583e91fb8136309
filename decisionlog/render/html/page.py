"""The report as one page that needs no network. Jinja escapes every value, and `_shown` masks it."""

import base64
import hashlib
import json
from collections import Counter
from importlib.resources import files
from itertools import groupby, islice
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from decisionlog.evidence.resolver import Evidence
from decisionlog.history.row_edits import differences
from decisionlog.redaction import find_secret, redacted_line
from decisionlog.render import symbols as words
from decisionlog.render.html.embeds import Embed, Embeds
from decisionlog.render.html.timeline import timeline
from decisionlog.render.markdown.escape import COMMANDS
from decisionlog.render.report import Report, says_more
from decisionlog.render.symbols import place
from decisionlog.render.terminal.findings import line_ranges
from decisionlog.text import plural
from decisionlog.trail.row import Row, where

# A browser slows to a crawl on many more. The other rows ride along as data, drawn a screenful at a time.
MOST_CARDS = 1000
_MOST_LISTED, _MOST_RUNS, _MOST_PHASES, _MOST_POINTERS = 300, 20, 100, 30
_LONGEST = 20_000
_ASSETS = ("page.css", "page.js")


class Card(NamedTuple):
    row: Row
    anchor: str
    cited: list[tuple[Evidence, Embed]]
    more_cited: int
    says_more: bool


def html_report(report: Report) -> str:
    style, script = (files(__package__).joinpath("templates", name).read_text("utf-8") for name in _ASSETS)
    cards = _cards(report)
    carded = [cards[row] for row in report.rows if row in cards]
    urgent = set(report.urgent_rows())
    template = _environment().get_template("page.html")
    return template.render(
        report=report,
        context=report.context,
        links=report.links,
        runs=[(name, run, timeline(report.check_result, run)) for name, run in report.runs[-_MOST_RUNS:]],
        trails=[(trail, list(group)) for trail, group in groupby(carded, key=lambda card: card.row.trail)],
        rest=_as_data([_brief(row, row in urgent) for row in report.rows if row not in cards]),
        carded=len(cards),
        urgent=urgent,
        phases=sorted(phase for phase, _ in Counter(row.phase for row in report.rows).most_common(_MOST_PHASES)),
        outcomes=Counter(row.outcome for row in report.rows),
        most=_MOST_LISTED,
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("decisionlog.render.html"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "with_code": _with_code,
        "cut": redacted_line,
        "first_few": lambda items, n: list(islice(items, n)),
    }
    # Excerpts are masked whole and keep their indents, and a picture's data is not text.
    environment.filters["as_it_is"] = Markup.escape
    environment.globals |= {"words": words, "count": plural, "where": where, "place": place}
    environment.globals |= {"differences": differences, "line_ranges": line_ranges}
    return environment


def _shown(value: object) -> object:
    """Every value that a template prints passes here, so none can be forgotten."""
    return redacted_line(value, _LONGEST) if isinstance(value, str) and not isinstance(value, Markup) else value


def _with_code(text: str) -> Markup:
    parts = COMMANDS.split(redacted_line(text, _LONGEST))
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))


def _cards(report: Report) -> dict[Row, Card]:
    """Built in order of importance, so the rows that need attention get their excerpts first."""
    rows, resolver, exhibits = report.by_importance()[:MOST_CARDS], report.context.resolver, Embeds(report.context)
    resolver.prefetch(rows)
    cards: dict[Row, Card] = {}
    seen: Counter[str] = Counter()
    for row in rows:
        seen[row.id] += 1
        anchor = f"row-{row.id}" + (f"-{seen[row.id]}" if seen[row.id] > 1 else "")
        found = resolver.evidence(row)
        cited = [(item, exhibits.of(row, item)) for item in found[:_MOST_POINTERS]]
        cards[row] = Card(row, anchor, cited, len(found) - len(cited), says_more(row, found))
    return cards


def _brief(row: Row, urgent: bool) -> list[object]:
    """In the order that page.js unpacks."""
    evidence = "; ".join(filter(None, [row.evidence, *(f"{name}: {text}" for name, text in words.details(row))]))
    cells = (row.phase, row.decision, row.why, evidence, row.result, where(row))
    facts = [row.id, words.sign(row)[0], row.outcome, row.state, int(urgent), f"{row.time:%H:%M}" if row.time else ""]
    # Nearly every row is harmless, and one look at the whole of it is far quicker than one at each cell.
    whole = " ".join(cells)
    harmless = len(whole) <= _LONGEST and whole.isprintable() and not find_secret(whole)
    return [*facts, *(cells if harmless else (redacted_line(cell, _LONGEST) for cell in cells))]


def _as_data(rows: list[list[object]]) -> Markup:
    # Only "<" can end a script element or open a comment in it.
    return Markup(json.dumps(rows, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))
