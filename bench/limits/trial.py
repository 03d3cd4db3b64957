"""Running the binary under a cap on memory and time."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..harness import Harness
from ..server import Server

KIB, MIB = 1 << 10, 1 << 20
PATIENCE_SECONDS = 20


@dataclass
class Capped:
    """A new workspace. `seconds` is the time of its last answer."""

    harness: Harness
    root: Path
    state: Path
    config: str = ""
    seconds: float = 0

    def set(self, config: str) -> "Capped":
        self.config = config
        return self

    def file(self, name: str, content: bytes, size: int | None = None) -> "Capped":
        """With `size`, zeros that take no space follow the content."""
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / name).open("wb") as file:
            file.write(content)
            file.truncate(size)
        return self

    def run(self, *arguments: str, stdin: bytes = b"") -> str:
        """All that it prints."""
        with self.timing():
            done = subprocess.run(
                [*self._command(), *arguments],
                cwd=self.root,
                input=stdin,
                capture_output=True,
                check=False,
                timeout=10 * PATIENCE_SECONDS,
            )
        return (done.stderr + done.stdout).decode(errors="replace")

    def call(self, tool: str, **arguments: object) -> str:
        return self.run("call", tool, "-", stdin=json.dumps(arguments).encode())

    def serve(self) -> Server:
        return Server([*self._command(), "serve"])

    def ask(self, server: Server, tool: str, **arguments: object) -> str:
        self.seconds, result = server.result(tool, **arguments)
        return str(result["content"][0]["text"])

    @contextmanager
    def timing(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds = time.perf_counter() - started

    def _command(self) -> list[str]:
        config = self.state / "holdall.toml"
        config.write_text(self.config)
        return [
            *("prlimit", f"--data={3072 * MIB}", str(self.harness.binary)),
            *(f"--root={self.root}", f"--config={config}", f"--state-dir={self.state / 'state'}"),
            f"--cache-dir={self.harness.scratch / 'cache'}",
        ]


# For each row's name: a pattern that the answer must have, and how to get the answer.
Trials = dict[str, tuple[str, Callable[[Capped], str]]]


def lines(size: int) -> bytes:
    """Exactly that many bytes of text."""
    return (b"some words on a line\n" * (size // 21 + 1))[:size]
