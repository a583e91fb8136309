"""The report as one page that needs no network. Jinja escapes every value, and `_masked` masks it."""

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
from decisionlog.render import points, symbols
from decisionlog.render.html.embeds import Embed, Embeds
from decisionlog.render.html.timeline import HtmlTimeline, timeline
from decisionlog.render.hunks import HUNK_COLOURS, hunk_lines
from decisionlog.render.markdown.escape import COMMANDS
from decisionlog.render.report import Report, says_more
from decisionlog.text import plural
from decisionlog.trail.row import Row, where
from decisionlog.trailset.runs import Run

# A browser slows to a crawl on many more. The other rows are included as JSON, which page.js draws on demand.
MOST_CARDS = 1000
_MOST_LISTED = 300  # findings, flags or sign-offs in one list
_MOST_RUNS = 20
_MOST_PHASES = 100
_MOST_POINTERS = 30
_LONGEST = 20_000


class Card(NamedTuple):
    """A row that the page draws in full, with excerpts of its evidence."""

    row: Row
    anchor: str
    cited: list[tuple[Evidence, Embed]]
    more_cited: int
    says_more: bool


class Part(NamedTuple):
    """What the page draws for one tree."""

    report: Report
    runs: list[tuple[str, Run, HtmlTimeline]]
    trails: list[tuple[str, list[Card]]]


def html_report(report: Report) -> str:
    style = _asset("page.css")
    script = _asset("page.js")
    reports = [report, *report.others]
    cards: dict[Row, Card] = {}
    for each in reports:
        cards |= _cards(each, MOST_CARDS // len(reports))
    rows = [row for each in reports for row in each.rows]
    urgent = {row for each in reports for row in each.urgent_rows()}
    rest = [_row_as_list(each, row, row in urgent) for each in reports for row in each.rows if row not in cards]
    template = _environment().get_template("page.html")
    return template.render(
        report=report,
        context=report.context,
        links=report.links,
        trees=[_part(each, cards) for each in reports],
        row_count=len(rows),
        run_count=sum(len(each.runs) for each in reports),
        rest=_as_data(rest),
        carded=len(cards),
        urgent=urgent,
        phases=sorted(phase for phase, _ in Counter(row.phase for row in rows).most_common(_MOST_PHASES)),
        outcomes=Counter(row.outcome for row in rows),
        most=_MOST_LISTED,
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _part(report: Report, cards: dict[Row, Card]) -> Part:
    runs = [(name, run, timeline(report.check_result, run)) for name, run in report.runs[-_MOST_RUNS:]]
    carded = [cards[row] for row in report.rows if row in cards]
    by_trail = groupby(carded, key=lambda card: card.row.trail)
    return Part(report, runs, [(report.context.tree.name(trail), list(group)) for trail, group in by_trail])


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
    )
    environment.filters |= {
        "with_code": _with_code,
        "cut": redacted_line,
        "first_few": lambda items, n: list(islice(items, n)),
    }
    # Excerpts are masked whole and keep their indents, and a picture's data is not text.
    environment.filters["as_it_is"] = Markup.escape
    environment.globals |= {"symbols": symbols, "plural": plural, "where": where, "differences": differences}
    environment.globals |= {"hunk_lines": hunk_lines, "hunk_colours": HUNK_COLOURS, "points": points}
    return environment


def _masked(value: object) -> object:
    """Every value that a template prints passes here, so none can be forgotten."""
    return redacted_line(value, _LONGEST) if isinstance(value, str) and not isinstance(value, Markup) else value


def _with_code(text: str) -> Markup:
    parts = COMMANDS.split(redacted_line(text, _LONGEST))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if index % 2 else part for index, part in enumerate(parts)
    )


def _cards(report: Report, most: int) -> dict[Row, Card]:
    """Built in order of importance, so the rows that need attention get their excerpts first."""
    rows = report.by_importance()[:most]
    resolver = report.context.resolver
    embeds = Embeds(report.context)
    resolver.prefetch(rows)
    cards: dict[Row, Card] = {}
    seen: Counter[str] = Counter()
    for row in rows:
        seen[row.id] += 1
        anchor = f"row-{row.id}"
        if seen[row.id] > 1:
            anchor += f"-{seen[row.id]}"
        evidence = resolver.evidence(row)
        cited = [(item, embeds.of(row, item)) for item in evidence[:_MOST_POINTERS]]
        cards[row] = Card(row, anchor, cited, len(evidence) - len(cited), says_more(row, evidence))
    return cards


def _row_as_list(report: Report, row: Row, urgent: bool) -> list[object]:
    """A row that has no card, as values in the order that page.js unpacks."""
    evidence = "; ".join(filter(None, [row.evidence, *(f"{name}: {text}" for name, text in symbols.details(row))]))
    cells = (row.phase, row.decision, row.why, evidence, row.result, report.context.tree.name(where(row)))
    symbol, _ = symbols.sign(row, report.check_result)
    facts = [row.id, symbol, row.outcome, row.state, int(urgent), f"{row.time:%H:%M}" if row.time else ""]
    # Nearly every row is harmless, and one look at the whole of it is far quicker than one at each cell.
    whole = " ".join(cells)
    if len(whole) <= _LONGEST and whole.isprintable() and not find_secret(whole):
        return [*facts, *cells]
    return [*facts, *(redacted_line(cell, _LONGEST) for cell in cells)]


def _as_data(rows: list[list[object]]) -> Markup:
    # Only "<" can end a script element or open a comment in it.
    return Markup(json.dumps(rows, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))
