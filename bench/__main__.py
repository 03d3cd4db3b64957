"""Prints the table of docs/performance.md."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from . import (
    documents,
    files,
    indexed,
    plugins,
    reads,
    search,
    segments,
    service,
    shell,
    undo,
    workspaces,
)
from .harness import Harness, Row


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of holdall")
    parser.add_argument("--only", nargs="+", metavar="GROUP", help="run only these groups")
    parser.add_argument(
        "--linux",
        type=Path,
        default=max(Path("/usr/src").glob("linux-source-*.tar.xz"), default=None),
        help="the archive that Debian's linux-source package installs",
    )
    parser.add_argument("--corpus", type=Path, help="the folder that `just corpus` scores")
    parser.add_argument("--database", help="the URL of an empty PostgreSQL database")
    options = parser.parse_args()
    groups: dict[str, Callable[[Harness], Iterator[Row]]] = {
        "start": files.start_up,
        "read": files.reading,
        "edit": files.editing,
        "segments": segments.skeletons,
        "corpus": lambda harness: documents.corpus(harness, options.corpus),
        "pdf": documents.long_pdf,
        "photo": documents.photograph,
        "history": search.saved_conversations,
        "changes": reads.changes,
        "catch-up": reads.catching_up,
        "shell": shell.running,
        "work": shell.working,
        "call": plugins.calling,
        "library": service.library,
        "sessions": service.sessions,
        "neighbours": service.neighbours,
        "workspace": workspaces.first_command,
        "transfer": workspaces.transfer,
        "postgres": lambda harness: workspaces.postgres(harness, options.database),
        "plugins": plugins.starting,
        "bundle": lambda harness: plugins.bundle(harness, options.linux),
        "small": search.small_tree,
        "linux": lambda harness: search.linux(harness, options.linux),
        "indexed": lambda harness: indexed.linux(harness, options.linux),
        "symbols": lambda harness: indexed.symbols(harness, options.linux),
        "undo": lambda harness: undo.linux(harness, options.linux),
        "recoll": indexed.recoll,
    }
    chosen = options.only or list(groups)
    if not set(chosen) <= set(groups):
        parser.error(f"the groups are: {', '.join(groups)}")
    if {"bundle", "linux", "indexed", "symbols", "undo"} & set(chosen) and options.linux is None:
        parser.error("install Debian's linux-source, give --linux, or choose groups with --only")
    if "corpus" in chosen and options.corpus is None:
        parser.error("give --corpus, or choose groups with --only")
    if "postgres" in chosen and options.database is None:
        parser.error("give --database, or choose groups with --only")

    print("| Measure | Holdall | Peer | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        harness = Harness(options.binary.resolve(), Path(scratch).resolve())
        for name in chosen:
            for row in groups[name](harness):
                print(row, flush=True)


main()
