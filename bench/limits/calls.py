"""Just past the limits of messages, commands and the web tools."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer

from ..service import service
from .trial import KIB, MIB, Capped, Trials

SHELL = "allow_shell = true"


def posting(padding: Callable[[], object]) -> Callable[[Capped], str]:
    def post(it: Capped) -> str:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"_": padding()}})
        headers = {"Content-Type": "application/json", "Authorization": "Bearer t0"}
        with service(it.harness, 1) as (address, _, _), it.timing():
            connection = HTTPConnection(address)
            connection.request("POST", "/mcp", body.encode(), headers)
            reply = connection.getresponse()
            return f"{reply.status} {reply.read().decode()}"

    return post


def many_commands(it: Capped) -> str:
    with it.set(SHELL).serve() as server:
        for _ in range(32):
            server.call("shell", command="sleep 60", wait_ms=0)
        return it.ask(server, "shell", command="true")


def many_forks(it: Capped) -> str:
    for number in range(256):
        it.run("fork", "create", str(number))
    return it.run("fork", "create", "more")


class Flood(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        with suppress(ConnectionError):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + b" " * (16 * MIB + 1))


def searching_the_web(query: str) -> Callable[[Capped], str]:
    def search(it: Capped) -> str:
        with HTTPServer(("127.0.0.1", 0), Flood) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            it.set(
                f"awr_base_url = 'http://127.0.0.1:{server.server_port}'\nawr_api_key = 'secret'"
            )
            answer = it.call("web_search", query=query)
            server.shutdown()
            return answer

    return search


TRIALS: Trials = {
    "A message on stdio": (
        '"error".*256 MiB',
        lambda it: it.run("serve", stdin=b'"' + b"x" * 256 * MIB + b'"\n'),
    ),
    "JSON values in a message on stdio": (
        '"error".*500000',
        lambda it: it.run("serve", stdin=json.dumps([0] * 500_001).encode() + b"\n"),
    ),
    "An HTTP request": ("^413 .*too-large", posting(lambda: "x" * 16 * MIB)),
    "JSON values in an HTTP request": ("^413 .*100,?000", posting(lambda: [0] * 100_001)),
    "A session's name": ("200 bytes", lambda it: it.run("list", "--session", "s" * 201)),
    "A shell command": (
        "^too-large.*120 KiB",
        lambda it: it.set(SHELL).call("shell", command="#" * (120 * KIB + 1)),
    ),
    "Commands at once": ("^busy.*32", many_commands),
    "A command's log": (
        '"dropped_bytes":1[,}]',
        lambda it: it.set(SHELL).call("shell", command=f"yes | head -c {63 * MIB + 1}"),
    ),
    "A command's `stdin`": (
        "^too-large.*16384 KiB",
        lambda it: it.set(SHELL).call("shell", command="cat", stdin="x" * (16 * MIB + 1)),
    ),
    "Forks of a workspace": ("^too-large.*256", many_forks),
    "A fork's name": ("100 bytes", lambda it: it.run("fork", "create", "f" * 101)),
    "A web query": ("^invalid-argument.*1,?000", searching_the_web("x" * 1001)),
    "A reply of the web service": ("^too-large.*16 MiB", searching_the_web("x")),
}
