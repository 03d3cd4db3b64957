"""Just past the limits of a plugin, with the tests' component that misbehaves."""

import json
from pathlib import Path

from .trial import MIB, Capped, Trials

PROBE = Path(__file__).parents[2] / "tests/fixtures/probe.wasm"
SECTION = b"\x10holdall:manifest"


def probe(it: Capped, config: str = "", path: Path = PROBE) -> Capped:
    grant = "read = ['.']\nchange = ['out']\nprivate = true\nmemory_mib = 32"
    return it.set(f"{config}\nplugin = '{path}'\n[plugins.probe.grant]\n{grant}")


def with_tools(it: Capped, names: list[str]) -> str:
    """The last manifest in a component is the one that counts."""
    code = PROBE.read_bytes()
    manifest, _ = json.JSONDecoder().raw_decode(code.rsplit(SECTION)[-1].decode(errors="replace"))
    manifest["tools"] = [{**manifest["tools"][0], "name": name} for name in names]
    section = SECTION + json.dumps(manifest).encode()
    length = bytes((len(section) >> shift) & 0x7F | 0x80 for shift in (0, 7, 14, 21))
    return it.file("a.wasm", code + b"\0" + length + b"\0" + section).run(
        "plugin", "inspect", "a.wasm"
    )


TRIALS: Trials = {
    "Time for a call": ("^timeout", lambda it: probe(it, "call_timeout_ms = 500").call("spin")),
    "A result": ("artifact://results/", lambda it: probe(it).call("flood", bytes=70_000)),
    "A plugin": (
        "128 MiB",
        lambda it: it.file("a.wasm", b"\0asm", 128 * MIB + 1).run("plugin", "inspect", "a.wasm"),
    ),
    "An index of plugins": (
        "32 MiB",
        lambda it: it.file("a.json", b"{", 32 * MIB + 1).run("plugin", "sign", "a.json"),
    ),
    "Its tools": ("200", lambda it: with_tools(it, [f"t{number}" for number in range(201)])),
    "A tool's name": ("64", lambda it: with_tools(it, ["t" * 65])),
    "Its memory": ("^too-large.*32 MiB", lambda it: probe(it).call("eat_memory")),
    "Its open files": ("^128$", lambda it: probe(it).call("hoard")),
    "Its stdout and stderr": ("^1024$", lambda it: probe(it).call("chatter")),
    "Its private folder": ("full$", lambda it: probe(it).call("keep", path="a", kib=65_537)),
}
