"""One agent conversation."""

import asyncio
import json
import os
import shlex
import subprocess
import uuid
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from typing import Any, Self

from ._connection import Connection, HoldallError, find_binary
from ._providers import Provider, answer, parse
from ._result import Json, Result, from_mcp

Path = str | os.PathLike[str]
_NOT_JSON = Result(
    ("invalid-argument: the arguments are not a JSON object. Send them again.",), True
)


class Session:
    """It has a server of its own, and may be used from many threads and tasks at once.

    `roots` can be read and changed, and relative paths start at the first. `deny` takes gitignore
    patterns. A `name` that was used before resumes that session. With `fork`, it works inside that
    fork. `options` are any others of the command, such as `["--media", "none"]`.
    """

    def __init__(
        self,
        roots: Path | Iterable[Path] = (),
        *,
        read_only: Path | Iterable[Path] = (),
        deny: str | Iterable[str] = (),
        name: str | None = None,
        allow_shell: bool = False,
        allow_hosts: str | Iterable[str] = (),
        fork: str | None = None,
        config: Path | None = None,
        options: str | Iterable[str] = (),
    ) -> None:
        self.name = name or uuid.uuid4().hex
        self._folder = os.getcwd()
        self._command = [
            find_binary(),
            f"--session={self.name}",
            *_each("root", roots),
            *_each("root-ro", read_only),
            *_each("deny", deny),
            *_each("config", config or ()),
            *_each("allow-host", allow_hosts),
            *_each("fork", fork or ()),
            *(["--allow-shell"] if allow_shell else []),
            *(shlex.split(options) if isinstance(options, str) else options),
        ]
        self._connection = Connection([*self._command, "serve"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def close(self) -> None:
        """Ends the server, and the commands that it started."""
        self._connection.close()

    def tools(self, provider: Provider) -> list[Json]:
        """The value for `tools` in a request, or for Gemini's `function_declarations`."""
        definitions: list[Json] = json.loads(self._output("tools", f"--format={provider}"))
        return definitions

    def prompt(self) -> str:
        """A section for the system prompt."""
        return self._output("prompt")

    def call(self, tool: str, arguments: Mapping[str, Any] | None = None, /, **more: Any) -> Result:
        reply = self._start(tool, {**(arguments or {}), **more})
        try:
            return _result(reply.result())
        finally:
            reply.cancel()

    async def call_async(
        self, tool: str, arguments: Mapping[str, Any] | None = None, /, **more: Any
    ) -> Result:
        """Cancelling the task cancels the call."""
        return _result(await asyncio.wrap_future(self._start(tool, {**(arguments or {}), **more})))

    def run(self, provider: Provider, tool_call: Any) -> Json:
        """Runs a model's tool call, and gives what goes back to that model."""
        call = parse(provider, tool_call)
        arguments = call.arguments()
        result = _NOT_JSON if arguments is None else self.call(call.name, arguments)
        return answer(provider, call, result)

    async def run_async(self, provider: Provider, tool_call: Any) -> Json:
        call = parse(provider, tool_call)
        arguments = call.arguments()
        result = _NOT_JSON if arguments is None else await self.call_async(call.name, arguments)
        return answer(provider, call, result)

    def checkpoint(self, name: str) -> None:
        """Names the present point, for `rewind` and `diff`."""
        self._output("checkpoint", "--", name)

    def rewind(self, to: str | int = "start") -> Result:
        """Takes back all of this session's changes since a checkpoint or a change's id."""
        return self.call("undo", to=str(to))

    def diff(self, since: str | int = "start") -> str:
        """The session's net change since such a point, as a patch that `git apply` accepts."""
        return self._output("diff", f"--since={since}")

    def create_fork(self, name: str) -> None:
        """Makes a private layer over the workspace, for a `Session` with `fork=name`."""
        self._output("fork", "create", "--", name)

    def forks(self) -> list[Json]:
        """Each with its `name`, when it was `created`, and its `bytes`."""
        forks: list[Json] = json.loads(self._output("fork", "list", "--json"))
        return forks

    def diff_fork(self, name: str) -> str:
        """What a fork has changed and not merged yet, as a patch."""
        return self._output("fork", "diff", "--", name)

    def merge_fork(self, name: str) -> Json:
        """Gives the `change`, its `paths` and any `notices`. A conflict raises `HoldallError`."""
        merged: Json = json.loads(self._output("fork", "merge", "--json", "--", name))
        return merged

    def update_fork(self, name: str) -> Json:
        """Takes the workspace's side into a fork, with markers at each conflict."""
        updated: Json = json.loads(self._output("fork", "update", "--json", "--", name))
        return updated

    def discard_fork(self, name: str) -> None:
        """Erases a fork, and ends its commands."""
        self._output("fork", "discard", "--", name)

    def _start(self, tool: str, arguments: Json) -> Future[Json]:
        return self._connection.request("tools/call", {"name": tool, "arguments": arguments})

    def _output(self, *arguments: str) -> str:
        command = [*self._command, *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, check=False)
        if done.returncode:
            raise HoldallError(done.stderr.decode(errors="replace").strip())
        return done.stdout.decode()


def _each(option: str, values: Path | Iterable[Path]) -> list[str]:
    values = [values] if isinstance(values, str | os.PathLike) else values
    return [f"--{option}={os.fspath(value)}" for value in values]


def _result(reply: Json) -> Result:
    """A model that names no known tool needs to hear of it too."""
    if "error" in reply:
        return Result((reply["error"]["message"],), True)
    return from_mcp(reply["result"])
