"""One agent conversation."""

import os
import shlex
import uuid
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from ._approvals import Approve, listen
from ._errors import HoldallError
from ._files import Files, Path
from ._history import History
from ._providers import Provider, answer, parse
from ._result import Json, Result, from_mcp
from ._server import Server
from ._transport import Transport, awaitable, in_thread

_NOT_JSON = Result(
    ("invalid-argument: the arguments are not a JSON object. Send them again.",), True
)
_MCP = {"Accept": "application/json, text/event-stream"}


class Session(Files, History):
    """It has a server of its own, and may be used from many threads and tasks at once.

    `roots` can be read and changed, and relative paths start at the first. `deny` takes gitignore
    patterns. A `name` that was used before resumes that session. With `fork`, it works inside that
    fork. `approve` is asked before each change to a file, on a thread of its own. `options` are any
    others of the command, such as `["--media", "none"]`.

    A method that waits has a twin whose name ends in `_async`. Cancelling that cancels its work.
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
        approve: Approve | None = None,
        options: str | Iterable[str] = (),
    ) -> None:
        self.name = name or uuid.uuid4().hex
        server = Server(
            [
                f"--session={self.name}",
                *_each("root", roots),
                *_each("root-ro", read_only),
                *_each("deny", deny),
                *_each("config", config or ()),
                *_each("allow-host", allow_hosts),
                *(["--allow-shell"] if allow_shell else []),
                *(shlex.split(options) if isinstance(options, str) else options),
            ]
        )
        self._open(server.url, server.token, {"Holdall-Fork": fork}, approve, server)

    @classmethod
    def connect(
        cls,
        url: str,
        token: str | None = None,
        *,
        workspace: str | None = None,
        name: str | None = None,
        fork: str | None = None,
        approve: Approve | None = None,
    ) -> Self:
        """A session of a service that is running, under that service's policy."""
        session = cls.__new__(cls)
        session.name = name or uuid.uuid4().hex
        place = {"Holdall-Workspace": workspace, "Holdall-Fork": fork}
        session._open(url, token, {**place, "Holdall-Session": session.name}, approve, None)
        return session

    def _open(
        self,
        url: str,
        token: str | None,
        headers: Mapping[str, str | None],
        approve: Approve | None,
        server: Server | None,
    ) -> None:
        approver = uuid.uuid4().hex if approve else None
        own = {"Authorization": token and f"Bearer {token}", "Holdall-Approver": approver}
        self._transport = Transport(url, {**headers, **own})
        closers: list[Callable[[], None]] = [self._transport.close]
        if approve and approver:
            closers.insert(0, listen(self._transport, approver, approve).fire)
        if server:
            self._transport.why_stopped = server.ending
            closers.append(server.stop)
        self._close = weakref.finalize(self, _call_each, closers)
        try:
            # A wrong name, token or fork shows now, and not at the first call.
            self.tools("mcp")
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await in_thread(self.close)

    def close(self) -> None:
        """If it has a server of its own, this ends that, and the commands that it started."""
        self._close()

    def tools(self, provider: Provider) -> list[Json]:
        """The value for `tools` in a request, or for Gemini's `function_declarations`."""
        return list(self._transport.json("GET", "/tools", query={"format": provider}))

    def prompt(self) -> str:
        """A section for the system prompt."""
        return self._transport.text("GET", "/prompt")

    def call(self, tool: str, arguments: Mapping[str, Any] | None = None, /, **more: Any) -> Result:
        params = {"name": tool, "arguments": {**(arguments or {}), **more}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        try:
            reply = self._transport.json("POST", "/mcp", value=request, headers=_MCP)
        except HoldallError as error:
            if error.code != "too-large":
                raise
            return Result((str(error),), True)
        # A model that names no known tool needs to hear of it too.
        if "error" in reply:
            return Result((reply["error"]["message"],), True)
        return from_mcp(reply["result"])

    def run(self, provider: Provider, tool_call: Any) -> Json:
        """Runs a model's tool call, and gives what goes back to that model."""
        call = parse(provider, tool_call)
        arguments = call.arguments()
        result = _NOT_JSON if arguments is None else self.call(call.name, arguments)
        return answer(provider, call, result)

    def rewind(self, to: str | int = "start") -> Result:
        """Takes back all of this session's changes since a checkpoint or a change's id."""
        return self.call("undo", to=str(to))

    tools_async = awaitable(tools)
    prompt_async = awaitable(prompt)
    call_async = awaitable(call)
    run_async = awaitable(run)
    rewind_async = awaitable(rewind)


def _each(option: str, values: Path | Iterable[Path]) -> list[str]:
    values = [values] if isinstance(values, str | os.PathLike) else values
    return [f"--{option}={os.fspath(value)}" for value in values]


def _call_each(actions: Iterable[Callable[[], None]]) -> None:
    for action in actions:
        action()
