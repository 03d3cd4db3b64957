"""A workspace for Pydantic AI. It needs the extra `holdall[pydantic-ai]`."""

import os
import posixpath
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.workspaces import (
    CommandResult,
    FileEntry,
    WorkspaceBackend,
    WorkspaceOutputLimitError,
    WorkspaceReadOnlyError,
    WorkspaceRef,
    WorkspaceTimeoutError,
    WorkspaceUnavailableError,
)

from ._errors import HoldallError
from ._files import Path
from ._lazy import LazySession
from ._records import Entry
from ._session import Session
from ._transport import in_thread

__all__ = ["HoldallWorkspace", "HoldallWorkspaceBackend"]

_PROVIDER = "holdall"
_KILLED = 137

T = TypeVar("T")


class HoldallWorkspaceBackend:
    """`root` is a folder, with the `options` of `Session`, or a `Session` itself.

    What a command leaves running lasts until `close`, or until this backend is let go.
    """

    def __init__(self, root: Path | Session, **options: Any) -> None:
        self._lazy = LazySession(root, options)

    @property
    def session(self) -> Session:
        """For `diff`, `rewind` and the rest."""
        return self._lazy.get()

    @property
    def ref(self) -> WorkspaceRef | None:
        root = self._lazy.root
        return None if root is None else WorkspaceRef(provider=_PROVIDER, id=root)

    def close(self) -> None:
        self._lazy.close()

    async def working_dir(self) -> str:
        return await self._use(lambda it: it.real_path("."))

    async def run(
        self,
        command: str | Sequence[str],
        *,
        shell: bool = False,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> CommandResult:
        return await self.run_in_directory(command, cwd=".", shell=shell, env=env, timeout=timeout)

    async def run_in_directory(
        self,
        command: str | Sequence[str],
        *,
        cwd: str,
        shell: bool = False,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> CommandResult:
        if isinstance(command, str) != shell:
            raise TypeError("give a string with shell=True, or a sequence without it")
        done = await self._use(lambda it: it.execute(command, cwd=cwd, env=env, timeout=timeout))
        stdout, stderr = (it.decode(errors="replace") for it in (done.stdout, done.stderr))
        if done.timed_out:
            message = f"the command was ended after {timeout} s"
            raise WorkspaceTimeoutError(message, stdout=stdout, stderr=stderr)
        if done.dropped_bytes:
            limit = len(done.stdout) + len(done.stderr)
            message = f"the command printed {done.dropped_bytes} bytes more than its log holds"
            raise WorkspaceOutputLimitError(message, limit=limit, stdout=stdout, stderr=stderr)
        code = _KILLED if done.exit_code is None else done.exit_code
        stderr += "".join(f"holdall: {it}\n" for it in done.notices if code)
        return CommandResult(exit_code=code, stdout=stdout, stderr=stderr)

    async def read_bytes(self, path: str) -> bytes:
        return await self._use(lambda it: it.read_bytes(path))

    async def write_bytes(self, path: str, data: bytes) -> None:
        await self._use(lambda it: it.write_bytes(path, data))

    async def stat(self, path: str) -> FileEntry:
        entry = await self._use(lambda it: it.stat(path))
        if entry.is_link and entry.kind == "other":
            raise FileNotFoundError(f"{path} is a link that leads to no file")
        return _file_entry(entry, path)

    async def list_dir(self, path: str) -> Sequence[FileEntry]:
        entries = await self._use(lambda it: it.list_dir(path))
        return [_file_entry(it, posixpath.join(path, it.name)) for it in entries]

    async def make_dir(self, path: str) -> None:
        await self._use(lambda it: it.make_dir(path))

    async def remove(self, path: str) -> None:
        root = await self.working_dir()
        whole = posixpath.normpath(posixpath.join(root, path))
        if posixpath.commonpath([root, whole]) == whole:
            raise ValueError(f"{path} is or holds the working folder, which stays")
        await self._use(lambda it: it.remove(path))

    async def exists(self, path: str) -> bool:
        try:
            await self.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    async def realpath(self, path: str) -> str:
        try:
            return await self._use(lambda it: it.real_path(path))
        except HoldallError as error:
            # Nothing is known of what lies outside. A link that leads there stays refused.
            plain, root = posixpath.normpath(path), await self.working_dir()
            if error.code == "outside-grant" and not plain.startswith(root + "/"):
                return plain
            raise

    async def move(self, src: str, dst: str) -> None:
        await self._use(lambda it: it.move(src, dst))

    async def copy(self, src: str, dst: str) -> None:
        await self._use(lambda it: it.copy(src, dst))

    async def _use(self, work: Callable[[Session], T]) -> T:
        return await in_thread(lambda: self._translated(work))

    def _translated(self, work: Callable[[Session], T]) -> T:
        try:
            return work(self._lazy.get())
        except HoldallError as error:
            if error.code in (None, "not-found") and self._is_gone():
                raise WorkspaceUnavailableError(str(error)) from error
            if error.code == "read-only":
                raise WorkspaceReadOnlyError(str(error)) from error
            raise

    def _is_gone(self) -> bool:
        try:
            self._lazy.get().stat(".")
        except HoldallError:
            return True
        return False


class HoldallWorkspace(AbstractCapability[Any]):
    """Gives each run of an agent this workspace. The arguments are the backend's."""

    def __init__(self, root: Path | Session, **options: Any) -> None:
        self.id = "holdall_workspace"
        self.backend = HoldallWorkspaceBackend(root, **options)
        self._root = root

    def get_workspace(
        self, ctx: RunContext[Any], *, ref: WorkspaceRef | None
    ) -> WorkspaceBackend | None:
        """A stored `ref` is only compared, so it can never lead to another folder."""
        if ref is None:
            return self.backend
        root = self._root
        own = root.real_path(".") if isinstance(root, Session) else os.path.realpath(root)
        return self.backend if ref == WorkspaceRef(provider=_PROVIDER, id=own) else None


def _file_entry(entry: Entry, path: str) -> FileEntry:
    size = entry.size if entry.kind == "file" else None
    return FileEntry(name=entry.name, path=path, is_dir=entry.kind == "folder", size=size)
