"""What plugins cost, and the bundle under the stock wasmtime CLI."""

import json
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .harness import Harness, Row, compare, timed
from .search import RIPGREP, generate_tree, linux_tree
from .server import Server

PLUGIN = Path(__file__).parent.parent / "tests/fixtures/frozen/replace-all-1.0.0.wasm"


def calling(harness: Harness) -> Iterator[Row]:
    command = [harness.binary.with_name("holdall-bench-call"), harness.folder()]
    yield compare(
        "No-op plugin call through the library, beside spawning `true`",
        lambda: float(subprocess.check_output(command)),
        partial(timed, ["true"]),
        rounds=7,
    )


def install(harness: Harness, state: Path, count: int) -> None:
    """Installs one plugin, and copies its entry under other names."""
    options = ["--allow-unsigned", "--yes", f"--state-dir={state}", f"--cache-dir={state}/cache"]
    timed([str(harness.binary), "plugin", "install", str(PLUGIN), *options])
    path = state / "plugins/plugins.lock"
    lock = json.loads(path.read_text())
    entry = json.dumps(lock["plugins"].pop("replace-all"))
    for number in range(count):
        copy = lock["plugins"][f"plugin-{number}"] = json.loads(entry)
        copy["manifest"]["name"] = f"plugin-{number}"
        copy["manifest"]["tools"][0]["name"] = f"tool_{number}"
    path.write_text(json.dumps(lock, separators=(",", ":")))


def starting(harness: Harness) -> Iterator[Row]:
    root, full, empty = harness.folder(), harness.folder(), harness.folder()
    install(harness, full, 50)

    def start(state: Path, plugins: int, *, until_listed: bool) -> float:
        started = time.perf_counter()
        with Server([str(harness.binary), "serve", f"--root={root}", f"--state-dir={state}"]) as it:
            listed = it.tool_names()
            assert sum(name.startswith("tool_") for name in listed) == plugins
            return time.perf_counter() - started if until_listed else it.start_seconds

    for until_listed, point in [(False, "first reply"), (True, "tool list")]:
        yield compare(
            f"Spawn to {point} with 50 plugins, beside none",
            partial(start, full, 50, until_listed=until_listed),
            partial(start, empty, 0, until_listed=until_listed),
            rounds=100,
        )


def bundle(harness: Harness, archive: Path) -> Iterator[Row]:
    program = str(harness.folder() / "holdall.wasm")
    timed([str(harness.binary), "bundle", "-o", program])
    timed(["wasmtime", "run", program, "--version"])
    for name, root, pattern in [
        ("2,000 files", generate_tree(harness), "let parse_77 "),
        ("Linux", linux_tree(harness, archive), "PM_RESUME"),
    ]:
        yield from grep_on_one_core(name, root, program, pattern)


def grep_on_one_core(name: str, root: Path, program: str, pattern: str) -> Iterator[Row]:
    pinned = ["taskset", "--cpu-list", "0"]
    run = [*pinned, "wasmtime", "run", "--dir", str(root), program]
    ours, peer = [*run, "grep", pattern], [*pinned, *RIPGREP, "-n", pattern]
    output_of = partial(subprocess.check_output, cwd=root, stdin=subprocess.DEVNULL)
    assert output_of(ours) == output_of([*peer, "--sort=path"])
    scan = partial(timed, peer, root)
    yield compare(f"{name}: the bundle's grep as a command", partial(timed, ours), scan, rounds=5)
    with Server([*run, "serve"]) as server:
        served = f"{name}: the bundle's grep through its server"
        yield compare(served, lambda: server.call("grep", pattern=pattern)[0], scan, rounds=5)
