"""Workspaces that an operator makes at run time, and the API for programs."""

import hashlib
import itertools
import json
import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

from .harness import Harness, Row, compare, timed
from .server import resident_bytes
from .service import service

OPERATOR = f"""
workspaces_dir = 'workspaces'
allow_shell = true
http.operator_token_sha256 = '{hashlib.sha256(b"operator").hexdigest()}'
"""
MEGABYTE = 10**6


def send(
    connection: HTTPConnection,
    token: str,
    request: str,
    body: bytes | Iterator[bytes] | None = None,
    **headers: str,
) -> bytes:
    method, route = request.split()
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request(method, route, body, {"Authorization": f"Bearer {token}", **named})
    reply = connection.getresponse()
    text = reply.read()
    if reply.status >= 300:
        raise RuntimeError(f"{request} failed: {text!r}")
    return text


def first_command(harness: Harness) -> Iterator[Row]:
    with service(harness, 1, OPERATOR) as (address, _, _):
        connection, names = HTTPConnection(address), map(str, itertools.count())

        def run(workspace: str) -> float:
            started = time.perf_counter()
            body = json.dumps({"command": "true"}).encode()
            headers = {"Holdall_Workspace": workspace, "Content_Type": "application/json"}
            lines = send(connection, "t0", "POST /commands", body, **headers).splitlines()
            assert json.loads(lines[-1])["finished"]["exit_code"] == 0, lines
            return time.perf_counter() - started

        def make_and_run() -> float:
            started, name = time.perf_counter(), next(names)
            send(connection, "operator", f"PUT /tenants/t0/workspaces/{name}")
            run(name)
            return time.perf_counter() - started

        measure = "A new workspace and its first command, beside a later command"
        yield compare(measure, make_and_run, lambda: run("0"), rounds=100)


def transfer(harness: Harness) -> Iterator[Row]:
    def peak(megabytes: int) -> float:
        with service(harness, 1) as (address, pid, _):
            connection = HTTPConnection(address)
            pieces = (os.urandom(MEGABYTE) for _ in range(megabytes))
            send(connection, "t0", "PUT /files?path=big", pieces)
            connection.request("GET", "/files?path=big", headers={"Authorization": "Bearer t0"})
            reply = connection.getresponse()
            received = sum(map(len, iter(lambda: reply.read(MEGABYTE), b"")))
            assert received == megabytes * MEGABYTE
            return resident_bytes(pid, "VmHWM")

    yield Row("Peak memory after 1 GB up and down, beside 1 MB", peak(1000), peak(1), "bytes")


def postgres(harness: Harness, database: str) -> Iterator[Row]:
    storage = f"storage.database_url = '{database}'\n"
    with service(harness, 1, OPERATOR + storage) as (address, _, _):

        def fill(numbers: range) -> None:
            connection = HTTPConnection(address)
            for name in map(str, numbers):
                send(connection, "operator", f"PUT /tenants/t0/workspaces/{name}")
                send(connection, "t0", "PUT /files?path=a", name.encode(), Holdall_Workspace=name)

        def dump_with(first: int, count: int) -> float:
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(fill, (range(first + it, count, 4) for it in range(4))))
            return timed(["pg_dump", database])

        few = dump_with(0, 100)
        yield Row("`pg_dump` with 10,000 workspaces, beside 100", dump_with(100, 10_000), few)
