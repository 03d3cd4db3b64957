"""Makes seeded random edits to the docx, pptx and xlsx files in a folder, and checks each one.

After an edit the file must read as the edit says, and open in its Python library and in
LibreOffice. Every other part must be the same, and `undo` must bring back its bytes.
"""

import argparse
import importlib
import random
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

from .harness import Harness
from .server import Server

LOADERS = {
    ".docx": ("docx", "Document"),
    ".pptx": ("pptx", "Presentation"),
    ".xlsx": ("openpyxl", "load_workbook"),
}
NOT_TEXT = re.compile(r"<!--|\|-|\[|- (Comment|Link)|Merged cells|\|  \| [A-Z]+ ")
OBJECTS = re.compile(
    r"\[[^\]]*\](\([^)]*\))?|\$.*\$|<[^>]*>|\((=|stored).*|^[-> ]*[\w ]+: |^\s*\S+ "
)
EDITED_PARTS = re.compile(
    r"(document|notes|header\d*|footer\d*|[sS]lide\d+|sheet\d+|workbook)\.xml"
)


def random_edit(text: str, suffix: str, dice: random.Random) -> tuple[str, str] | None:
    """A line that the text has once, and what is to stand in its place."""
    body = re.sub(r"\[Chart.*\n\n(\|.*\n)*", "", text + "\n")
    lines = [it for it in body.split("\n") if it and text.count(it) == 1 and not NOT_TEXT.match(it)]
    if not lines:
        return None
    line = dice.choice(lines)
    masked = OBJECTS.sub(lambda it: "\0" * len(it[0]), line)
    words = list(re.finditer(r"(?<![\w\0])[^\W\d]{3,}(?![\w\0])|(?<=\| )\d{2,3}(?= \|.)", masked))
    words = [it for it in words if it.start() > 2 and it[0] not in ("hidden", "TRUE", "FALSE")]
    if not words:
        return None
    word = dice.choice(words)
    new = str(dice.randrange(100, 999)) if word[0].isdigit() else dice.choice(["é<&>", "two words"])
    is_plain = suffix != ".xlsx" and line[0].isalpha() and f"\n\n{line}\n\n" in f"\n\n{text}\n\n"
    is_bullet = suffix != ".xlsx" and line.startswith("- ") and ": " not in line
    choices = [(line, line[: word.start()] + new + line[word.end() :])] * 2
    choices += [(line, f"{line}\n\nAdded {new}.")] * is_plain
    choices += [(line, f"{line}\n- Added {new}")] * is_bullet
    choices += [(f"{line}\n", "")] * ((is_plain or is_bullet) and "[" not in line)
    return dice.choice(choices)


def comparable(text: str) -> list[str]:
    """Without what a workbook works out."""
    text = re.sub(r"\| [^|]*?\(=", "| (=", text)
    return [it for it in text.split("\n") if it and not it.startswith("[A formula with")]


def changed_parts(old: Path, new: Path) -> list[str]:
    with zipfile.ZipFile(old) as before, zipfile.ZipFile(new) as after:
        return [it for it in before.namelist() if before.read(it) != after.read(it)]


def try_edit(server: Server, source: Path, path: Path, kept: Path, dice: random.Random) -> str:
    """Gives the outcome, and leaves a copy of the edited file at `kept`."""
    text = server.read_all(path)[1]
    if not (edit := random_edit(text, path.suffix, dice)):
        return "skipped"
    tracks = path.suffix == ".docx" and dice.random() < 0.5
    arguments = {"old_string": edit[0], "new_string": edit[1], "track_changes": tracks}
    try:
        server.call("edit", file_path=str(path), **arguments)
    except RuntimeError as failure:
        print(f"{path.name}: {failure}")
        return "refused"
    shutil.copy(path, kept)
    module, loader = LOADERS[path.suffix]
    getattr(importlib.import_module(module), loader)(str(path))
    is_right = comparable(server.read_all(path)[1]) == comparable(f"{text}\n".replace(*edit))
    is_narrow = all(EDITED_PARTS.search(it) for it in changed_parts(source, path))
    server.call("undo")
    if is_right and is_narrow and path.read_bytes() == source.read_bytes():
        return "right"
    print(f"{path.name}: wrong after {edit!r}")
    return "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(prog="edits", description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=10, help="for each file")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    outcomes, dice = Counter[str](), random.Random(options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        harness = Harness(options.binary, Path(scratch))
        root, edited, opened = harness.folder(), harness.folder(), harness.folder()
        with harness.holdall(root) as server:
            for source in sorted(options.folder.rglob("*")):
                if source.suffix in LOADERS and zipfile.is_zipfile(source):
                    path = Path(shutil.copyfile(source, root / source.name))
                    for number in range(options.rounds):
                        kept = edited / f"{number}-{source.name}"
                        outcomes[try_edit(server, source, path, kept, dice)] += 1
        for suffix, other in [(".docx", "odt"), (".pptx", "odp"), (".xlsx", "ods")]:
            office = ["soffice", f"-env:UserInstallation={Path(scratch).as_uri()}/office"]
            convert = [*office, "--convert-to", other, "--outdir", str(opened)]
            subprocess.run([*convert, *edited.glob(f"*{suffix}")], capture_output=True, check=False)
        unopened = {it.stem for it in edited.iterdir()} - {it.stem for it in opened.iterdir()}
    print(f"{dict(outcomes)}; LibreOffice cannot open {sorted(unopened) or 'none'}")
    sys.exit(bool(outcomes["wrong"] or unopened or not outcomes["right"]))


if __name__ == "__main__":
    main()
