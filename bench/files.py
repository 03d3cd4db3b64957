"""Start-up, reading and editing, beside the reference filesystem server."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

from .harness import Harness, Row, compare
from .server import Server


def source(lines: int) -> str:
    return "".join(f"    let value_{n} = compute({n}, &context)?;\n" for n in range(lines))


def start_up(harness: Harness) -> Iterator[Row]:
    root = harness.folder()
    (root / "a.rs").write_text(source(200))

    def first_reply(start: Callable[[], Server]) -> float:
        with start() as server:
            return server.start_seconds

    def first_read(start: Callable[[], Server], tool: str) -> float:
        started = time.perf_counter()
        with start() as server:
            server.call(tool, path=str(root / "a.rs"))
            return time.perf_counter() - started

    cold, warm = (partial(harness.holdall, root, cold=cold) for cold in (True, False))
    peer = partial(harness.reference, root)
    yield compare(
        "Spawn to first reply, cold cache",
        partial(first_reply, cold),
        partial(first_reply, peer),
        rounds=10,
    )
    for cache, ours in [("warm", warm), ("cold", cold)]:
        yield compare(
            f"Spawn to first read, {cache} cache",
            partial(first_read, ours, "read"),
            partial(first_read, peer, "read_text_file"),
            rounds=5,
        )


def reading(harness: Harness) -> Iterator[Row]:
    root = harness.folder()
    paths = [root / f"{number}.rs" for number in range(50)]
    for path in paths:
        path.write_text(f"// {path.name}\n{source(199)}")

    def read(server: Server, tool: str, turns: Iterator[int]) -> float:
        seconds, text = server.call(tool, path=str(paths[next(turns) % len(paths)]))
        assert len(text.splitlines()) == 200
        return seconds

    for cache in ["cold", "warm"]:
        with harness.holdall(root, cold=cache == "cold") as ours, harness.reference(root) as peer:
            round_trip = compare(
                "Round trip of a 200-line read",
                partial(read, ours, "read", count()),
                partial(read, peer, "read_text_file", count()),
                rounds=4,
                batch=100,
            )
            measure = f"Resident memory after 500 reads, {cache} cache"
            yield Row(measure, ours.resident_bytes(), peer.resident_bytes(), unit="bytes")
    yield round_trip


def editing(harness: Harness) -> Iterator[Row]:
    def edit(server: Server, path: Path, turns: Iterator[int]) -> float:
        turn = next(turns)
        old, new = f"compute({2000 + turn},", f"changed({turn},"
        if path.stem == "ours":
            return server.call("edit", file_path=str(path), old_string=old, new_string=new)[0]
        return server.call("edit_file", path=str(path), edits=[{"oldText": old, "newText": new}])[0]

    for lines in [5_000, 50_000]:
        root = harness.folder()
        mine, theirs = root / "ours.rs", root / "peer.rs"
        for path in (mine, theirs):
            path.write_text(source(lines))
        with harness.holdall(root) as ours, harness.reference(root) as peer:
            yield compare(
                f"Edit of a {lines:,}-line file",
                partial(edit, ours, mine, count()),
                partial(edit, peer, theirs, count()),
                rounds=5,
                batch=20,
            )
        assert mine.read_bytes() == theirs.read_bytes()
