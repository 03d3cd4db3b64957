"""A sandbox for LangChain's Deep Agents. It needs the extra `holdall[deepagents]`."""

import base64
import posixpath
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from deepagents.backends.protocol import (
    DeleteResult,
    EditResult,
    ExecuteResponse,
    FileData,
    FileDownloadResponse,
    FileInfo,
    FileUploadResponse,
    GlobResult,
    GrepMatch,
    GrepResult,
    LsResult,
    ReadResult,
    SandboxBackendProtocol,
    WriteResult,
)
from deepagents.backends.utils import compile_grep_include_glob

from ._errors import HoldallError
from ._files import Path
from ._lazy import LazySession
from ._session import Session
from ._transport import in_thread

__all__ = ["HoldallSandbox"]

_MAX_BINARY_BYTES = 512_000
_MAX_TEXT_BYTES = 64 << 20
_MAX_OUTPUT_BYTES = 512_000
_USUAL_TIMEOUT_SECONDS = 120
_TIMED_OUT = 124

T = TypeVar("T")


class HoldallSandbox(SandboxBackendProtocol):
    """`root` is a folder, with the `options` of `Session`, or a `Session` itself.

    Paths are those that commands see, so they start with the root's. Only `ls`, `glob` and `grep`
    take `/` for the root.
    """

    def __init__(self, root: Path | Session, **options: Any) -> None:
        self._lazy = LazySession(root, options)
        self._editing = threading.Lock()

    @property
    def session(self) -> Session:
        """For `diff`, `rewind` and the rest."""
        return self._lazy.get()

    @property
    def id(self) -> str:
        return self.session.name

    def close(self) -> None:
        self._lazy.close()

    def execute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        output, size = bytearray(), 0

        def keep(piece: bytes) -> None:
            nonlocal size
            size += len(piece)
            output.extend(piece[: _MAX_OUTPUT_BYTES - len(output)])

        seconds = _USUAL_TIMEOUT_SECONDS if timeout is None else timeout or None
        try:
            done = self.session.execute(command, timeout=seconds, on_stdout=keep, on_stderr=keep)
        except HoldallError as error:
            return ExecuteResponse(_told(error), exit_code=1)
        notices = "".join(f"\nholdall: {it}" for it in done.notices)
        code = _TIMED_OUT if done.timed_out else done.exit_code
        return ExecuteResponse(output.decode(errors="replace") + notices, code, size > len(output))

    async def aexecute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        """Cancelling the task ends the command."""
        return await in_thread(lambda: self.execute(command, timeout=timeout))

    def ls(self, path: str) -> LsResult:
        def listed() -> LsResult:
            return LsResult(
                entries=[
                    FileInfo(
                        path=it.path,
                        is_dir=it.kind == "folder",
                        size=it.size,
                        modified_at=it.modified,
                    )
                    for it in self.session.list_dir(_searched(path))
                ]
            )

        return _attempt(listed, LsResult)

    def read(self, file_path: str, offset: int = 0, limit: int = 2000) -> ReadResult:
        def read() -> ReadResult:
            size = self.session.stat(file_path).size
            if size > _MAX_TEXT_BYTES:
                return ReadResult(f"File '{file_path}' is over 64 MiB. Use grep, or a command.")
            content = self.session.read_bytes(file_path)
            text = _text_of(content, file_path)
            if text is not None:
                return _window(text, max(offset, 0), limit)
            if len(content) > _MAX_BINARY_BYTES:
                cause = f"Binary file exceeds maximum preview size of {_MAX_BINARY_BYTES} bytes"
                return ReadResult(f"File '{file_path}': {cause}")
            encoded = base64.b64encode(content).decode()
            return ReadResult(file_data=FileData(content=encoded, encoding="base64"))

        return _attempt(read, ReadResult)

    def write(self, file_path: str, content: str) -> WriteResult:
        def write() -> WriteResult:
            self.session.write_bytes(file_path, content.encode())
            return WriteResult(path=file_path)

        return _attempt(write, WriteResult)

    def edit(
        self, file_path: str, old_string: str, new_string: str, replace_all: bool = False
    ) -> EditResult:
        def edit() -> EditResult:
            tag = self.session.stat(file_path).tag
            content = self.session.read_bytes(file_path)
            old, new = old_string.encode(), new_string.encode()
            # `read` shows every line with a bare line feed.
            if content.count(b"\r\n") == content.count(b"\n") > 0:
                old, new = (it.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for it in (old, new))
            count = content.count(old) if old else 0
            if count == 0:
                return EditResult("Error: old_string was not found. Read the file, and copy it.")
            if count > 1 and not replace_all:
                cause = f"old_string has multiple matches ({count})"
                return EditResult(f"Error: {cause}. Give more of it, or set replace_all.")
            self.session.write_bytes(file_path, content.replace(old, new), if_tag=tag)
            return EditResult(path=file_path, occurrences=count)

        # Edits that a model sends together run at once, and each must see the one before.
        with self._editing:
            return _attempt(edit, EditResult)

    def delete(self, file_path: str) -> DeleteResult:
        def delete() -> DeleteResult:
            self.session.remove(file_path)
            return DeleteResult(path=file_path)

        return _attempt(delete, DeleteResult)

    def grep(
        self,
        pattern: str,
        path: str | None = None,
        glob: str | None = None,
        *,
        max_count: int | None = None,
    ) -> GrepResult:
        def grep() -> GrepResult:
            only = glob and _anchored(glob)
            found = self.session.grep(
                pattern, _searched(path), glob=only or None, literal=True, limit=max_count
            )
            matches = [GrepMatch(path=it.path, line=it.line, text=it.text) for it in found.matches]
            return GrepResult(matches=matches, truncated=found.has_more or found.timed_out)

        return _attempt(grep, GrepResult)

    def glob(self, pattern: str, path: str | None = None) -> GlobResult:
        def glob() -> GlobResult:
            # Their rule for names that start with a dot is narrower than ours.
            fits, top = compile_grep_include_glob(pattern), self.session.real_path(_searched(path))
            found = self.session.glob(_anchored(pattern), top)
            paths = [it.path for it in found.matches if fits(posixpath.relpath(it.path, top))]
            is_cut = found.has_more or found.timed_out
            return GlobResult(
                matches=[FileInfo(path=it, is_dir=False) for it in paths],
                truncated=is_cut or found.unreadable > 0,
                truncation_reason="budget"
                if is_cut
                else "unreadable"
                if found.unreadable
                else None,
            )

        return _attempt(glob, GlobResult)

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[FileUploadResponse]:
        def upload(path: str, content: bytes) -> FileUploadResponse:
            try:
                self.session.write_bytes(_absolute(path), content)
            except (HoldallError, ValueError) as error:
                return FileUploadResponse(path, _word_for(error))
            return FileUploadResponse(path)

        return [upload(path, content) for path, content in files]

    def download_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        def download(path: str) -> FileDownloadResponse:
            try:
                return FileDownloadResponse(path, self.session.read_bytes(_absolute(path)))
            except (HoldallError, ValueError) as error:
                return FileDownloadResponse(path, error=_word_for(error))

        return list(map(download, paths))


