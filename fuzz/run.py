"""Usage: run.py [--seconds N] [--seed N] [TARGET...]

Feeds random input to the parsers that we wrote, each for a bounded time, and holds the result
against an oracle. Stops at the first finding, and prints the input.
"""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path

from targets import TARGETS


def main():
    parser = argparse.ArgumentParser(description=f"Targets: {', '.join(TARGETS)}")
    parser.add_argument("targets", nargs="*", default=TARGETS)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=random.randrange(10**9))
    options = parser.parse_args()
    for name in options.targets:
        seed, cases, deadline = options.seed, 0, time.monotonic() + options.seconds
        while time.monotonic() < deadline:
            with tempfile.TemporaryDirectory(prefix="tcpcrawl-fuzz-") as folder:
                try:
                    cases += TARGETS[name](random.Random(seed), Path(folder))
                except Exception:
                    print(f"{name}: a finding; --seed {seed} repeats it", file=sys.stderr)
                    raise
            seed += 1
        print(f"{name}: {cases:,} cases from seed {options.seed}, no finding", flush=True)


main()
