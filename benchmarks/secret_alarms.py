"""How often ordinary output seems to hold a secret: python benchmarks/secret_alarms.py [REPOSITORY REF]...

Of each repository it reads the Claude Code transcripts named `full.jsonl` on that ref or, if it has none, every file.
"""

import json
import subprocess
import sys
import time
from collections import Counter

from outputs import SAMPLES, shell_calls

from decisionlog.redaction import mask, secrets_by_line


def report(name: str, outputs: list[str]) -> None:
    started = time.process_time()
    firsts = [next(secrets_by_line(output), None) for output in outputs]
    speed = sum(map(len, outputs)) / 1e6 / (time.process_time() - started)
    kinds = Counter(found.kind for found in firsts if found)
    print(f"{name}: {kinds.total()} of {len(outputs):,} outputs, at {speed:.1f} MB a second {dict(kinds)}")
    masked = sum(mask(output) != output for output in outputs)
    print(f"  something is masked in {masked:,}")


def text_files(repository: str, ref: str) -> list[str]:
    """Each text file, as `cat` would print it."""
    git = ["git", "-C", repository]
    listing = subprocess.run([*git, "ls-tree", "-r", ref], capture_output=True, text=True, check=True).stdout
    blobs = [line.split()[2] for line in listing.splitlines()]
    # A partial copy lacks some files, and the rest are read.
    contents = [subprocess.run([*git, "cat-file", "blob", blob], capture_output=True).stdout for blob in blobs]
    return [data.decode(errors="replace") for data in contents if data and b"\0" not in data]


if __name__ == "__main__":
    report("runners' samples", [json.loads(line)["output"] for line in SAMPLES.read_text("utf-8").splitlines()])
    for repository, ref in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        outputs = [output for _, _, output in shell_calls(repository, ref)]
        report(f"{repository} {ref}", outputs or text_files(repository, ref))
