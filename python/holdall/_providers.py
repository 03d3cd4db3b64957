"""Each provider's shape of a tool call, and of its result."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from ._result import Attachment, Json, Result
from ._transport import encode

Provider = Literal["mcp", "anthropic", "openai", "openai-strict", "openai-responses", "gemini"]


@dataclass(frozen=True)
class Call:
    id: str | None
    name: str
    # Some providers give the model's own text, which need not be JSON.
    given: Json | str

    def arguments(self) -> Json | None:
        """None if they are no JSON object."""
        try:
            value = json.loads(self.given) if isinstance(self.given, str) else self.given
            encode({"params": {"arguments": value}})
        except (ValueError, RecursionError):
            return None
        return value if isinstance(value, dict) else None


def parse(provider: Provider, call: Any) -> Call:
    """Takes a dict, or the object of the provider's own SDK."""
    fields = call.model_dump(exclude_none=True) if hasattr(call, "model_dump") else call
    try:
        if provider == "anthropic":
            return Call(fields["id"], fields["name"], fields["input"])
        if provider == "gemini":
            fields = fields.get("functionCall") or fields.get("function_call") or fields
            return Call(fields.get("id"), fields["name"], fields.get("args") or {})
        if provider == "mcp":
            return Call(None, fields["name"], fields.get("arguments") or {})
        if provider == "openai-responses":
            return Call(fields["call_id"], fields["name"], fields.get("arguments") or {})
        if provider in ("openai", "openai-strict"):
            function = fields["function"]
            return Call(fields["id"], function["name"], function.get("arguments") or {})
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"this is not a tool call of {provider}: it lacks {error}") from None
    raise ValueError(f"there is no provider {provider!r}")


def answer(provider: Provider, call: Call, result: Result) -> Json:
    if provider == "anthropic":
        blocks = [_anthropic_block(part) for part in result.content if part]
        head = {"type": "tool_result", "tool_use_id": call.id}
        return {**head, "content": blocks, "is_error": result.is_error}
    if provider == "gemini":
        return {"functionResponse": _gemini_response(call, result)}
    if provider == "mcp":
        return {"content": list(map(_mcp_block, result.content)), "isError": result.is_error}
    if provider == "openai-responses":
        output = list(map(_responses_block, result.content)) if result.attachments else result.text
        return {"type": "function_call_output", "call_id": call.id, "output": output}
    # A tool's message takes only text.
    text = "\n".join(part if isinstance(part, str) else _note(part) for part in result.content)
    return {"role": "tool", "tool_call_id": call.id, "content": text}


def _note(part: Attachment) -> str:
    return f"[Not sent: {part.mime_type}, which this API does not take from a tool.]"


def _anthropic_block(part: str | Attachment) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if part.mime_type.startswith("audio/"):
        return {"type": "text", "text": _note(part)}
    source = {"type": "base64", "media_type": part.mime_type, "data": part.base64}
    return {
        "type": "image" if part.mime_type.startswith("image/") else "document",
        "source": source,
    }


def _responses_block(part: str | Attachment) -> Json:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    if part.mime_type.startswith("audio/"):
        return {"type": "input_text", "text": _note(part)}
    url = f"data:{part.mime_type};base64,{part.base64}"
    if part.mime_type.startswith("image/"):
        return {"type": "input_image", "image_url": url}
    return {"type": "input_file", "filename": "document.pdf", "file_data": url}


def _gemini_response(call: Call, result: Result) -> Json:
    response: Json = {"name": call.name}
    response["response"] = {"error" if result.is_error else "output": result.text}
    if call.id:
        response["id"] = call.id
    if result.attachments:
        response["parts"] = [
            {"inlineData": {"mimeType": it.mime_type, "data": it.base64}}
            for it in result.attachments
        ]
    return response


def _mcp_block(part: str | Attachment) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if (kind := part.mime_type.split("/")[0]) in ("image", "audio"):
        return {"type": kind, "mimeType": part.mime_type, "data": part.base64}
    resource = {"uri": "attachment:document.pdf", "mimeType": part.mime_type, "blob": part.base64}
    return {"type": "resource", "resource": resource}
