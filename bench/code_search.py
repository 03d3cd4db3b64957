"""Scores `search` on code, with no model: on questions, and on the messages of fixing commits."""

import argparse
import json
import math
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import mean

from .harness import Harness
from .server import Server

SOURCE = re.compile(r"\.(py|rs|go|ts|js|java|rb|php|c)$")
ASIDE = re.compile(r"test|spec|example|bench|docs?/")
MIN_REPORT_CHARS = 200
REPORTS_PER_REPOSITORY = 12


def found(server: Server, query: str) -> list[str]:
    while "[Partial" in (text := server.call("search", query=query)[1]):
        pass
    return re.findall(r"^\d+\. (.+?):\d+", text, re.MULTILINE)


def ndcg(paths: list[str], relevant: list[str]) -> float:
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    gained = sum(gain for gain, it in zip(gains, paths, strict=False) if it in relevant)
    return gained / sum(gains[: len(relevant)])


def questions(harness: Harness, file: Path, checkouts: Path) -> None:
    scores = []
    for group in json.loads(file.read_text()):
        folder = Path(group["folder"] or ".")
        with harness.holdall(checkouts / group["repo"].replace("/", "+") / folder) as server:
            own = [
                ndcg([str(folder / path) for path in found(server, it["query"])], it["relevant"])
                for it in group["queries"]
            ]
        scores.append(mean(own))
        print(f"{group['repo']}: {scores[-1]:.3f}", flush=True)
    print(f"nDCG@10 = {mean(scores):.3f}")


def git(repository: Path, *arguments: str) -> str:
    command = ["git", "-C", str(repository), *arguments]
    return subprocess.check_output(command, text=True, errors="replace")


def fixes(repository: Path) -> list[tuple[str, str, str]]:
    """The latest fixes to one source file that have a long message: commit, message and file."""
    options = ["--no-merges", "-i", "--grep=fix", "--name-only", "--format=%x01%H%x02%B%x02"]
    cases = []
    for entry in git(repository, "log", "-1500", *options).split("\x01")[1:]:
        commit, message, names = entry.split("\x02")
        message = re.sub(r"(?im)^([\w-]+-by|pr-url|refs): .*|https?://\S+", "", message).strip()
        changed = [it for it in names.split() if SOURCE.search(it) and not ASIDE.search(it)]
        if len(changed) == 1 and len(message) >= MIN_REPORT_CHARS:
            cases.append((commit, message, changed[0]))
    return cases[:REPORTS_PER_REPOSITORY]


def reports(harness: Harness, repositories: list[Path]) -> None:
    hits = []
    for repository in repositories:
        root, own = harness.folder(), []
        git(root, "clone", "-q", "--shared", "--no-checkout", str(repository), ".")
        with harness.holdall(root) as server:
            for commit, message, file in fixes(repository):
                git(root, "checkout", "-qf", f"{commit}^")
                own.append(file in found(server, message)[:5])
        print(f"{repository}: {sum(own)} of {len(own)}", flush=True)
        hits += own
    print(f"The fixed file is in the first five for {mean(hits):.0%} of {len(hits)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="code_search", description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--questions", type=Path, help="[{repo, folder, queries}], as JSON")
    parser.add_argument("--checkouts", type=Path, help="has each repository as OWNER+NAME")
    parser.add_argument("--reports", type=Path, nargs="*", default=[], help="git repositories")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        harness = Harness(options.binary, Path(scratch))
        if options.questions:
            questions(harness, options.questions, options.checkouts)
        if options.reports:
            reports(harness, options.reports)


if __name__ == "__main__":
    main()
