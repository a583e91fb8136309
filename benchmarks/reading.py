"""How often outcomes and pointers are read rightly: python benchmarks/reading.py"""

from pathlib import Path

from decisionlog.run.evidence.pointers import find_pointers
from decisionlog.trail.outcome import read_outcome

CASES = Path(__file__).parent.parent / "tests" / "cases"


def outcome_is_right(cell: str, right: str) -> bool:
    return read_outcome(cell) in right.split("|")


def pointers_are_right(cell: str, right: str) -> bool:
    return right == " | ".join(f"{p.kind}:{p.text}" for p in find_pointers(cell) if p.kind not in ("text", "command"))


if __name__ == "__main__":
    for kind, is_right in (("outcomes", outcome_is_right), ("pointers", pointers_are_right)):
        for path in sorted(CASES.glob(f"{kind}*.tsv")):
            cases = [line.split("\t") for line in path.read_text("utf-8").splitlines()[1:]]
            print(f"{path.name:<24}{sum(is_right(*case) for case in cases)}/{len(cases)}")
