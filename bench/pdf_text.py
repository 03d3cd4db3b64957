"""Compares the letters and digits that `read` shows of each PDF with those that pdftotext finds.

Order is left aside. A file of which Holdall shows fewer is listed, to be looked at: for a font
with no Unicode table, pdftotext prints the glyphs' codes as if they were letters.
"""

import argparse
import re
import subprocess
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path

from .harness import Harness

# What the Markdown has that the page has not: markers, tags, notes and the targets of links.
ADDED = re.compile(r"<!-- Page .*?-->|</?[a-z]+>|^\[.*\]$|\]\([^)\s]*\)", re.MULTILINE)


def characters(text: str) -> Counter[str]:
    return Counter(it for it in unicodedata.normalize("NFKD", text) if it.isalnum())


def main() -> None:
    parser = argparse.ArgumentParser(prog="pdf_text", description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    folder, totals = options.folder.resolve(), Counter[str]()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Harness(options.binary, Path(scratch)).holdall(folder, config="media = 'none'") as server,
    ):
        for path in sorted(folder.rglob("*.pdf")):
            peer = subprocess.run(["pdftotext", path, "-"], capture_output=True, check=False)
            if peer.returncode or not (theirs := characters(peer.stdout.decode())):
                continue
            shown = server.read_all(path)[1]
            lost, more = theirs - characters(shown), characters(ADDED.sub("", shown)) - theirs
            totals.update(files=1, all=theirs.total(), lost=lost.total(), more=more.total())
            if lost:
                print(
                    f"{path.name}: lost {lost.total()} of {theirs.total()}: {lost.most_common(8)}"
                )
    print("{files} files, {all} characters: {lost} lost, {more} more".format_map(totals))


main()
