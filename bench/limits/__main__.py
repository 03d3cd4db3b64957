"""Tries every row of docs/limits.md, and then how cost grows with the size of a job."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..harness import Harness
from . import calls, documents, files, growth, plugins
from .trial import PATIENCE_SECONDS, Capped

PAGE = Path(__file__).parents[2] / "docs/limits.md"
TRIALS = calls.TRIALS | files.TRIALS | documents.TRIALS | plugins.TRIALS


def faults(harness: Harness, only: str) -> Iterator[str]:
    rows = set(re.findall(r"^\| (.+?) \|", PAGE.read_text(), re.MULTILINE)) - {"Limit"}
    yield from (f"{name}: it needs both a row and a trial" for name in rows ^ set(TRIALS))
    for name, (expected, trial) in TRIALS.items():
        if only not in name:
            continue
        capped = Capped(harness, harness.folder(), harness.folder())
        answer = trial(capped)
        print(f"{capped.seconds:6.2f} s  {name}", flush=True)
        if not re.search(expected, answer, re.DOTALL):
            yield f"{name}: {expected!r} is not in {answer[:500]!r}"
        if capped.seconds > PATIENCE_SECONDS:
            yield f"{name}: the answer took {capped.seconds:.0f} s"
        shutil.rmtree(capped.root)
        shutil.rmtree(capped.state)
    for name, factor in growth.factors(harness, only):
        print(f"{factor:6.1f} ×  {name}, at ten times the size", flush=True)
        if factor > 20:
            yield f"{name}: its cost grows faster than the job"


def main() -> None:
    binary, only = Path(sys.argv[1]).resolve(), " ".join(sys.argv[2:])
    count = 0
    with tempfile.TemporaryDirectory() as scratch:
        for fault in faults(Harness(binary, Path(scratch).resolve()), only):
            print(f"FAILED    {fault}", flush=True)
            count += 1
    sys.exit(f"{count} failed" if count else None)


main()
