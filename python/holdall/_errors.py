"""Failures, as Python's own errors where it has one."""

import errno

from ._result import Json


class HoldallError(Exception):
    """A method failed, or the server has stopped. A tool's failure is a `Result` instead.

    `code` is one such as `not-found`, or None if the server gave no answer. A failure that Python
    has an error for, such as `FileNotFoundError`, is an instance of that too.
    """

    code: str | None = None


class _NotFound(HoldallError, FileNotFoundError): ...


class _Exists(HoldallError, FileExistsError): ...


class _Refused(HoldallError, PermissionError): ...


class _IsAFolder(HoldallError, IsADirectoryError): ...


class _NotAFolder(HoldallError, NotADirectoryError): ...


class _Invalid(HoldallError, ValueError): ...


class _Failed(HoldallError, OSError): ...


_KINDS: dict[str | None, tuple[type[HoldallError], int | None]] = {
    "EISDIR": (_IsAFolder, errno.EISDIR),
    "ENOTDIR": (_NotAFolder, errno.ENOTDIR),
    "not-found": (_NotFound, errno.ENOENT),
    "exists": (_Exists, errno.EEXIST),
    "denied": (_Refused, errno.EACCES),
    "outside-grant": (_Refused, errno.EACCES),
    "read-only": (_Refused, errno.EACCES),
    "too-large": (_Failed, errno.EFBIG),
    "unsupported": (_Failed, errno.ENOTSUP),
    "io": (_Failed, errno.EIO),
    "invalid-argument": (_Invalid, None),
}


def from_reply(reply: Json, status: int = 0) -> HoldallError:
    """A refused token or a workspace that is gone must not pass for a matter of one file."""
    data = reply["error"].get("data") or {}
    name = None if status in (401, 410) else data.get("errno") or data.get("code")
    kind, number = _KINDS.get(name, (HoldallError, None))
    error = kind(reply["error"]["message"])
    error.code = data.get("code")
    if isinstance(error, OSError):
        error.errno = number
    return error
