"""Every speed target beside its floor or peer: `make bench`. Exits 1 if one is missed."""

import argparse
import os
import platform
import sys
import tempfile
from functools import partial
from pathlib import Path

import commands
import diffs
import growth
import history
import inbox
import interfaces
import release
import reviewer
import signing
import stopping
import transcripts
import watching

from decisionlog.caller import AGENT_VARIABLES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="PATH", type=os.path.abspath, help="another writer with log.sh's arguments")
    parser.add_argument("--release", metavar="PATH", type=os.path.abspath, help="the `declog` of version 0.1.0")
    parser.add_argument("--real", metavar="DIR", type=Path, action="append", default=[], help="a real repository")
    parser.add_argument("only", nargs="*", help="groups to run, such as writers or growth. Default: all")
    options = parser.parse_args()
    # Some benchmarks approve and mark, as a person does.
    for variable in AGENT_VARIABLES:
        os.environ.pop(variable, None)
    groups = {
        "writers": partial(commands.writers, peer=options.peer),
        "watching": watching.measure,
        "checking": commands.checking,
        "recalling": commands.recalling,
        "scaling": commands.scaling,
        "growth": growth.measure,
        "history": history.measure,
        "reviewer": reviewer.measure,
        "diffs": diffs.speed,
        "transcripts": transcripts.speed,
        "stopping": stopping.measure,
        "interfaces": interfaces.measure,
        "signing": signing.measure,
        "inbox": inbox.measure,
        "finished": inbox.beside_finished_runs,
        "large": partial(release.large, release=options.release),
        "real": partial(release.real, release=options.release, repositories=options.real),
    }
    if unknown := set(options.only) - set(groups):
        parser.error(f"no such group: {', '.join(unknown)}. The groups are {', '.join(groups)}.")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    missed = False
    for name in options.only or groups:
        print(f"\n{name}")
        with tempfile.TemporaryDirectory() as folder:
            for figure in groups[name](Path(folder)):
                print(figure, flush=True)
                missed |= figure.missed
    return missed


if __name__ == "__main__":
    sys.exit(main())
