"""Compares `references` with a language server's, and checks renames with the project's own checks.

The functions, methods and types are drawn by a seed from those that the server lists. Each rename
is undone before the next.
"""

import argparse
import random
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from .harness import Harness
from .language_server import Definition, LanguageServer
from .server import Server

Lines = set[tuple[str, int]]


def lines_in(text: str) -> Lines:
    return {(it[0], int(it[1])) for it in re.findall(r"^(\S+?):(\d+):", text, re.MULTILINE)}


def having_the_name(root: Path, lines: Lines, name: str) -> Lines:
    """Servers differ on whether `Self` and an alias are references, so neither side's count."""
    pattern = re.compile(rf"\b{name}\b")
    return {it for it in lines if pattern.search((root / it[0]).read_text().split("\n")[it[1] - 1])}


def references(server: Server, it: Definition) -> tuple[Lines, Lines]:
    """All of them, and those that are not matches by name only."""
    place = f"{it.path}:{it.line}"
    text = server.call("symbols", query=it.name, path=place, view="references", head_limit=0)[1]
    first = re.search(r"\((\S+):(\d+)\):", text)
    own = {(first[1], int(first[2]))} if first else set()
    return own | lines_in(text), own | lines_in(re.sub(r".*\[by name only\]", "", text))


def try_rename(server: Server, root: Path, it: Definition, check: str) -> str:
    new = it.name + ("_renamed" if it.name.islower() else "Renamed")
    try:
        text = server.call("rename", old_name=it.name, new_name=new, path=f"{it.path}:{it.line}")[1]
    except RuntimeError as refusal:
        print(f"  {refusal}")
        return "refused"
    done = subprocess.run(check, shell=True, cwd=root, capture_output=True, check=False)
    server.call("undo")
    if done.returncode == 0:
        return "passed"
    print(f"  {it} fails:\n{text.split('Updated ')[0]}")
    return "failed, and had said what it left" if re.search("Unsure|Left in", text) else "silent"


def main() -> None:
    parser = argparse.ArgumentParser(prog="renames", description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("root", type=Path)
    parser.add_argument("--sources", required=True, help="a glob for the files to draw from")
    parser.add_argument("--server", required=True, help="the language server's command")
    parser.add_argument("--check", help="a command that must pass; without it nothing is renamed")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    root: Path = options.root.resolve()
    peer = LanguageServer(options.server, root)
    listed = [it for path in sorted(root.glob(options.sources)) for it in peer.definitions(path)]
    # Some servers look only in the files that are open.
    suffixes = {".ts": [".ts", ".js", ".mjs"], ".py": [".py"]}.get(Path(options.sources).suffix, [])
    others = {it for suffix in suffixes for it in root.rglob(f"*{suffix}")}
    others -= set(root.glob(options.sources))
    known = listed + [it for path in sorted(others) for it in peer.definitions(path)]
    usual = [it for it in listed if not re.match("__|constructor$|[tT]est", it.name)]
    drawn = random.Random(options.seed).sample(usual, options.count)
    counts, outcomes = Counter[str](), Counter[str]()
    if options.check:
        subprocess.run(options.check, shell=True, cwd=root, check=True, capture_output=True)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Harness(options.binary, Path(scratch)).holdall(root) as server,
    ):
        for it in drawn:
            ours, sure = (having_the_name(root, own, it.name) for own in references(server, it))
            # Servers differ on whether overrides are one thing, so each is asked about.
            overrides = {own for own in known if own.name == it.name and own[1:3] in sure}
            theirs = set[tuple[str, int]]().union(*map(peer.references, overrides | {it}))
            theirs = having_the_name(root, theirs, it.name)
            # The server does not look at code for another platform.
            if not theirs:
                continue
            counts.update(ours=len(ours), theirs=len(theirs), both=len(ours & theirs))
            counts.update(sure=len(sure), sure_and_right=len(sure & theirs))
            if ours != theirs:
                wrong, missed = sorted(sure - theirs), sorted(theirs - ours)
                print(f"{it[:3]}: {len(ours - sure)} by name, wrong {wrong}, missed {missed}")
        peer.close()
        for it in drawn if options.check else []:
            outcomes[try_rename(server, root, it, options.check)] += 1
    precision, recall = counts["both"] / counts["ours"], counts["both"] / counts["theirs"]
    print(f"{counts['theirs']} references: precision {precision:.3f}, recall {recall:.3f}")
    precision, recall = (counts["sure_and_right"] / counts[it] for it in ("sure", "theirs"))
    print(f"Without those by name only: precision {precision:.3f}, recall {recall:.3f}")
    print(f"Renames: {dict(outcomes)}")


main()
