"""A sandbox for the OpenAI Agents SDK. It needs the extra `holdall[openai-agents]`."""

import contextlib
import io
import os
import shutil
import tarfile
import tempfile
import uuid
from pathlib import Path
from typing import IO, Any, Literal, cast

from agents.sandbox import ExecResult, Manifest, User
from agents.sandbox.errors import (
    ExecTimeoutError,
    ExecTransportError,
    WorkspaceArchiveReadError,
    WorkspaceArchiveWriteError,
    WorkspaceReadNotFoundError,
    WorkspaceStartError,
)
from agents.sandbox.session import (
    BaseSandboxClient,
    BaseSandboxClientOptions,
    BaseSandboxSession,
    SandboxSession,
    SandboxSessionState,
)
from agents.sandbox.snapshot import SnapshotBase, SnapshotSpec, resolve_snapshot

from ._approvals import Approve
from ._errors import HoldallError
from ._lazy import LazySession
from ._session import Session
from ._transport import in_thread

__all__ = [
    "HoldallSandboxClient",
    "HoldallSandboxClientOptions",
    "HoldallSandboxSession",
    "HoldallSandboxSessionState",
]

_KILLED = 137
_OWN_PREFIX = "holdall-workspace-"
_MAX_BYTES_IN_MEMORY = 8 << 20


class HoldallSandboxClientOptions(BaseSandboxClientOptions):
    """Those of `Session`. The root is the manifest's."""

    type: Literal["holdall"] = "holdall"
    read_only: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    name: str | None = None
    allow_shell: bool = True
    allow_hosts: tuple[str, ...] = ()
    fork: str | None = None
    config: str | None = None
    options: tuple[str, ...] = ()


class HoldallSandboxSessionState(SandboxSessionState):
    """It decides what the sandbox is granted, so keep it where no agent can change it."""

    type: Literal["holdall"] = "holdall"
    options: HoldallSandboxClientOptions = HoldallSandboxClientOptions()
    owns_root: bool = False


class HoldallSandboxSession(BaseSandboxSession):
    state: HoldallSandboxSessionState

    def __init__(self, state: HoldallSandboxSessionState, approve: Approve | None) -> None:
        self.state = state
        options = state.options.model_dump()
        del options["type"]
        grants = state.manifest.extra_path_grants
        options["read_only"] = [*options["read_only"], *(it.path for it in grants if it.read_only)]
        options["options"] = [
            *options["options"],
            *(f"--root={it.path}" for it in grants if not it.read_only),
        ]
        options |= {"name": options["name"] or state.session_id.hex, "approve": approve}
        self._lazy = LazySession(state.manifest.root, options)
        self._is_running = False

    @property
    def session(self) -> Session:
        """For `diff`, `rewind` and the rest."""
        return self._lazy.get()

    async def running(self) -> bool:
        return self._is_running

    async def read(self, path: Path, *, user: str | User | None = None) -> io.IOBase:
        copy = _spool()
        try:
            _refuse(user)
            await self.session.download_async(self.normalize_path(path), copy)
        except FileNotFoundError as error:
            raise WorkspaceReadNotFoundError(path=path, cause=error) from error
        except HoldallError as error:
            raise WorkspaceArchiveReadError(path=path, context=_why(error), cause=error) from error
        return _rewound(copy)

    async def write(self, path: Path, data: io.IOBase, *, user: str | User | None = None) -> None:
        try:
            _refuse(user)
            target = self.normalize_path(path, for_write=True)
            await self.session.write_bytes_async(target, cast(IO[bytes], data))
        except HoldallError as error:
            raise WorkspaceArchiveWriteError(path=path, context=_why(error), cause=error) from error

    async def persist_workspace(self) -> io.IOBase:
        try:
            return await in_thread(self._packed)
        except HoldallError as error:
            root = Path(self.state.manifest.root)
            raise WorkspaceArchiveReadError(path=root, context=_why(error), cause=error) from error

    async def hydrate_workspace(self, data: io.IOBase) -> None:
        try:
            await self.session.unpack_async(".", cast(IO[bytes], data))
        except HoldallError as error:
            root = Path(self.state.manifest.root)
            raise WorkspaceArchiveWriteError(path=root, context=_why(error), cause=error) from error

    async def _exec_internal(
        self, *command: str | Path, timeout: float | None = None
    ) -> ExecResult:
        env = await self.state.manifest.environment.resolve()
        try:
            done = await self.session.execute_async(command, env=env, timeout=timeout)
        except HoldallError as error:
            raise ExecTransportError(command=command, context=_why(error), cause=error) from error
        if done.timed_out:
            raise ExecTimeoutError(command=command, timeout_s=timeout)
        code = _KILLED if done.exit_code is None else done.exit_code
        notices = "".join(f"holdall: {it}\n" for it in done.notices if code).encode()
        return ExecResult(stdout=done.stdout, stderr=done.stderr + notices, exit_code=code)

    def _prepare_exec_command(
        self, *command: str | Path, shell: bool | list[str], user: str | User | None
    ) -> list[str]:
        """A login shell would replace the path to the user's toolchains."""
        plain: bool | list[str] = ["sh", "-c"] if shell is True else shell
        return super()._prepare_exec_command(*command, shell=plain, user=user)

    async def _prepare_backend_workspace(self) -> None:
        root = Path(self.state.manifest.root)
        try:
            root.mkdir(parents=True, exist_ok=True)
            await in_thread(self._lazy.get)
        except (OSError, HoldallError) as error:
            raise WorkspaceStartError(path=root, context=_why(error), cause=error) from error

    async def _start_workspace(self) -> None:
        """A folder that has files is the workspace as it is now, so no snapshot replaces them."""
        if self.state.workspace_root_ready and await self.session.list_dir_async():
            await self._reapply_ephemeral_manifest_on_resume()
        else:
            await super()._start_workspace()

    def _should_compute_snapshot_fingerprint_on_persist(self) -> bool:
        return False

    async def _after_start(self) -> None:
        self._is_running = True

    async def _shutdown_backend(self) -> None:
        self._is_running = False
        await in_thread(self._lazy.close)

    def _packed(self) -> io.IOBase:
        """Without what the manifest calls ephemeral."""
        whole, skipped = _spool(), self._persist_workspace_skip_relpaths()
        self.session.pack(".", whole)
        whole.seek(0)
        kept = _spool()
        with whole, tarfile.open(fileobj=whole) as old, tarfile.open(None, "w", kept) as new:
            for member in old:
                if not any(Path(member.name).is_relative_to(it) for it in skipped):
                    new.addfile(member, old.extractfile(member) if member.isfile() else None)
        return _rewound(kept)


