"""Makes mixed calls from many clients, abandons some, and fails if the service grows."""

import json
import random
import socket
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from .harness import Harness
from .server import resident_bytes
from .service import PAGE, Caller, service

CLIENTS, ROUNDS, CALLS = 32, 10, 100_000
TENANTS = 8


def abandon(address: str, tenant: str, chance: random.Random) -> None:
    """Closing the connection cancels the call."""
    params = {"name": "grep", "arguments": {"pattern": r"\w{9}\s\w{9}", "output_mode": "count"}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    head = (
        f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {tenant}\r\n"
        "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
    )
    host, port = address.split(":")
    with socket.create_connection((host, int(port)), chance.uniform(0.001, 0.02)) as connection:
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        try:
            connection.recv(1)
        except TimeoutError:
            return


def work(address: str, turn: int, client: int) -> None:
    tenant, path = f"t{client % TENANTS}", f"{client}.py"
    caller, chance = Caller(address, tenant, str(client)), random.Random(turn * CLIENTS + client)
    caller.call("read", file_path="page.py")
    caller.call("write", file_path=path, content=PAGE)
    calls: list[tuple[int, str, dict[str, object]]] = [
        (34, "read", {"file_path": "page.py"}),
        (10, "list", {}),
        (15, "grep", {"pattern": "value_7 ", "path": "page.py"}),
        (10, "glob", {"pattern": "*.py"}),
        (4, "read_segments", {"file_path": path}),
        (3, "reads", {"path": path}),
        (3, "changes", {}),
        (2, "search", {"query": "some text", "path": "page.py"}),
        (1, "symbols", {"query": "value_7"}),
        (1, "rename", {"old_name": "value_7", "new_name": "seven", "path": path, "dry_run": True}),
        (1, "diff", {"stat": True}),
        (1, "shell", {"command": f"date +%N > {client}.txt", "wait_ms": 50_000}),
        (2, "edit", {"file_path": path, "old_string": "value_0 =", "new_string": "zero ="}),
        (8, "write", {}),
        (5, "abandon", {}),
    ]
    count = -(-CALLS // (CLIENTS * ROUNDS))
    for _, tool, arguments in chance.choices(calls, [it[0] for it in calls], k=count):
        if tool == "abandon":
            abandon(address, tenant, chance)
        elif tool == "write":
            caller.call(tool, file_path=path, content=f"{PAGE}last = {chance.random()}\n")
        else:
            caller.call(tool, **arguments)
        if tool == "edit":
            caller.call("undo")
    caller.connection.close()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        harness = Harness(Path(sys.argv[1]).resolve(), Path(scratch))
        running = service(harness, TENANTS, "allow_shell = true\n")
        with running as (address, pid, _), ThreadPoolExecutor(CLIENTS) as pool:
            figures = []
            for turn in range(ROUNDS):
                list(pool.map(partial(work, address, turn), range(CLIENTS)))
                memory, files = resident_bytes(pid), len(list(Path(f"/proc/{pid}/fd").iterdir()))
                figures.append((memory, files))
                print(f"round {turn + 1}: {memory / 2**20:.0f} MiB, {files} open files", flush=True)
    # Caches fill in the first rounds.
    for name, column in zip(["memory", "open files"], zip(*figures, strict=True), strict=True):
        if column[-1] > 1.2 * max(column[: ROUNDS // 3]):
            sys.exit(f"{name} grew")


main()
