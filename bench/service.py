"""The library under load, and the service with many tenants."""

import hashlib
import json
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import quantiles

from .harness import Harness, Row
from .server import resident_bytes

PAGE = "".join(f"value_{line} = compute({line}, 'some text')\n" for line in range(200))


class Caller:
    """One session, on a connection of its own. A tenant's token is its name."""

    def __init__(self, address: str, tenant: str, session: str) -> None:
        self.connection = HTTPConnection(address)
        self._headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "Authorization": f"Bearer {tenant}",
            "Holdall-Session": session,
        }

    def call(self, tool: str, **arguments: object) -> float:
        params = {"name": tool, "arguments": arguments}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        started = time.perf_counter()
        self.connection.request("POST", "/mcp", body.encode(), self._headers)
        reply = self.connection.getresponse().read()
        seconds = time.perf_counter() - started
        if json.loads(reply).get("result", {"isError": True}).get("isError"):
            raise RuntimeError(f"{tool} failed: {reply!r}")
        return seconds


@contextmanager
def service(harness: Harness, tenants: int, config: str = "") -> Iterator[tuple[str, int, Path]]:
    """Its address, its process id, and the folder in which tenant `tN` has the root `tN`."""
    folder = harness.folder()
    config += "grep_index_bytes = 0\nmax_requests_per_second = 100_000\n"
    for name in (f"t{number}" for number in range(tenants)):
        (folder / name).mkdir()
        (folder / name / "page.py").write_text(PAGE)
        digest = hashlib.sha256(name.encode()).hexdigest()
        config += f"[tenants.{name}]\nroot = '{name}'\ntoken_sha256 = '{digest}'\n"
    (folder / "holdall.toml").write_text(config)
    folders = [f"--state-dir={harness.folder()}", f"--cache-dir={harness.scratch / 'cache'}"]
    command = [
        str(harness.binary),
        "serve",
        "--http=0",
        f"--config={folder}/holdall.toml",
        *folders,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        try:
            yield process.stdout.readline().decode().split("/")[2], process.pid, folder
        finally:
            process.terminate()


def library(harness: Harness) -> Iterator[Row]:
    program = harness.binary.with_name("holdall-bench-reads")
    ours, plain = map(float, subprocess.check_output([program, harness.folder()]).split())
    yield Row("Reads through the library, beside plain Rust", 1 / ours, 1 / plain)


def sessions(harness: Harness) -> Iterator[Row]:
    with service(harness, 1000) as (address, pid, _):

        def work(number: int) -> None:
            caller = Caller(address, f"t{number % 1000}", f"s{number}")
            caller.call("read", file_path="page.py")
            caller.call("grep", pattern="value_7 ")
            caller.call("write", file_path="work://notes.md", content=PAGE)
            caller.connection.close()

        work(0)
        one = resident_bytes(pid)
        with ThreadPoolExecutor(32) as pool:
            list(pool.map(work, range(10_000)))
        peak = resident_bytes(pid, "VmHWM")
        yield Row("Peak memory of 10,000 sessions of 1,000 tenants, beside one", peak, one, "bytes")


def neighbours(harness: Harness) -> Iterator[Row]:
    with service(harness, 2) as (address, _, folder):
        for number in range(400):
            (folder / f"t1/{number}.py").write_text(PAGE * 50)
        reader, is_over = Caller(address, "t0", "s"), threading.Event()

        def reads() -> list[float]:
            times = []
            for _ in range(500):
                time.sleep(0.003)
                times.append(reader.call("read", file_path="page.py"))
            return times

        def search(session: int) -> None:
            caller = Caller(address, "t1", str(session))
            while not is_over.is_set():
                caller.call("grep", pattern=r"\w{9}\s\w{9}", output_mode="count")

        Caller(address, "t1", "s").call("grep", pattern="nothing")
        reads()
        quiet, disturbed = list[float](), list[float]()
        for _ in range(4):
            quiet += reads()
            is_over.clear()
            with ThreadPoolExecutor(16) as pool:
                searches = pool.map(search, range(16))
                disturbed += reads()
                is_over.set()
                list(searches)
        ours, peer = (quantiles(times, n=100)[98] for times in (disturbed, quiet))
        yield Row("p99 of a read while another tenant searches, beside none", ours, peer)
