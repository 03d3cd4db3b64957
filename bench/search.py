"""grep and glob through a running server, beside ripgrep."""

import json
import os
import random
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .harness import Harness, Row, compare, timed
from .server import Server

RIPGREP = ["rg", "--no-config", "--hidden", "--no-require-git", "--no-ignore-global"]

# A name, the tool and its arguments, and ripgrep's. Each answer fits one page, so that both sides
# search the whole tree.
Case = tuple[str, str, dict[str, object], list[str]]


def cases(literal: str, regex: str, common: str, glob: str) -> list[Case]:
    counting = {"pattern": common, "ignore_case": True, "output_mode": "count"}
    return [
        ("grep, literal", "grep", {"pattern": literal}, ["-n", literal]),
        ("grep, regex", "grep", {"pattern": regex}, ["-n", regex]),
        ("grep, count in any case", "grep", counting, ["-ci", common]),
        ("glob", "glob", {"pattern": glob}, ["--files", "--no-ignore", "--glob", glob]),
    ]


def generate_tree(harness: Harness) -> Path:
    root, chance = harness.folder(), random.Random(1)
    words = [f"{stem}_{n}" for stem in ("read", "parse", "index", "value") for n in range(500)]
    (root / ".gitignore").write_text("target/\n*.log\n")
    for number in range(2000):
        path = root / f"crate{number % 20}/mod{number % 200}/file{number}.rs"
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = ("let {} = {}({});\n".format(*chance.sample(words, 3)) for _ in range(200))
        path.write_text("".join(lines))
    return root


def small_tree(harness: Harness) -> Iterator[Row]:
    root = generate_tree(harness)
    tasks = cases("let parse_77 ", r"index_4\d\d = read_1\d\(", "VALUE_499", "file1*.rs")
    yield from race(harness, "2,000 files", root, tasks, rounds=30)


def saved_conversations(harness: Harness) -> Iterator[Row]:
    root, state, sources, chance = (
        harness.folder(),
        harness.folder(),
        harness.folder(),
        random.Random(1),
    )
    words = [f"{stem}{n}" for stem in ("plan", "test", "build", "file") for n in range(5000)]
    options = ["--root", str(root), "--state-dir", str(state)]
    for number in range(1000):
        texts = (
            "\n".join(" ".join(chance.choices(words, k=12)) for _ in range(5)) for _ in range(100)
        )
        messages = (
            {"role": ("user", "assistant")[turn % 2], "content": text}
            for turn, text in enumerate(texts)
        )
        source = sources / f"{number}.jsonl"
        source.write_text("".join(json.dumps(message) + "\n" for message in messages))
        for action in (["append", str(source)], ["save"]):
            timed([str(harness.binary), *options, "--session", f"s{number}", "history", *action])

    pattern = r"plan4321 test\d*77\b"
    command = [*RIPGREP, "-n", "-o", pattern, str(sources)]
    with Server(
        [str(harness.binary), "serve", *options, "--cache-dir", str(harness.scratch / "cache")]
    ) as server:
        search = partial(server.call, "grep", pattern=pattern, path="history://saved", head_limit=0)
        found = subprocess.run(command, capture_output=True, check=True).stdout
        assert len(search()[1].splitlines()) == len(found.splitlines())
        measure = "1,000 saved conversations: grep, beside ripgrep on their sources"
        yield compare(measure, lambda: search()[0], partial(timed, command), rounds=20)


def linux_tree(harness: Harness, archive: Path) -> Path:
    root = harness.scratch / "linux"
    if not root.exists():
        root.mkdir()
        subprocess.run(["tar", "-xf", archive, "-C", root, "--strip-components=1"], check=True)
        # Debian ends this file with a stanza that ignores everything.
        rules = (root / ".gitignore").read_text().splitlines()
        kept = (it for it in rules if it not in ("/*", "!/debian/"))
        (root / ".gitignore").write_text("\n".join(kept))
        os.sync()
    return root


def linux(harness: Harness, archive: Path) -> Iterator[Row]:
    tasks = cases("PM_RESUME", r"[A-Z]+_SUSPEND\b", "copy_from_user", "*sched*.c")
    yield from race(harness, "Linux, no index", linux_tree(harness, archive), tasks, rounds=7)


def race(harness: Harness, tree: str, root: Path, tasks: list[Case], rounds: int) -> Iterator[Row]:
    with harness.holdall(root, config="grep_index_bytes = 0") as server:
        for case in tasks:
            row = beside_ripgrep(server, root, case, rounds)
            yield Row(f"{tree}: {row.measure}", row.ours, row.peer)


def beside_ripgrep(server: Server, root: Path, case: Case, rounds: int) -> Row:
    name, tool, arguments, options = case

    def ours() -> tuple[float, list[str]]:
        seconds, text = server.call(tool, head_limit=0, **arguments)
        return seconds, [it for it in text.split("\n") if not it.startswith(("[", "No matches."))]

    def peer() -> tuple[float, list[str]]:
        started = time.perf_counter()
        done = subprocess.run(
            RIPGREP + options, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
        return time.perf_counter() - started, done.stdout.decode().split("\n")[:-1]

    different = set(ours()[1]) ^ set(peer()[1])
    assert not different, f"{name} differs from ripgrep in {sorted(different)[:5]}"
    return compare(name, lambda: ours()[0], lambda: peer()[0], rounds)
