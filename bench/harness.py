"""What every measurement shares."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Literal

from .server import Server


@dataclass
class Harness:
    binary: Path
    scratch: Path

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def holdall(self, root: Path, *, cold: bool = False, config: str = "") -> Server:
        """A server with a new store, and if `cold` with an empty compile cache too."""
        cache = self.folder() if cold else self.scratch / "cache"
        folders = ["--state-dir", str(self.folder()), "--cache-dir", str(cache)]
        file = self.folder() / "holdall.toml"
        file.write_text(f"max_result_tokens = 100000\n{config}")
        options = ["--root", str(root), "--config", str(file), *folders]
        return Server([str(self.binary), "serve", *options])

    @staticmethod
    def reference(root: Path) -> Server:
        return Server(["mcp-server-filesystem", str(root)])


@dataclass
class Row:
    """One line of the report."""

    measure: str
    ours: float
    peer: float
    unit: Literal["seconds", "bytes", "lines", "characters"] = "seconds"

    def __str__(self) -> str:
        def shown(figure: float) -> str:
            if self.unit in ("lines", "characters"):
                return f"{figure:,.0f} {self.unit}"
            if self.unit == "bytes":
                return f"{figure / 2**20:.0f} MiB"
            if figure < 0.0001:
                return f"{figure * 1e6:.0f} µs"
            return f"{figure * 1000:.{2 if figure < 0.01 else 1 if figure < 0.1 else 0}f} ms"

        ratio = self.ours / self.peer
        cells = [
            self.measure,
            shown(self.ours),
            shown(self.peer),
            f"{ratio:.{3 if ratio < 0.1 else 2}f}",
        ]
        return f"| {' | '.join(cells)} |"


def timed(command: list[str], cwd: Path | None = None) -> float:
    started = time.perf_counter()
    subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return time.perf_counter() - started


def compare(
    measure: str, ours: Callable[[], float], peer: Callable[[], float], rounds: int, batch: int = 1
) -> Row:
    """Medians after one warm-up each. The sides take turns, so that drift touches both."""
    sides: list[tuple[Callable[[], float], list[float]]] = [(ours, []), (peer, [])]
    for _ in range(rounds + 1):
        for side, figures in sides:
            figures.extend(side() for _ in range(batch))
    mine, theirs = (median(figures[batch:]) for _, figures in sides)
    return Row(measure, mine, theirs)
