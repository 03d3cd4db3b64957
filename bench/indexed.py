"""The indexes: grep and glob beside ripgrep, and search beside Recoll."""

import itertools
import random
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from .harness import Harness, Row, compare, timed
from .search import RIPGREP, Case, beside_ripgrep, linux_tree
from .server import Server

# Chosen before any tuning: from absent to common, plain and not, and some with no literal at all.
LINES = [
    "PM_RESUME",
    "no_such_symbol_anywhere",
    "tcp_v4_connect",
    "EXPORT_SYMBOL_NS_GPL",
    "Linus Torvalds <",
    r"[A-Z]+_SUSPEND\b",
    r"static int \w+_probe\(struct usb_serial",
    "ERR_SYS|PME_TURN_OFF|LINK_REQ_RST|CFG_BME_EVT",
    r"kmem_cache_(create|destroy)_\w+",
    r"spin_lock_irqsave\(&\w+->wait\.lock",
    r"^config BT_\w+",
    r"\bzzz\b",
    r"0x[dD][eE][aA][dD]c0de",
    r"\w{12}\s+\w{12}\s+\w{12}\s+\w{12}",
    r"[αβγδ]",
]
LINES_IN_ANY_CASE = ["pm_resume", "sched_clock_stable", "fixme.*race", "björn"]
COUNTS = ["copy_from_user", "rcu_read_lock", "TODO", "kobject", "qp"]
GLOBS = ["*sched*.c", "*.rs", "Kconfig.debug", "drivers/net/**/*_main.c", "*.{awk,pl}"]
NAMES = ["tcp_v4_connect", "kmem_cache_create", "sched_clock_stable", "vfs_read", "usb_submit_urb"]


def grep_cases() -> Iterator[Case]:
    for pattern in LINES:
        yield pattern, "grep", {"pattern": pattern}, ["-n", pattern]
    for pattern in LINES_IN_ANY_CASE:
        yield pattern, "grep", {"pattern": pattern, "ignore_case": True}, ["-ni", pattern]
    for pattern in COUNTS:
        yield pattern, "grep", {"pattern": pattern, "output_mode": "count"}, ["-c", pattern]


def linux(harness: Harness, archive: Path) -> Iterator[Row]:
    root = linux_tree(harness, archive)
    scan = partial(timed, [*RIPGREP, "-c", "PM_RESUME"], root)
    folders = ["--root", str(root), "--state-dir", str(harness.folder())]
    command = [str(harness.binary), *folders, "--cache-dir", str(harness.scratch / "cache")]

    def build() -> float:
        shutil.rmtree(harness.scratch / "cache/indexes", ignore_errors=True)
        return timed([*command, "index", "--only", "grep"])

    yield compare("Linux: building the grep index, beside one scan", build, scan, rounds=3)
    text = sum(it.stat().st_size for it in root.rglob("*") if it.is_file())
    stored = sum(it.stat().st_size for it in (harness.scratch / "cache/indexes").rglob("sieves"))
    yield Row("Linux: that index, beside the text", stored, text, "bytes")

    once = partial(timed, [*command, "grep", "PM_RESUME", "--output-mode", "count"])
    yield compare("Linux, indexed: one `holdall grep` command", once, scan, rounds=10)

    with harness.holdall(root) as server:
        # The first search starts the index, which is ready after a few more.
        for _ in range(10):
            server.call("grep", pattern=r"[αβγδ]")
        globs: list[Case] = [
            (it, "glob", {"pattern": it}, ["--files", "--no-ignore", "--glob", it]) for it in GLOBS
        ]
        for tool, cases in (("grep", list(grep_cases())), ("glob", globs)):
            rows = [beside_ripgrep(server, root, case, rounds=5) for case in cases]
            print(*rows, sep="\n", file=sys.stderr)
            rows.sort(key=lambda row: row.ours / row.peer)
            for name, row in (("median", rows[len(rows) // 2]), ("worst", rows[-1])):
                yield Row(f"Linux, indexed: {tool}, the {name} of {len(rows)}", row.ours, row.peer)
        heap = server.resident_bytes(field="RssAnon")
        yield Row("Linux, indexed: the server's heap, beside the text", heap, text, "bytes")


def symbols(harness: Harness, archive: Path) -> Iterator[Row]:
    root = linux_tree(harness, archive)
    folders = [f"--state-dir={harness.folder()}", f"--cache-dir={harness.scratch / 'cache'}"]
    ours = timed([str(harness.binary), f"--root={root}", *folders, "index", "--only", "search"])
    peer = timed(["ctags", "-R", "-f", str(harness.scratch / "tags")], root)
    yield Row("Linux: the index of `search` and `symbols`, beside ctags", ours, peer)

    with harness.holdall(root) as server:

        def definition(name: str) -> float:
            seconds, text = server.call("symbols", query=name)
            assert f"{name}(" in text and "Partial" not in text, text
            return seconds

        # The first call compares the index with the tree.
        server.call("symbols", query="start_kernel")
        rows = [
            compare(it, partial(definition, it), partial(timed, [*RIPGREP, "-nw", it], root), 5)
            for it in NAMES
        ]
    mine, theirs = median(row.ours for row in rows), median(row.peer for row in rows)
    yield Row("Linux: a definition, beside ripgrep for the name", mine, theirs)


def recoll(harness: Harness) -> Iterator[Row]:
    root, config, cache, chance = (
        harness.folder(),
        harness.folder(),
        harness.folder(),
        random.Random(1),
    )
    syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(50_000)]
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def prose(count: int) -> str:
        return " ".join(chance.choices(words, cum_weights=zipf, k=count))

    for number in range(10_000):
        path = root / f"{number % 100}/{number}.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n\n".join([prose(6), *(prose(80) for _ in range(chance.randint(1, 12)))]))
    (config / "recoll.conf").write_text(f"topdirs = {root}\nloglevel = 1\nnoaspell = 1\n")
    folders = ["--state-dir", str(harness.folder()), "--cache-dir", str(cache)]
    command = [str(harness.binary), "--root", str(root), *folders]

    def build() -> float:
        shutil.rmtree(cache / "indexes", ignore_errors=True)
        return timed([*command, "index", "--only", "search"])

    peer = partial(timed, ["recollindex", "-c", str(config), "-z"])
    yield compare("10,000 documents: indexing, beside Recoll", build, peer, rounds=1)

    questions = [" ".join(chance.sample(words[20:5000], 3)) for _ in range(20)]
    ask = ["recollq", "-c", str(config), "-o", "-A", "-n", "10"]
    with Server([*command, "serve"]) as server:

        def ours(question: str) -> float:
            seconds, text = server.call("search", query=question)
            assert text.count("read {") == 10 and "Partial" not in text, text
            return seconds

        rows = [compare(it, partial(ours, it), partial(timed, [*ask, it]), 3) for it in questions]
    mine, theirs = median(row.ours for row in rows), median(row.peer for row in rows)
    yield Row("10,000 documents: a search, beside `recollq`", mine, theirs)
