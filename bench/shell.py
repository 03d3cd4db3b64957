"""The cost of a shell command, beside the same command with no Holdall around it."""

import json
from collections.abc import Iterator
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
    assert json.loads(text)["exit_code"] == 0, text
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