class HoldallSandboxClient(BaseSandboxClient[HoldallSandboxClientOptions | None]):
    """With the manifest's default root, each session gets a new folder. `approve` is `Session`'s."""

    backend_id = "holdall"
    supports_default_options = True

    def __init__(self, *, approve: Approve | None = None) -> None:
        self._approve = approve

    async def create(
        self,
        *,
        snapshot: SnapshotSpec | SnapshotBase | None = None,
        manifest: Manifest | None = None,
        options: HoldallSandboxClientOptions | None = None,
    ) -> SandboxSession:
        manifest, session_id = (
            self._validate_manifest_for_create(manifest or Manifest()),
            uuid.uuid4(),
        )
        owns_root = manifest.root == Manifest().root
        root = tempfile.mkdtemp(prefix=_OWN_PREFIX) if owns_root else manifest.root
        state = HoldallSandboxSessionState(
            session_id=session_id,
            manifest=manifest.model_copy(update={"root": os.path.realpath(root)}, deep=True),
            snapshot=resolve_snapshot(snapshot, str(session_id)),
            options=options or HoldallSandboxClientOptions(),
            owns_root=owns_root,
        )
        return await self.resume(state)

    async def resume(self, state: SandboxSessionState) -> SandboxSession:
        if not isinstance(state, HoldallSandboxSessionState):
            raise TypeError("this is the state of another client's session")
        state.assert_path_grants_rebound()
        if any(it.host_path for it in state.manifest.extra_path_grants):
            raise ValueError("Holdall shows a folder under its own path. Leave `host_path` out.")
        return self._wrap_session(HoldallSandboxSession(state, self._approve))

    async def delete(self, session: SandboxSession) -> SandboxSession:
        """It removes only a root that this client made."""
        inner = session._inner
        if not isinstance(inner, HoldallSandboxSession):
            raise TypeError("this is another client's session")
        await inner._shutdown_backend()
        root = inner.state.manifest.root
        if inner.state.owns_root and os.path.basename(root).startswith(_OWN_PREFIX):
            with contextlib.suppress(FileNotFoundError):
                await in_thread(lambda: shutil.rmtree(root))
        return session

    def deserialize_session_state(self, payload: dict[str, object]) -> SandboxSessionState:
        return self._deserialize_session_state_payload(payload, HoldallSandboxSessionState)


def _refuse(user: str | User | None) -> None:
    if user is not None:
        raise HoldallError("Holdall has no other users. Leave `user` out.")


def _why(error: Exception) -> dict[str, Any]:
    return {"reason": str(error)}


def _spool() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY)


def _rewound(file: IO[bytes]) -> io.IOBase:
    file.seek(0)
    return cast(io.IOBase, file)
