"""HTTP requests that any thread may make, and that an async task can give up."""

import asyncio
import contextlib
import contextvars
import functools
import http.client
import json
import os
import select
import socket
import threading
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from concurrent.futures import Future
from typing import IO, Any, ParamSpec, TypeVar
from urllib.parse import quote, urlencode, urlsplit

from ._errors import HoldallError, from_reply

Body = bytes | IO[bytes] | Iterable[bytes]
PIECE_BYTES = 1 << 18

_MAX_DEPTH = 100
# The service closes a connection that has been idle for longer.
_MAX_IDLE_SECONDS = 30

P = ParamSpec("P")
T = TypeVar("T")


class Interrupter:
    """Breaks off the requests that are made under it. The server then cancels their work."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sockets: set[socket.socket] = set()
        self.has_fired = False

    def fire(self) -> None:
        with self._lock:
            self.has_fired = True
            for each in self._sockets:
                with contextlib.suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)

    def run(self, work: Callable[[], T]) -> T:
        _interrupter.set(self)
        return work()

    @contextlib.contextmanager
    def watching(self, watched: socket.socket) -> Iterator[None]:
        with self._lock:
            if self.has_fired:
                raise HoldallError("the call was cancelled")
            self._sockets.add(watched)
        try:
            yield
        finally:
            with self._lock:
                self._sockets.discard(watched)


_interrupter = contextvars.ContextVar[Interrupter | None]("holdall_interrupter", default=None)


async def in_thread(work: Callable[[], T]) -> T:
    """Each has a thread of its own, so that long commands hold up nothing else."""
    outcome, interrupter = Future[T](), Interrupter()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(interrupter.run(work))
            except BaseException as error:  # noqa: BLE001 (the task that waits gets it)
                outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    try:
        return await asyncio.wrap_future(outcome)
    except asyncio.CancelledError:
        interrupter.fire()
        raise


def awaitable(method: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """A method's async twin. Cancelling the task cancels its work."""

    @functools.wraps(method)
    async def twin(*arguments: P.args, **named: P.kwargs) -> T:
        return await in_thread(lambda: method(*arguments, **named))

    return twin


class Transport:
    def __init__(self, url: str, headers: Mapping[str, str | None]) -> None:
        self._url = urlsplit(url.removesuffix("/").removesuffix("/mcp"))
        if self._url.scheme not in ("http", "https"):
            raise ValueError(f"the URL must start with http:// or https://, and is {url!r}")
        self._headers = dict(headers)
        self._idle: list[tuple[http.client.HTTPConnection, float]] = []
        self._lock = threading.Lock()
        self._is_closed = False
        self.why_stopped: Callable[[], str | None] = lambda: None

    def close(self) -> None:
        with self._lock:
            self._is_closed, idle, self._idle = True, self._idle, []
        for connection, _ in idle:
            connection.close()

    def json(self, method: str, route: str, **request: Any) -> Any:
        return json.loads(self.text(method, route, **request) or "null")

    def text(self, method: str, route: str, **request: Any) -> str:
        return b"".join(self.pieces(method, route, **request)).decode()

    def pieces(
        self,
        method: str,
        route: str,
        *,
        query: Mapping[str, object] | None = None,
        value: object = None,
        body: Body = b"",
        headers: Mapping[str, str | None] | None = None,
    ) -> Iterator[bytes]:
        """The answer's body as it comes. `value` is sent as JSON, and None leaves a header out."""
        given = {name: it for name, it in (query or {}).items() if it is not None}
        target = self._url.path + route + ("?" + urlencode(given) if given else "")
        named = {**self._headers, **(headers or {})}
        sent: dict[str, Any] = {name: it.encode() for name, it in named.items() if it is not None}
        if value is not None:
            body, sent["Content-Type"] = encode(value), "application/json"
        connection, is_reusable = self._connection(), False
        try:
            if connection.sock is None:
                connection.connect()
            assert connection.sock
            with (_interrupter.get() or Interrupter()).watching(connection.sock):
                # The server may refuse before it has read it all, and then has more to say.
                with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                    connection.request(method, target, body, sent)
                with connection.getresponse() as response:
                    if response.status >= 400:
                        raise _refusal(response)
                    while piece := response.read1(PIECE_BYTES):
                        yield piece
                    if response.length:
                        raise http.client.IncompleteRead(b"", response.length)
                    is_reusable = not response.will_close
        except HoldallError:
            raise
        except (OSError, http.client.HTTPException) as error:
            cause = "the session is closed" if self._is_closed else self.why_stopped()
            raise HoldallError(cause or f"the request to Holdall failed: {error!r}") from error
        finally:
            with self._lock:
                if is_reusable and not self._is_closed:
                    self._idle.append((connection, time.monotonic()))
                else:
                    connection.close()

    def _connection(self) -> http.client.HTTPConnection:
        with self._lock:
            if self._is_closed:
                raise HoldallError("the session is closed")
            while self._idle:
                connection, since = self._idle.pop()
                if time.monotonic() - since < _MAX_IDLE_SECONDS and _is_quiet(connection):
                    return connection
                connection.close()
        is_secure = self._url.scheme == "https"
        kind = http.client.HTTPSConnection if is_secure else http.client.HTTPConnection
        return kind(self._url.netloc, timeout=None, blocksize=PIECE_BYTES)


def _is_quiet(connection: http.client.HTTPConnection) -> bool:
    """One that has something to read has been closed from the other end."""
    if connection.sock is None:
        return False
    watcher = select.poll()
    watcher.register(connection.sock, select.POLLIN)
    return not watcher.poll(0)


def _refusal(response: http.client.HTTPResponse) -> HoldallError:
    body = response.read(1 << 20)
    try:
        return from_reply(json.loads(body), response.status)
    except (ValueError, KeyError, TypeError, AttributeError):
        return HoldallError(f"the server answered {response.status}: {body[:500]!r}")


def segment(name: str) -> str:
    """A name as one part of a route."""
    return quote(name, safe="")


def encode(value: object) -> bytes:
    """Refuses what the server could not parse."""
    if _depth(value) > _MAX_DEPTH:
        raise ValueError(f"arguments may be nested {_MAX_DEPTH} deep at most")
    return json.dumps(value, default=_path_text, allow_nan=False).encode()


def _depth(value: object) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list | tuple) else 0


def _path_text(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise TypeError(f"an argument cannot be of the type {type(value).__name__}")
