"""How often ordinary output seems to hold a secret: python benchmarks/secret_alarms.py [REPOSITORY REF]

With a repository, it also reads the Claude Code transcripts named `full.jsonl` on that ref.
"""

import json
import sys
import time
from collections import Counter

from outputs import SAMPLES, shell_calls

from decisionlog.redaction import secrets_by_line


def report(name: str, outputs: list[str]) -> None:
    started = time.process_time()
    firsts = [next(secrets_by_line(output), None) for output in outputs]
    speed = sum(map(len, outputs)) / 1e6 / (time.process_time() - started)
    kinds = Counter(found.kind for found in firsts if found)
    print(f"{name}: {kinds.total()} of {len(outputs):,} outputs, at {speed:.1f} MB a second {dict(kinds)}")


if __name__ == "__main__":
    report("runners' samples", [json.loads(line)["output"] for line in SAMPLES.read_text("utf-8").splitlines()])
    if len(sys.argv) == 3:
        report("transcripts", [output for _, _, output in shell_calls(*sys.argv[1:])])
