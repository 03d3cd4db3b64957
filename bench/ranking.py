"""Scores `search` by nDCG@10, on a folder with documents.jsonl and queries.jsonl.

A document is {id, title, text}, and a query is {query, relevant}, with the ids of its documents.
"""

import argparse
import json
import math
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

from .server import Server


def records(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def ndcg(server: Server, query: str, relevant: list[int]) -> float:
    text = server.call("search", query=query)[1]
    assert "[Partial" not in text, text
    found = [int(it) for it in re.findall(r"^\d+\. (\d+)\.txt:", text, re.MULTILINE)]
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    gained = sum(gain for gain, it in zip(gains, found, strict=False) if it in relevant)
    return gained / sum(gains[: len(relevant)])


def main() -> None:
    parser = argparse.ArgumentParser(prog="ranking", description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    queries = records(options.folder / "queries.jsonl")
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "root")
        root.mkdir()
        for it in records(options.folder / "documents.jsonl"):
            (root / f"{it['id']}.txt").write_text(f"{it['title']}\n\n{it['text']}")
        folders = ["--state-dir", f"{scratch}/state", "--cache-dir", f"{scratch}/cache"]
        command = [str(options.binary), "--root", str(root), *folders]
        for name, steps in (("By words", []), ("With the model", [["model", "pull"]])):
            for step in [*steps, ["index", "--only", "search"]]:
                subprocess.run([*command, *step], check=True, stdout=subprocess.DEVNULL)
            with Server([*command, "serve"]) as server:
                score = mean(ndcg(server, it["query"], it["relevant"]) for it in queries)
            print(f"{name}: nDCG@10 = {score:.3f} over {len(queries)} queries", flush=True)


main()
