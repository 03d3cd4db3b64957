"""Files, searches and commands as data."""

import base64
import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO

from ._errors import HoldallError, from_reply
from ._records import Changed, Entry, Finished, Found, GlobMatch, GrepMatch, found, record
from ._transport import Body, Transport, awaitable

Path = str | os.PathLike[str]
Listener = Callable[[bytes], object]

_MAX_TIMEOUT_MS = 2**32 - 1


class Files:
    """A path is as the tools take it. Each change is one that `undo` and `rewind` can take back."""

    _transport: Transport

    def read_bytes(self, path: Path) -> bytes:
        return b"".join(self._transport.pieces("GET", "/files", query=_at(path)))

    def download(self, path: Path, sink: IO[bytes]) -> None:
        """Copies a file to `sink` piece by piece."""
        pour(self._transport.pieces("GET", "/files", query=_at(path)), sink)

    def write_bytes(
        self, path: Path, content: Body, *, if_tag: str | None = None, overwrite: bool = True
    ) -> Changed:
        """Writes a file whole or not at all. An open file or an iterable is sent piece by piece.

        With `if_tag`, it fails with `stale` unless the file still has that tag from `stat`.
        """
        if isinstance(content, str):
            raise TypeError("the content must be bytes. Encode it.")
        conditions = {"If-Match": if_tag, "If-None-Match": None if overwrite else "*"}
        return self._change("PUT", "/files", query=_at(path), body=content, headers=conditions)

    def stat(self, path: Path) -> Entry:
        return record(Entry, self._transport.json("GET", "/stat", query=_at(path)))

    def exists(self, path: Path) -> bool:
        try:
            self.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    def list_dir(self, path: Path = ".") -> list[Entry]:
        entries = self._transport.json("GET", "/folders", query=_at(path))
        return [record(Entry, it) for it in entries]

    def real_path(self, path: Path) -> str:
        """Where a path leads, with every link followed. Nothing need be there."""
        return str(self._transport.json("GET", "/real-path", query=_at(path))["path"])

    def make_dir(self, path: Path) -> Changed:
        """With its missing parents. A folder that exists is no failure."""
        return self._change("PUT", "/folders", query=_at(path))

    def remove(self, path: Path) -> Changed:
        """A folder goes with all that is in it, and a link by itself."""
        return self._change("DELETE", "/files", query=_at(path))

    def move(self, source: Path, target: Path) -> Changed:
        """`target` is the new path. A file there is replaced."""
        return self._change("POST", "/move", value={"from": source, "to": target})

    def copy(self, source: Path, target: Path) -> Changed:
        return self._change("POST", "/copy", value={"from": source, "to": target})

    def pack(self, path: Path, sink: IO[bytes]) -> None:
        """Writes a folder to `sink` as a tar stream."""
        pour(self._transport.pieces("GET", "/archive", query=_at(path)), sink)

    def unpack(self, path: Path, archive: Body) -> Changed:
        """Unpacks a tar, a gzipped tar or a zip into a folder, as one change."""
        return self._change("PUT", "/archive", query=_at(path), body=archive)

    def glob(
        self, pattern: str, path: Path = ".", *, offset: int = 0, limit: int | None = None
    ) -> Found[GlobMatch]:
        request = {"pattern": pattern, "path": path, "offset": offset, "limit": limit}
        return found(GlobMatch, self._transport.json("POST", "/glob", value=request))

    def grep(
        self,
        pattern: str,
        path: Path = ".",
        *,
        glob: str | None = None,
        literal: bool = False,
        ignore_case: bool = False,
        multiline: bool = False,
        offset: int = 0,
        limit: int | None = None,
    ) -> Found[GrepMatch]:
        request = {"pattern": pattern, "path": path, "glob": glob, "offset": offset, "limit": limit}
        request |= {"literal": literal, "ignore_case": ignore_case, "multiline": multiline}
        return found(GrepMatch, self._transport.json("POST", "/grep", value=request))

    def execute(
        self,
        command: str | Sequence[Path],
        *,
        cwd: Path = ".",
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        timeout: float | None = None,
        on_stdout: Listener | None = None,
        on_stderr: Listener | None = None,
    ) -> Finished:
        """Runs a script for bash, or a program with its arguments. `timeout` is in seconds."""
        if timeout is not None and not 0 < timeout < math.inf:
            raise ValueError("the timeout must be a positive number of seconds, or None")
        request = {
            "command": command if isinstance(command, str) else list(command),
            "cwd": cwd,
            "env": dict(env or {}),
            "stdin": base64.b64encode(stdin).decode(),
            "timeout_ms": timeout and min(math.ceil(timeout * 1000), _MAX_TIMEOUT_MS),
        }
        stdout, stderr, finished = bytearray(), bytearray(), None
        listeners = {"stdout": on_stdout or stdout.extend, "stderr": on_stderr or stderr.extend}
        for line in map(
            json.loads, _lines(self._transport.pieces("POST", "/commands", value=request))
        ):
            if "error" in line:
                raise from_reply(line)
            finished = line.get("finished")
            for name in listeners.keys() & line.keys():
                listeners[name](base64.b64decode(line[name]))
        if finished is None:
            raise HoldallError("the server went away before the command had ended")
        return record(Finished, {**finished, "stdout": bytes(stdout), "stderr": bytes(stderr)})

    def _change(self, method: str, route: str, **request: object) -> Changed:
        return record(Changed, self._transport.json(method, route, **request))

    read_bytes_async = awaitable(read_bytes)
    download_async = awaitable(download)
    write_bytes_async = awaitable(write_bytes)
    stat_async = awaitable(stat)
    exists_async = awaitable(exists)
    list_dir_async = awaitable(list_dir)
    real_path_async = awaitable(real_path)
    make_dir_async = awaitable(make_dir)
    remove_async = awaitable(remove)
    move_async = awaitable(move)
    copy_async = awaitable(copy)
    pack_async = awaitable(pack)
    unpack_async = awaitable(unpack)
    glob_async = awaitable(glob)
    grep_async = awaitable(grep)
    execute_async = awaitable(execute)


def pour(pieces: Iterable[bytes], sink: IO[bytes]) -> None:
    for piece in pieces:
        sink.write(piece)


def _at(path: Path) -> dict[str, str]:
    return {"path": os.fspath(path)}


def _lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in pieces:
        *whole, rest = (rest + piece).split(b"\n")
        yield from whole
