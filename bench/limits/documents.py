"""Just past the limits of images and documents."""

import io
import random
import struct
import zipfile
import zlib
from collections.abc import Callable

from PIL import Image

from .trial import MIB, Capped, Trials

SCHEMAS = "http://schemas.openxmlformats.org"
RELATED = f"{SCHEMAS}/officeDocument/2006/relationships"


def relation(kind: str, target: str) -> str:
    one = f'<Relationship Id="r" Type="{RELATED}/{kind}" Target="{target}"/>'
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{one}</Relationships>'


def package(main: str, parts: dict[str, str]) -> bytes:
    top = {
        "[Content_Types].xml": f'<Types xmlns="{SCHEMAS}/package/2006/content-types"/>',
        "_rels/.rels": relation("officeDocument", main),
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in (top | parts).items():
            archive.writestr(name, text)
    return content.getvalue()


def docx(body: str, more: dict[str, str] | None = None) -> bytes:
    space = f'xmlns:w="{SCHEMAS}/wordprocessingml/2006/main"'
    document = f"<w:document {space}><w:body>{body}</w:body></w:document>"
    return package("word/document.xml", {"word/document.xml": document} | (more or {}))


def xlsx(rows: int, columns: int) -> bytes:
    space = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{RELATED}"'
    sheets = '<sheets><sheet name="a" sheetId="1" r:id="r"/></sheets>'
    data = f"<row>{'<c><v>1</v></c>' * columns}</row>" * rows
    parts = {
        "xl/workbook.xml": f"<workbook {space}>{sheets}</workbook>",
        "xl/_rels/workbook.xml.rels": relation("worksheet", "worksheets/sheet1.xml"),
        "xl/worksheets/sheet1.xml": f"<worksheet {space}><sheetData>{data}</sheetData></worksheet>",
    }
    # Real cells compress far less, and a file's size decides how much memory it gets.
    filling = {"xl/media/image1.png": random.Random(1).randbytes(4 * rows * columns).hex()}
    return package("xl/workbook.xml", parts | filling)


def past_the_size_of_a_member(it: Capped) -> str:
    archive = package("a", {"long.txt": "x" * (256 * MIB + 1)})
    return it.file("a.zip", archive).call("read", file_path="a.zip/long.txt", limit=1)


def pdf(pages: int) -> bytes:
    page, content = Image.new("L", (20, 20)), io.BytesIO()
    page.save(content, "PDF", save_all=True, append_images=[page] * (pages - 1))
    return content.getvalue()


def png(width: int, height: int) -> bytes:
    """It claims that size, and holds nothing."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [header, b"IDAT", b"IEND"]))


def greedy_pdf() -> bytes:
    """Its page's content is 3 GiB of spaces, compressed twice."""
    squeeze = zlib.compressobj(1)
    once = b"".join(squeeze.compress(b" " * 64 * MIB) for _ in range(48)) + squeeze.flush()
    stream = zlib.compress(once)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]/Contents 4 0 R>>",
        b"<</Filter[/FlateDecode/FlateDecode]/Length %d>>stream\n%s\nendstream"
        % (len(stream), stream),
    ]
    body, table = b"%PDF-1.4\n", b"xref\n0 5\n0000000000 65535 f \n"
    for number, text in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, text)
    return body + table + b"trailer<</Size 5/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % len(body)


def reading(make: Callable[[], bytes], **arguments: object) -> Callable[[Capped], str]:
    config = "media = 'image,pdf'"
    return lambda it: it.set(config).file("a", make()).call("read", file_path="a", **arguments)


TRIALS: Trials = {
    "An image or a document": (
        "^too-large.*256 MiB",
        lambda it: it.file("a", png(1, 1), 256 * MIB + 1).call("read", file_path="a"),
    ),
    "Pixels": ("^too-large.*120", reading(lambda: png(12_000, 10_001))),
    "A document unpacked, without pictures": (
        "^too-large.*512 MiB",
        reading(lambda: docx("", {f"word/{number}.xml": " " * 64 * MIB for number in range(8)})),
    ),
    "One part of a text or slide document": ("^too-large", reading(lambda: docx(" " * 128 * MIB))),
    "Nesting of a document's XML": (
        "^too-large.*256",
        reading(lambda: docx("<w:sdt>" * 256 + "</w:sdt>" * 256)),
    ),
    "A file inside an archive or a message": ("^too-large.*256 MiB", past_the_size_of_a_member),
    "Filled cells in a sheet": ("^too-large.*5", reading(lambda: xlsx(50_001, 100))),
    "Memory to decode": ("^too-large.*more than 4[5-9]. MiB", reading(greedy_pdf, view="image")),
    "Pages as images": ('Continue with read.*"21', reading(lambda: pdf(21), view="image")),
    "A PDF that is sent whole": ("^too-large.*100 pages", reading(lambda: pdf(101), view="raw")),
}
