"""Print each matching and recall rate beside its target: python benchmarks/matching.py [--no-models]

The cases are model-labelled. Thresholds were chosen on resurface.tsv and resurface-more.tsv. Keep
resurface-held-out.tsv out of any tuning, or its figure means nothing. Exits 1 if a target is missed.
"""

import argparse
import csv
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from decisionlog.ledger.similarity.contradictions import find_opposites
from decisionlog.ledger.similarity.models.loader import Models
from decisionlog.ledger.similarity.ranking import rank
from decisionlog.ledger.similarity.repeats import find_repeats

CASES = Path(__file__).resolve().parent.parent / "tests" / "cases" / "similarity"
REWORDED = {"resurface": 80, "resurface-more": 55, "resurface-held-out": 55}


class Rate(NamedTuple):
    name: str
    outcomes: list[bool]
    at_least: int | None = None
    at_most: int | None = None

    @property
    def percent(self) -> float:
        return 100 * sum(self.outcomes) / len(self.outcomes)

    @property
    def missed(self) -> bool:
        return not (self.at_least or 0) <= self.percent <= (self.at_most or 100)

    def __str__(self) -> str:
        target = f">= {self.at_least}%" if self.at_least else f"<= {self.at_most}%" if self.at_most else ""
        count = f"{sum(self.outcomes)}/{len(self.outcomes)}"
        review = "MISSED" if self.missed else ""
        return f"  {self.name:<50}{count:>8}{self.percent:7.1f}%  {target:<8}{review}".rstrip()


def read(name: str) -> list[dict[str, str]]:
    with (CASES / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def blocking(name: str, models: Models | None) -> Iterator[Rate]:
    rows = read(name)
    rejected = list(dict.fromkeys(row["rejected"] for row in rows))
    repeats = find_repeats([row["proposal"] for row in rows], rejected, models)
    blocked = {(one.proposal, rejected[one.rejected]) for one in repeats if one.blocks}
    stopped = {proposal for proposal, _ in blocked}
    kinds = defaultdict(list)
    for at, row in enumerate(rows):
        # A block counts as right only for its own rejection, and as wrong for any.
        kinds[row["kind"]].append((at, row["rejected"]) in blocked if row["label"] == "block" else at in stopped)
    targets = {"near": 95, "synonym": 90, "reason": 90, "reworded": REWORDED[name]}
    for kind, outcomes in kinds.items():
        if kind in targets:
            yield Rate(f"{name}: {kind} blocked", outcomes, at_least=targets[kind] if models else None)
        else:
            yield Rate(f"{name}: {kind} wrongly blocked", outcomes, at_most=5)

    unrelated = [row["decision"] for row in read("recall_decisions")]
    stopped = {one.proposal for one in find_repeats(unrelated, rejected, models) if one.blocks}
    yield Rate(f"{name}: unrelated wrongly blocked", [at in stopped for at in range(len(unrelated))], at_most=1)


def opposing(models: Models | None) -> Iterator[Rate]:
    groups = defaultdict(list)
    for row in read("opposites"):
        groups[f"opposites: {row['label']}"].append((row["first"], row["second"]))
    for row in read("resurface") + read("resurface-more"):
        kind = {"agrees": "refusals", "same-topic": "same topic (some are rivals)"}.get(row["kind"], "repeats")
        groups[f"opposites: {kind}"].append((row["rejected"], row["proposal"]))
    for name, pairs in groups.items():
        yield Rate(f"{name} flagged", find_opposites(pairs, models))


def recalling(models: Models | None) -> Iterator[Rate]:
    documents = {row["id"]: f"{row['decision']}. {row['why']}" for row in read("recall_decisions")}
    for name, kind, k, target in (
        ("recall_queries", "keyword", 1, 95),
        ("recall_queries", "paraphrase", 5, 65 if models else None),
        ("recall_queries_more", "paraphrase", 5, 65 if models else None),
    ):
        queries = [row for row in read(name) if row["kind"] == kind]
        hits = [row["id"] in dict(rank(row["query"], documents, k, models)) for row in queries]
        yield Rate(f"{name}: {kind} hit@{k}", hits, at_least=target)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-models", action="store_true", help="measure only what needs no extra")
    parser.add_argument("--embedding", help="a Hugging Face name or a folder")
    parser.add_argument("--entailment", help="a Hugging Face name or a folder")
    parser.add_argument("--set", action="append", choices=REWORDED, help="only this set of rejections")
    options = parser.parse_args()
    # A figure from the fallback must not pass for the models'.
    semantic = Models(options.embedding, options.entailment, enabled=not options.no_models, warn=sys.exit)
    if not semantic.both_available and not options.no_models:
        parser.error("install the semantic extra, or pass --no-models")

    missed = False
    with tempfile.TemporaryDirectory() as cache:
        os.environ["DECLOG_CACHE_DIR"] = cache
        for models in [None, semantic] if semantic.both_available else [None]:
            print(f"With {models.embedding} and {models.entailment}" if models else "With no extras")
            groups = [blocking(name, models) for name in options.set or REWORDED]
            for group in (*groups, opposing(models), recalling(models)):
                for rate in group:
                    print(rate, flush=True)
                    missed |= rate.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
