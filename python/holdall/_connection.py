"""The `holdall` command, and MCP on its stdin and stdout."""

import contextlib
import itertools
import json
import os
import shutil
import subprocess
import sysconfig
import tempfile
import threading
from concurrent.futures import Future
from importlib import metadata

from ._result import Json

_MAX_DEPTH = 100
_HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "holdall-python", "version": "1"},
}


class HoldallError(Exception):
    """The command could not start, or has stopped. A tool's failure is a `Result`."""


def find_binary() -> str:
    """`HOLDALL_BINARY`, or the command that was installed with this package, or one on the path."""
    if chosen := os.environ.get("HOLDALL_BINARY"):
        if found := shutil.which(chosen):
            return os.path.abspath(found)
        raise HoldallError(f"HOLDALL_BINARY is {chosen}, which is no program.")
    candidates = []
    with contextlib.suppress(metadata.PackageNotFoundError):
        files = metadata.files("holdall") or []
        candidates += [str(file.locate()) for file in files if file.name == "holdall"]
    candidates += [os.path.join(sysconfig.get_path("scripts"), "holdall"), "holdall"]
    for candidate in candidates:
        if found := shutil.which(candidate):
            return os.path.abspath(found)
    raise HoldallError("the holdall command is missing. Install the wheel, or set HOLDALL_BINARY.")


class Connection:
    """Any number of threads may use it at once."""

    def __init__(self, command: list[str]) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (the reader closes it)
        # A session of its own, so that Ctrl-C cancels a call and leaves the server.
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._ids = itertools.count()
        self._writing, self._listing = threading.Lock(), threading.Lock()
        self._waiting: dict[int, Future[Json]] = {}
        self._ending: str | None = None
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        try:
            self.request("initialize", _HELLO).result()
        except BaseException:
            self.close()
            raise
        self._send({"method": "notifications/initialized"})

    def request(self, method: str, params: Json) -> Future[Json]:
        """Gives the whole reply. Cancelling the future cancels the request."""
        reply: Future[Json] = Future()
        number = next(self._ids)
        line = _line({"id": number, "method": method, "params": params})
        with self._listing:
            if self._ending is not None:
                raise HoldallError(self._ending)
            self._waiting[number] = reply
        reply.add_done_callback(lambda _: self._cancel(number) if reply.cancelled() else None)
        self._write(line)
        return reply

    def close(self) -> None:
        with self._writing, contextlib.suppress(OSError):
            self._input.close()
        self._reader.join()

    def _cancel(self, number: int) -> None:
        self._take(number)
        self._send({"method": "notifications/cancelled", "params": {"requestId": number}})

    def _take(self, number: int) -> Future[Json] | None:
        with self._listing:
            reply = self._waiting.pop(number, None)
        return reply if reply and reply.set_running_or_notify_cancel() else None

    def _send(self, message: Json) -> None:
        self._write(_line(message))

    def _write(self, line: bytes) -> None:
        # If it has stopped, the reader tells those who wait.
        with self._writing, contextlib.suppress(OSError, ValueError):
            self._input.write(line)
            self._input.flush()

    def _read(self) -> None:
        with self._output, self._log:
            for line in self._output:
                message = json.loads(line)
                if "method" not in message and (reply := self._take(message.get("id", -1))):
                    reply.set_result(message)
            status = self._process.wait()
            self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 2000))
            last_words = self._log.read().decode(errors="replace").strip()
        with self._listing:
            self._ending = f"holdall stopped: {last_words}" if status else "the session is closed"
            numbers = list(self._waiting)
        for reply in filter(None, map(self._take, numbers)):
            reply.set_exception(HoldallError(self._ending))


def encode(value: object) -> bytes:
    """Refuses what the server could not parse, since its reply would then name no request."""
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


def _line(message: Json) -> bytes:
    return encode({"jsonrpc": "2.0", **message}) + b"\n"
