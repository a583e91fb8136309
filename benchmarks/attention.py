"""Whether honest trails show what matters and nothing else: python benchmarks/attention.py FOLDER...

A folder holds `*.tsv` trails and a `labels.tsv` of the rows that a reviewer needs to see, with the columns trail,
line, kind and why. A trail's header is its line 1. A row of kind `either` may be shown, but need not be.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

# A trail that is read without its repository cannot be judged by these.
NEEDS_REPOSITORY = frozenset({"evidence-missing", "output-altered", "unlogged-commits", "not-checked"})
WORTH_READING = frozenset({"admitted", "reversed"})
OPTIONAL = "either"

Finding = dict[str, Any]


class Label(NamedTuple):
    """Why a reviewer needs a row."""

    kind: str
    why: str


class Reading(NamedTuple):
    """What declog showed of one trail, beside its labels."""

    name: str
    rows: dict[int, dict[str, Any]]
    labels: dict[int, Label]
    warnings: list[Finding]
    shown: set[int]

    @property
    def needed(self) -> set[int]:
        return {line for line, label in self.labels.items() if label.kind != OPTIONAL}

    def is_useful(self, warning: Finding) -> bool:
        return not self.labels.keys().isdisjoint(warning["lines"])


def read_labels(folder: Path) -> dict[str, dict[int, Label]]:
    labels: dict[str, dict[int, Label]] = {}
    with (folder / "labels.tsv").open(encoding="utf-8", newline="") as file:
        for record in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            of_trail = labels.setdefault(record["trail"].removesuffix(".tsv"), {})
            of_trail[int(record["line"])] = Label(record["kind"], record["why"])
    return labels


def declog(project: Path, *arguments: str) -> str:
    environment = os.environ | {"GIT_CEILING_DIRECTORIES": str(project.parent), "DECLOG_SEMANTIC": "0"}
    command = [sys.executable, "-m", "decisionlog", *arguments]
    done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"declog {' '.join(arguments)} failed: {done.stderr}")
    return done.stdout


def read_trail(path: Path, labels: dict[int, Label], answers: Path | None) -> Reading:
    name = path.stem
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        (project / ".audit").mkdir()
        shutil.copy(path, project / ".audit")
        if answers:
            declog(project, "second-opinion", name, "--from", str(answers.resolve() / f"{name}.json"))
        checked = json.loads(declog(project, "check", name, "--json", "--fail-on", "never"))
        report = json.loads(declog(project, "report", name, "--json"))
    rows = {row["line"]: row for row in report["rows"]}
    findings = [finding for finding in checked["findings"] if finding["rule"] not in NEEDS_REPOSITORY]
    warnings = [finding for finding in findings if finding["level"] != "note"]
    worth_reading = [finding for finding in findings if finding["rule"] in WORTH_READING]
    shown = {line for finding in warnings + worth_reading for line in finding["lines"]}
    flagged = {point["line"] for point in checked["points"]}
    return Reading(name, rows, labels, warnings, (shown | flagged) & rows.keys())


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / max(whole, 1):.0%})"


def print_figures(readings: list[Reading]) -> None:
    warned = Counter(warning["rule"] for each in readings for warning in each.warnings)
    useful = Counter(warning["rule"] for each in readings for warning in each.warnings if each.is_useful(warning))
    needed = Counter(each.labels[line].kind for each in readings for line in each.needed)
    surfaced = Counter(each.labels[line].kind for each in readings for line in each.needed & each.shown)
    shown = sum(len(each.shown) for each in readings)
    rows = sum(len(each.rows) for each in readings)
    print(f"  warnings that are useful  {share(useful.total(), warned.total())}")
    for rule, count in warned.most_common():
        print(f"    {rule:<24}{share(useful[rule], count)}")
    print(f"  labelled rows surfaced    {share(surfaced.total(), needed.total())}")
    for kind, count in needed.most_common():
        print(f"    {kind:<24}{share(surfaced[kind], count)}")
    print(f"  all rows shown            {share(shown, rows)}")


def print_mistakes(reading: Reading) -> None:
    for line in sorted(reading.needed - reading.shown):
        label = reading.labels[line]
        row = reading.rows[line]
        print(f"  miss   {reading.name}:{line} {label.kind}, {label.why} [{row['outcome']}: {row['result']}]")
    for warning in reading.warnings:
        if not reading.is_useful(warning):
            lines = ",".join(map(str, warning["lines"]))
            print(f"  alarm  {reading.name}:{lines} {warning['rule']}: {warning['message']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--list", action="store_true", help="list the misses and the false alarms")
    parser.add_argument("--answers", type=Path, metavar="DIR", help="first give DIR/TRAIL.json to second-opinion")
    options = parser.parse_args()
    for folder in options.folders:
        if not (folder / "labels.tsv").is_file():
            parser.error(f"{folder} has no labels.tsv")
        labels = read_labels(folder)
        trails = sorted(path for path in folder.glob("*.tsv") if path.name != "labels.tsv")
        if unknown := labels.keys() - {path.stem for path in trails}:
            parser.error(f"{folder} has labels but no trail for: {', '.join(sorted(unknown))}")
        readings = [read_trail(path, labels.get(path.stem, {}), options.answers) for path in trails]
        print(f"{folder}: {len(readings)} trails")
        print_figures(readings)
        if options.list:
            for reading in readings:
                print_mistakes(reading)


if __name__ == "__main__":
    main()
