"""The cost of a shell command, beside the same command with no Holdall around it."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from .harness import Harness, Row, compare, timed
from .server import Server

BASH = ["/bin/bash", "-c", "true"]


def bubblewrap(root: Path) -> list[str]:
    """The same namespaces and folders that Holdall asks for."""
    command = ["bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    command += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for name in ["usr", "bin", "sbin", "lib", "lib32", "lib64", "etc", "opt"]:
        path = Path("/", name)
        if path.is_symlink():
            command += ["--symlink", str(path.resolve()), str(path)]
        elif path.exists():
            command += ["--ro-bind", str(path), str(path)]
    return [*command, "--bind", str(root), str(root), "--remount-ro", "/", "--"]


def ours(server: Server, command: str) -> float:
    seconds, text = server.call("shell", command=command, wait_ms=50_000)
    while (report := json.loads(text))["status"] == "running":
        more, text = server.call("shell_poll", process_id=report["process_id"], wait_ms=50_000)
        seconds += more
    assert report["exit_code"] == 0, text
    return seconds


def running(harness: Harness) -> Iterator[Row]:
    root = harness.folder()
    for mechanism, peer in [("bubblewrap", bubblewrap(root) + BASH), ("landlock", BASH)]:
        config = f"allow_shell = true\nshell.confinement = '{mechanism}'"
        with harness.holdall(root, config=config) as server:
            measure = f"`shell true` under {mechanism}"
            yield compare(
                measure, partial(ours, server, "true"), partial(timed, peer), 20, batch=10
            )

    with harness.holdall(root, config="allow_shell = true") as server:
        ours(server, "yes | head -c 1000000")
        before = server.resident_bytes("VmHWM")
        ours(server, "yes | head -c 1000000000")
        after = server.resident_bytes("VmHWM")
        yield Row("Peak memory after printing 1 GB, beside 1 MB", after, before, unit="bytes")


def working(harness: Harness) -> Iterator[Row]:
    """Nothing is fetched while the clock runs."""
    root = harness.folder()
    wheels = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", "wheels", "django==5.2"]
    subprocess.run(wheels, cwd=root, check=True)
    subprocess.run(["cargo", "init", "--quiet", "--name", "a", "--vcs=none"], cwd=root, check=True)
    subprocess.run(["cargo", "add", "--quiet", "regex@1"], cwd=root, check=True)
    subprocess.run(["cargo", "fetch", "--quiet"], cwd=root, check=True)
    jobs = [
        ("A cargo build", "target", "cargo build --quiet --offline --target-dir target"),
        (
            "A pip install",
            ".venv",
            "python3 -m venv .venv && .venv/bin/pip install --quiet --no-index --find-links wheels django",
        ),
    ]

    def afresh(folder: str, work: Callable[[], float]) -> float:
        shutil.rmtree(root / folder, ignore_errors=True)
        return work()

    for mechanism in ["bubblewrap", "landlock"]:
        config = f"allow_shell = true\nshell.confinement = '{mechanism}'"
        with harness.holdall(root, config=config) as server:
            for name, folder, command in jobs:
                inside = partial(afresh, folder, partial(ours, server, command))
                outside = partial(afresh, folder, partial(timed, ["bash", "-c", command], root))
                yield compare(f"{name} under {mechanism}, beside unconfined", inside, outside, 2)
