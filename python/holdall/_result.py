"""What a tool gives back."""

from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Attachment:
    """An image, a PDF or a sound."""

    mime_type: str
    base64: str


@dataclass(frozen=True)
class Result:
    """A failure is a result too: its text has a code, the cause and the next step."""

    content: tuple[str | Attachment, ...]
    is_error: bool = False

    @property
    def text(self) -> str:
        return "\n".join(part for part in self.content if isinstance(part, str))

    @property
    def attachments(self) -> list[Attachment]:
        return [part for part in self.content if isinstance(part, Attachment)]


def from_mcp(result: Json) -> Result:
    return Result(tuple(map(_part, result["content"])), result.get("isError", False))


def _part(block: Json) -> str | Attachment:
    block = block.get("resource", block)
    if "text" in block:
        return str(block["text"])
    return Attachment(block["mimeType"], block.get("data") or block["blob"])
