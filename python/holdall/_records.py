"""What the methods for programs give back."""

from dataclasses import dataclass, fields
from typing import Any, Generic, Literal, TypeVar

from ._result import Json

T = TypeVar("T")


@dataclass(frozen=True)
class Entry:
    """A file or a folder. For a link it tells of the target, if that exists and may be read."""

    name: str
    path: str
    kind: Literal["file", "folder", "other"]
    is_link: bool
    size: int
    mode: int
    modified: str
    tag: str
    """It differs once the file has changed. A write can be made to depend on it."""


@dataclass(frozen=True)
class Changed:
    change: int | None
    """Its id. None if there was nothing to change."""
    paths: list[str]
    notices: list[str]


@dataclass(frozen=True)
class GlobMatch:
    path: str
    is_ignored: bool


@dataclass(frozen=True)
class GrepMatch:
    path: str
    line: int
    text: str
    is_cut: bool


@dataclass(frozen=True)
class Found(Generic[T]):
    """One page of matches."""

    matches: list[T]
    has_more: bool
    timed_out: bool
    unreadable: int


@dataclass(frozen=True)
class Finished:
    """How a command ended. A stream that went to a callback is empty here."""

    exit_code: int | None
    """None if it was ended, as at its timeout."""
    stdout: bytes
    stderr: bytes
    timed_out: bool
    dropped_bytes: int
    process_id: str
    change: int | None
    changed: list[str]
    left_out: list[str]
    jobs: list[str]
    notices: list[str]


@dataclass(frozen=True)
class Proposal:
    """A change that the policy allows, and that has not been made yet."""

    session: str
    tool: str
    paths: list[str]
    diff: str


def record(kind: type[T], value: Json) -> T:
    """It passes over the fields that a later server may add."""
    known: Any = kind
    return kind(**{it.name: value[it.name] for it in fields(known)})


def found(kind: type[T], value: Json) -> Found[T]:
    matches = [record(kind, it) for it in value["matches"]]
    return Found(matches, value["has_more"], value["timed_out"], value["unreadable"])
