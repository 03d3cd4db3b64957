"""Documents and images, beside markitdown, anydoc and Pillow. The peers run in this process."""

import base64
import importlib
import io
import json
import random
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PIL import Image, ImageChops, ImageOps

from .harness import Harness, Row, compare
from .server import Server


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def corpus(harness: Harness, folder: Path) -> Iterator[Row]:
    folder = folder.resolve()
    entries = json.loads((folder / "manifest.json").read_text())
    wanted = [it for it in entries if not {"grid", "encoding", "ocr", "refuses"} & it.keys()]
    markitdown = importlib.import_module("markitdown").MarkItDown()
    anydoc = importlib.import_module("anydoc")

    for name, convert in [("markitdown", markitdown.convert), ("anydoc", anydoc.to_markdown)]:
        paths = [folder / it["file"] for it in wanted if reads(convert, folder / it["file"])]

        def ours(paths: list[Path] = paths) -> float:
            with warm(harness, folder, paths) as server:
                return sum(server.read_all(path)[0] for path in paths)

        def peer(paths: list[Path] = paths, convert: Callable[[str], object] = convert) -> float:
            return sum(seconds_of(partial(convert, str(path))) for path in paths)

        yield compare(f"{len(paths)} documents, beside {name}", ours, peer, rounds=3)


def reads(convert: Callable[[str], object], path: Path) -> bool:
    try:
        convert(str(path))
    except Exception:  # noqa: BLE001 - each peer refuses a file in its own way
        return False
    return True


def warm(harness: Harness, root: Path, files: list[Path]) -> Server:
    """A server that has read such files before, as the peers have, and has none of these cached."""
    shutil.rmtree(harness.scratch / "cache" / "documents", ignore_errors=True)
    other = harness.folder()
    server = harness.holdall(root, config=f"root_ro = {json.dumps(str(other))}")
    for file in files:
        # The cache goes by content.
        (other / file.name).write_bytes(file.read_bytes() + b" " * 512)
        server.call("read", file_path=str(other / file.name))
    return server


def long_pdf(harness: Harness) -> Iterator[Row]:
    root, words = harness.folder(), random.Random(1)
    path, plain = root / "long.pdf", root / "long.md"
    canvas = importlib.import_module("reportlab.pdfgen.canvas").Canvas(str(path))
    vocabulary = [
        word
        for word in (Path(__file__).parent.parent / "README.md").read_text().split()
        if word.isalpha()
    ]
    for page in range(1000):
        for line in range(45):
            canvas.drawString(60, 780 - 16 * line, " ".join(words.choices(vocabulary, k=12)))
        canvas.drawString(290, 30, str(page + 1))
        canvas.showPage()
    canvas.save()

    def first_pages() -> float:
        with warm(harness, root, [path]) as server:
            return server.call("read", file_path=str(path))[0]

    whole = partial(seconds_of, partial(importlib.import_module("anydoc").to_markdown, str(path)))
    yield compare(
        "First read of a 1,000-page PDF, beside anydoc on all of it", first_pages, whole, rounds=3
    )
    with warm(harness, root, [path]) as server:
        plain.write_text(server.read_all(path)[1])

        def second_page(file: Path) -> float:
            return server.call("read", file_path=str(file), offset=200, limit=200)[0]

        measure = "200 more lines of it, beside the same lines of a text file"
        yield compare(
            measure, partial(second_page, path), partial(second_page, plain), rounds=5, batch=50
        )


def photograph(harness: Harness) -> Iterator[Row]:
    root, size = harness.folder(), (4032, 3024)
    path = root / "photo.jpg"
    shapes = [
        Image.effect_noise((size[0] // scale, size[1] // scale), 60).resize(
            size, Image.Resampling.BICUBIC
        )
        for scale in (96, 64, 48)
    ]
    grain = Image.effect_noise(size, 6).convert("RGB")
    exif = Image.Exif()
    exif[0x0112] = 6
    ImageChops.add(Image.merge("RGB", shapes), grain, offset=-128).save(path, quality=90, exif=exif)

    def pillow() -> bytes:
        with Image.open(path) as image:
            image.thumbnail((1238, 928))
            sent = io.BytesIO()
            ImageOps.exif_transpose(image).save(sent, "JPEG", quality=85)
        return base64.b64encode(sent.getvalue())

    with harness.holdall(root) as server:

        def ours() -> float:
            seconds, text = server.call("read", file_path=str(path))
            assert "928x1238" in text, text
            return seconds

        yield compare(
            "A 12-megapixel JPEG, beside Pillow", ours, partial(seconds_of, pillow), rounds=10
        )
