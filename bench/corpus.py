"""Scores `read` against a folder of files. docs/reading.md describes its manifest.json."""

import argparse
import base64
import io
import json
import re
import sys
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image, ImageStat

from .harness import Harness
from .server import Server

Entry = dict[str, Any]
Check = tuple[str, bool, object]
"""What kind of thing was checked, whether it held, and which it was."""

MIN_SHARE_OF_PHRASES = 0.98
MAX_COLOUR_ERROR = 16


def letters(text: str) -> str:
    plain = unicodedata.normalize("NFKC", re.sub("</?(br|sub|sup)>", "", text)).casefold()
    return "".join(filter(str.isalnum, plain))


def phrases(entry: Entry, text: str) -> Iterator[Check]:
    found = letters(text)
    for phrase in entry.get("contains", []):
        yield "phrases", letters(phrase) in found, phrase
    for phrase in entry.get("deleted", []):
        yield "deletions left out", letters(phrase) not in found, phrase


def document(server: Server, path: Path, entry: Entry) -> Iterator[Check]:
    if "refuses" in entry:
        message = server.result("read", file_path=str(path))[1]["content"][0]["text"]
        yield "refusals", message.startswith("locked: "), message
        return
    text = server.read_all(path)[1]
    yield from phrases(entry, text)
    for key, marker in [("pages", "<!-- Page "), ("slides", "<!-- Slide ")]:
        if key in entry:
            yield "structure", text.count(marker) == entry[key], f"{entry[key]} {key}"
    for value in [*entry.get("sheets", []), *entry.get("dates", [])]:
        yield "structure", value.strip() in text, value
    for cell in entry.get("formulas", []):
        yield "structure", f"({cell['formula']})" in text, cell
    for name, value in entry.get("fields", {}).items():
        yield "structure", f"{name}: {value}" in text, name


def image(server: Server, path: Path, entry: Entry) -> Iterator[Check]:
    blocks = server.result("read", file_path=str(path))[1]["content"]
    if blocks[-1]["type"] != "image":
        raise RuntimeError(blocks[0]["text"])
    data = base64.b64decode(blocks[-1]["data"])
    sent = Image.open(io.BytesIO(data)).convert("RGBA")
    flat = Image.alpha_composite(Image.new("RGBA", sent.size, "white"), sent).convert("RGB")
    width, height = flat.size
    cells = [
        (x * width // 3, y * height // 3, (x + 1) * width // 3, (y + 1) * height // 3)
        for y in range(3)
        for x in range(3)
    ]
    means = [mean for cell in cells for mean in ImageStat.Stat(flat.crop(cell)).mean]
    error = max(abs(a - b) for a, b in zip(means, flattened(entry["grid"]), strict=True))
    is_within = max(width, height) <= 1568 and width * height <= 1_150_000 and len(data) <= 350_000
    is_stated = f"{entry['width']}x{entry['height']}" in blocks[0]["text"]
    yield (
        "images",
        is_within and is_stated and error <= MAX_COLOUR_ERROR,
        f"colours off by {error:.0f}; {blocks[0]['text']}",
    )
    if entry.get("ocr"):
        yield from phrases(entry, server.call("read", file_path=str(path), view="text")[1])


def flattened(values: Any) -> list[float]:
    return (
        [it for value in values for it in flattened(value)]
        if isinstance(values, list)
        else [values]
    )


def plain_text(server: Server, path: Path, entry: Entry) -> Iterator[Check]:
    expected = path.read_bytes().decode(entry["encoding"]).lstrip("\ufeff")
    yield "texts", letters(server.read_all(path)[1]) == letters(expected), entry["encoding"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="corpus", description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    folder = options.folder.resolve()
    if not (folder / "manifest.json").is_file():
        parser.error(f"{folder} has no manifest.json. Name the folder, or set HOLDALL_CORPUS")
    passed, total = Counter[str](), Counter[str]()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Harness(options.binary, Path(scratch)).holdall(folder) as server,
    ):
        for entry in json.loads((folder / "manifest.json").read_text()):
            score = image if "grid" in entry else plain_text if "encoding" in entry else document
            try:
                checks = list(score(server, folder / entry["file"], entry))
            except RuntimeError as failure:
                checks = [("files", False, failure), *phrases(entry, "")]
            for kind, holds, subject in checks:
                passed[kind] += holds
                total[kind] += 1
                if not holds:
                    print(f"{entry['file']}: {kind}: {subject}")
    for kind in total:
        print(f"{kind}: {passed[kind]} of {total[kind]}")
    needed = {**total, "phrases": total["phrases"] * MIN_SHARE_OF_PHRASES}
    sys.exit(any(passed[kind] < count for kind, count in needed.items()))


if __name__ == "__main__":
    main()
