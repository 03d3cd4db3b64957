"""The Python package, checked against each provider's own types. It runs in a root with a file `a`."""

import asyncio
import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anthropic.types as claude
import jsonschema
import openai.types.chat as gpt
from google.genai import types as gemini
from holdall import HoldallError, Session
from openai.types import responses
from PIL import Image
from pydantic import TypeAdapter


def conforms(kind, value):
    """A TypedDict drops the keys that it does not know, and checks an iterable only when read."""
    adapter = TypeAdapter(kind)
    assert json.loads(json.dumps(adapter.validate_python(value), default=list)) == value, value


def raises(kind, text, work):
    try:
        work()
    except kind as error:
        assert text in str(error), error
    else:
        raise AssertionError(text)


async def cancelled(session):
    command = "touch started; sleep 600"
    task = asyncio.create_task(session.call_async("shell", command=command, wait_ms=50_000))
    while not Path("started").exists():
        await asyncio.sleep(0.05)
    task.cancel()
    return await session.run_async("mcp", {"name": "read", "arguments": {"file_path": "a"}})


Image.new("RGB", (8, 8), "red").save("red.png")
Path("../shell.toml").write_text('shell.confinement = "none"')
with Session(".", deny="*.key", allow_shell=True, config="../shell.toml") as session:
    for tool in session.tools("anthropic"):
        conforms(claude.ToolParam, tool)
    for tool in session.tools("openai") + session.tools("openai-strict"):
        conforms(gpt.ChatCompletionFunctionToolParam, tool)
        jsonschema.Draft202012Validator.check_schema(tool["function"]["parameters"])
    assert (
        len(gemini.Tool(function_declarations=session.tools("gemini")).function_declarations) == 19
    )

    for path, kinds, is_error in [("red.png", {"image"}, False), ("x.key", {"text"}, True)]:
        use = claude.ToolUseBlock(type="tool_use", id="t", name="read", input={"file_path": path})
        result = session.run("anthropic", use)
        conforms(claude.ToolResultBlockParam, result)
        assert kinds <= {it["type"] for it in result["content"]} and result["is_error"] == is_error

    unusable = ['{"file', '{"limit": 1e999}', '{"a":' * 200 + "1" + "}" * 200]
    for text, start in [('{"file_path": "a"}', "1|x"), *((it, "invalid-arg") for it in unusable)]:
        function = {"name": "read", "arguments": text}
        call = gpt.ChatCompletionMessageFunctionToolCall(id="c", type="function", function=function)
        result = session.run("openai", call)
        conforms(gpt.ChatCompletionToolMessageParam, result)
        assert result["content"].startswith(start) and result["tool_call_id"] == "c"

    for tool in session.tools("openai-responses"):
        conforms(responses.FunctionToolParam, tool)
    call = responses.ResponseFunctionToolCall(
        type="function_call", call_id="c", name="read", arguments='{"file_path": "red.png"}'
    )
    result = session.run("openai-responses", call)
    conforms(responses.response_input_param.FunctionCallOutput, result)
    assert result["output"][-1]["image_url"].startswith("data:image/png;base64,")

    part = gemini.Part.from_function_call(name="read", args={"file_path": "red.png"})
    response = gemini.Part.model_validate(session.run("gemini", part)).function_response
    assert response.parts[0].inline_data.data.startswith(b"\x89PNG")
    unknown = session.run("gemini", {"name": "nothing"})["functionResponse"]["response"]
    assert unknown["error"].startswith("not-found: ")
    raises(ValueError, "not a tool call of anthropic", lambda: session.run("anthropic", {}))

    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda n: session.call("read", file_path=Path(str(n))), range(40))
        assert all(it.is_error and str(n) in it.text for n, it in enumerate(results))
    assert asyncio.run(cancelled(session))["content"] == [{"type": "text", "text": "1|x"}]
    deadline = time.monotonic() + 40
    status = [os.environ["HOLDALL_BINARY"], "status", "--json"]
    while json.loads(subprocess.check_output(status))["leases"]:
        assert time.monotonic() < deadline
    session.call("write", file_path="work://note", content="kept")

raises(HoldallError, "closed", lambda: session.call("list"))
raises(HoldallError, "cannot grant nowhere", lambda: Session("nowhere"))
with Session(".", name=session.name) as again:
    assert again.call("read", file_path="work://note").text == "1|kept"

    again.checkpoint("turn")
    again.create_fork("f")
    with Session(".", fork="f") as inside:
        inside.call("write", file_path="forked", content="1\n")
    assert [it["name"] for it in again.forks()] == ["f"] and not Path("forked").exists()
    patch = again.diff_fork("f")
    assert again.update_fork("f")["change"] is None
    assert again.merge_fork("f")["paths"] == ["forked"] and again.diff("turn") == patch != ""
    assert not again.rewind("turn").is_error and not Path("forked").exists()
    again.discard_fork("f")
    raises(HoldallError, "there is no fork f", lambda: again.merge_fork("f"))
