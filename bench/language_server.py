"""A client for as much of the Language Server Protocol as comparing references takes."""

import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

LANGUAGES = {".py": "python", ".ts": "typescript", ".rs": "rust", ".go": "go"}
# Class, method, enum, interface, function and struct.
KINDS = {5, 6, 10, 11, 12, 23}
# Namespace, module and Rust's `impl` have such definitions in them, as do the types.
HOLDERS = {2, 3, 19, 5, 11, 23}


class Definition(NamedTuple):
    name: str
    path: str
    line: int
    column: int


class LanguageServer:
    def __init__(self, command: str, root: Path) -> None:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        self._process = subprocess.Popen(
            command.split(), cwd=root, stdin=pipe, stdout=pipe, stderr=nowhere
        )
        self._root, self._last_id, self._has_loaded = root, 0, False
        symbols = {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}
        folders = [{"uri": root.as_uri(), "name": "root"}]
        start = {"rootUri": root.as_uri(), "workspaceFolders": folders, "processId": None}
        self._ask("initialize", {**start, "capabilities": {"textDocument": symbols}})
        self._send({"method": "initialized", "params": {}})

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def definitions(self, path: Path) -> Iterator[Definition]:
        """Opens a file, and gives its functions, methods and types."""
        text, language = path.read_text(), LANGUAGES.get(path.suffix, "javascript")
        document = {"uri": path.as_uri(), "languageId": language, "version": 1, "text": text}
        self._send({"method": "textDocument/didOpen", "params": {"textDocument": document}})
        waiting = self._ask("textDocument/documentSymbol", {"textDocument": document}) or []
        while waiting:
            symbol = waiting.pop(0)
            waiting += symbol.get("children") or [] if symbol["kind"] in HOLDERS else []
            name, start = symbol["name"].split(".")[-1], symbol["selectionRange"]["start"]
            line, column = start["line"], start["character"]
            is_there = text.split("\n")[line][column:].startswith(name)
            if symbol["kind"] in KINDS and name.isidentifier() and is_there:
                yield Definition(name, str(path.relative_to(self._root)), line + 1, column)

    def references(self, definition: Definition) -> set[tuple[str, int]]:
        """Their paths and lines, with the definition's."""
        request = {
            "textDocument": {"uri": (self._root / definition.path).as_uri()},
            "position": {"line": definition.line - 1, "character": definition.column},
            "context": {"includeDeclaration": True},
        }
        # A server that is still loading the project answers with nothing.
        for _ in range(1 if self._has_loaded else 60):
            if found := self._ask("textDocument/references", request):
                self._has_loaded = True
                break
            time.sleep(1)
        top = f"{self._root.as_uri()}/"
        inside = [it for it in found or [] if it["uri"].startswith(top)]
        return {(unquote(it["uri"][len(top) :]), it["range"]["start"]["line"] + 1) for it in inside}

    def _send(self, message: dict[str, object]) -> None:
        assert self._process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _ask(self, method: str, params: object) -> Any:
        assert self._process.stdout
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        while True:
            length = int(self._process.stdout.readline().split(b":")[1])
            while self._process.stdout.readline().strip():
                pass
            message = json.loads(self._process.stdout.read(length))
            if "method" not in message:
                return message.get("result")
            if "id" in message:
                self._send({"id": message["id"], "result": None})
