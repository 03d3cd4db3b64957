"""An MCP server on stdio, driven with as little overhead as Python allows."""

import json
import re
import subprocess
import time
from pathlib import Path
from types import TracebackType
from typing import Any, Self


def resident_bytes(pid: int, field: str = "VmRSS") -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) * 1024


class Server:
    """A server that has answered `initialize`, which took `start_seconds` from its spawn."""

    def __init__(self, command: list[str]) -> None:
        started = time.perf_counter()
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._last_id = 0
        client = {"name": "bench", "version": "1"}
        params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self._request("initialize", params)
        self.start_seconds = time.perf_counter() - started
        self._input.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self._input.close()
        self._process.wait()

    def call(self, tool: str, **arguments: object) -> tuple[float, str]:
        """The seconds from sending a call to holding its reply's bytes, and the reply's text."""
        seconds, result = self._request("tools/call", {"name": tool, "arguments": arguments})
        text: str = result["content"][0]["text"]
        if result.get("isError"):
            raise RuntimeError(f"{tool} failed: {text}")
        return seconds, text

    def result(self, tool: str, **arguments: object) -> tuple[float, dict[str, Any]]:
        """As `call`, with the whole result, which may be a failure."""
        return self._request("tools/call", {"name": tool, "arguments": arguments})

    def read_all(self, path: Path, **arguments: object) -> tuple[float, str]:
        """Every page of a file, with its cut lines made whole, and the seconds that all took."""
        total, lines = 0.0, dict[int, str]()
        waiting: list[dict[str, object]] = [{"file_path": str(path), "offset": 0, **arguments}]
        while waiting:
            seconds, page = self.call("read", **waiting.pop())
            total += seconds
            for row in page.split("\n"):
                if numbered := re.match(r"(\d+)\|(.*)", row, re.DOTALL):
                    lines[int(numbered[1])] = lines.get(int(numbered[1]), "") + numbered[2]
                elif row.startswith("…") and "Continue with read " in row:
                    waiting.append(json.loads(row.split("Continue with read ")[1]))
        return total, "\n".join(lines[number] for number in sorted(lines))

    def tool_names(self) -> list[str]:
        return [tool["name"] for tool in self._request("tools/list", {})[1]["tools"]]

    def resident_bytes(self, field: str = "VmRSS") -> float:
        return resident_bytes(self._process.pid, field)

    def _request(self, method: str, params: object) -> tuple[float, Any]:
        self._last_id += 1
        request = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        line = json.dumps(request).encode() + b"\n"
        started = time.perf_counter()
        self._input.write(line)
        self._input.flush()
        reply = self._output.readline()
        return time.perf_counter() - started, json.loads(reply)["result"]
