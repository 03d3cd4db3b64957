"""Skeletons of large real files, beside tree-sitter alone."""

import os
import re
import subprocess
import sysconfig
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from .harness import Harness, Row, compare
from .server import Server

FILES_A_LANGUAGE = 10
FUNCTION = re.compile(r"^ *[\d.]+ (?:function|method) .* (\d+)-(\d+)$", re.MULTILINE)


def large_files() -> Iterator[Path]:
    crates = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")) / "registry" / "src"
    library = Path(sysconfig.get_path("stdlib"))
    for folder, pattern in [(library, "*.py"), (crates, "*/*/src/**/*.rs"), (crates, "**/*.c")]:
        texts = ((path, path.read_bytes()) for path in sorted(folder.glob(pattern)))
        # Generated tables have no functions to read.
        large = [
            path
            for path, text in texts
            if 3000 <= text.count(b"\n") <= 20_000
            and len(re.findall(rb"\b(?:def|fn|static) ", text)) >= 50
            and b"enerated" not in text[:1000]
            and path.name != "parser.c"
        ]
        yield from large[:: max(1, len(large) // FILES_A_LANGUAGE)][:FILES_A_LANGUAGE]


def skeletons(harness: Harness) -> Iterator[Row]:
    root = harness.folder()
    command = [harness.binary.with_name("holdall-bench-parse")]
    with (
        harness.holdall(root) as ours,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer,
    ):

        def parse(path: Path) -> float:
            assert peer.stdin and peer.stdout
            print(path, file=peer.stdin, flush=True)
            return float(peer.stdout.readline())

        def parse_anew(path: Path) -> float:
            return float(subprocess.check_output(command, input=f"{path}\n", text=True))

        def skeleton(server: Server, path: Path) -> float:
            return server.call("read_segments", file_path=str(path))[0]

        def first(path: Path) -> float:
            # A server that has met the language, and never this text.
            with harness.holdall(root) as server:
                other = root / f"other{path.suffix}"
                other.write_text("x\n")
                skeleton(server, other)
                return skeleton(server, path)

        firsts, repeats, shares = [], [], []
        for number, source in enumerate(large_files()):
            path = root / f"{number}{source.suffix}"
            path.write_bytes(source.read_bytes())
            firsts.append(compare("", partial(first, path), partial(parse_anew, path), rounds=3))
            again = partial(skeleton, ours, path)
            repeats.append(compare("", again, partial(parse, path), rounds=5))
            shares.append(share_read(ours, path))

        for measure, rows in [("Skeleton", firsts), ("Skeleton again, unchanged", repeats)]:
            mine, theirs = (sum(row.ours for row in rows), sum(row.peer for row in rows))
            yield Row(f"{measure}: {len(rows)} files, beside the bare parse", mine, theirs)
        read, whole = max(shares, key=lambda share: share[0] / share[1])
        measure = "Skeleton and the median function, beside the whole file, at worst"
        yield Row(measure, read, whole, unit="lines")

        text = (Path(sysconfig.get_path("stdlib")) / "argparse.py").read_text()
        small, large = root / "small.py", root / "large.py"
        small.write_text(text * 2)
        large.write_text(text * 20)
        lines = text.count("\n")
        yield compare(
            f"Skeleton of {20 * lines:,} lines, beside ten of {2 * lines:,}",
            partial(first, large),
            lambda: 10 * first(small),
            rounds=5,
        )


def share_read(server: Server, path: Path) -> tuple[float, float]:
    """The lines of the skeleton and of the median function together, and those of the file."""
    skeleton = server.call("read_segments", file_path=str(path))[1]
    rows = server.call("read_segments", file_path=str(path), view="full_skeleton")[1]
    lengths = [int(last) - int(first) + 1 for first, last in FUNCTION.findall(rows)]
    return len(skeleton.splitlines()) + median(lengths or [0]), path.read_bytes().count(b"\n")