def _attempt(work: Callable[[], T], failure: Callable[[str], T]) -> T:
    """A failure is a value, which the model reads."""
    try:
        return work()
    except (HoldallError, ValueError) as error:
        return failure(_told(error))


def _told(error: Exception) -> str:
    return "Error: " + str(error).replace("not-found: ", "not found: ", 1)


def _word_for(error: Exception) -> str:
    words = {
        FileNotFoundError: "file_not_found",
        PermissionError: "permission_denied",
        IsADirectoryError: "is_directory",
        NotADirectoryError: "invalid_path",
        ValueError: "invalid_path",
    }
    return next((word for kind, word in words.items() if isinstance(error, kind)), str(error))


def _absolute(path: str) -> str:
    if not posixpath.isabs(path):
        raise ValueError(f"{path} is not absolute")
    return path


def _searched(path: str | None) -> str:
    return "." if path in (None, "/") else str(path)


def _anchored(pattern: str) -> str:
    return "." + pattern if pattern.startswith("/") else pattern


def _text_of(content: bytes, path: str) -> str | None:
    try:
        text = content.decode()
    except UnicodeDecodeError:
        return None
    return None if "\0" in text or path.lower().endswith(".pdf") else text


def _window(text: str, offset: int, limit: int) -> ReadResult:
    def data(content: str) -> FileData:
        return FileData(content=content, encoding="utf-8")

    if not text or limit <= 0:
        return ReadResult(file_data=data(""), no_lines_requested=bool(text))
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    if offset >= len(lines):
        return ReadResult(f"Error: the offset is {offset}, and the file has {len(lines)} lines.")
    end = min(offset + limit, len(lines))
    return ReadResult(
        file_data=data("\n".join(lines[offset:end])),
        total_lines=len(lines),
        start_line=offset + 1,
        end_line=end,
        next_offset=end if end < len(lines) else None,
    )
