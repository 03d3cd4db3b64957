"""What it costs to be able to take things back, on the Linux sources."""

import itertools
import shutil
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .harness import Harness, Row, compare, timed
from .search import linux_tree
from .server import Server
from .shell import ours

FILES = 10_000
FORKS = 16
BUILD = "make --silent -C usr gen_init_cpio"


def linux(harness: Harness, archive: Path) -> Iterator[Row]:
    root = linux_tree(harness, archive)
    with harness.holdall(root, config="allow_shell = true") as server:
        yield compare(
            "Linux: a command that changes one file, beside one that changes none",
            lambda: ours(server, "echo >> kernel/fork.c"),
            lambda: ours(server, "echo >> /dev/null"),
            20,
            batch=5,
        )
        server.call("undo", to="start")
        yield removing(harness, server, root)
    yield from forking(harness, root)


def removing(harness: Harness, server: Server, root: Path) -> Row:
    sample, files = harness.folder(), (it for it in sorted(root.rglob("*.c")) if it.is_file())
    for file in itertools.islice(files, FILES):
        copy = sample / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    shutil.copytree(sample, root / "sample")

    def undo() -> float:
        ours(server, "rm -r sample")
        subprocess.run(["sync"], check=True)
        return server.call("undo")[0]

    def plain_copy() -> float:
        target = harness.folder()
        subprocess.run(["sync"], check=True)
        seconds = timed(["cp", "-r", str(sample), str(target)])
        shutil.rmtree(target)
        return seconds

    row = compare("Undoing `rm -r` of 10,000 files, beside `cp -r`", undo, plain_copy, 3)
    subprocess.run(["diff", "-r", sample, root / "sample"], check=True)
    shutil.rmtree(root / "sample")
    return row


def forking(harness: Harness, root: Path) -> Iterator[Row]:
    folders = ["--state-dir", str(harness.folder()), "--cache-dir", str(harness.scratch / "cache")]
    holdall, names = [str(harness.binary), "--allow-shell", *folders], map(str, itertools.count())
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    git += ["-c", "core.compression=1", "-c", "gc.auto=0", "-c", "core.bigFileThreshold=1"]
    for step in [["init", "-q"], ["add", "-A"], ["commit", "-qm", "Linux"]]:
        subprocess.run([*git, *step], cwd=root, check=True)

    def worktree() -> float:
        folder = harness.folder()
        seconds = timed(["git", "worktree", "add", "--detach", str(folder)], root)
        shutil.rmtree(folder)
        return seconds

    def create() -> float:
        return timed([*holdall, "fork", "create", next(names)], root)

    yield compare("Linux: a fork, beside `git worktree add`", create, worktree, 1)

    def build(name: str) -> None:
        inside = [*holdall, "--fork", name]
        timed([*holdall, "fork", "create", name], root)
        timed([*inside, "edit", "usr/gen_init_cpio.c", "Usage:", f"Usage {name}:"], root)
        timed([*inside, "shell", f"{BUILD} && usr/gen_init_cpio -h 2>&1 | grep 'e {name}:'"], root)

    def builds(at_once: int) -> float:
        started = time.perf_counter()
        with ThreadPoolExecutor(at_once) as pool:
            list(pool.map(build, list(itertools.islice(names, FORKS))))
        return time.perf_counter() - started

    measure = "Linux: 16 forks edit and build at once, beside one by one"
    yield compare(measure, lambda: builds(FORKS), lambda: builds(1), 1)
    shutil.rmtree(root / ".git")
