"""Read records: asking what has changed, and catching up."""

import time
from collections.abc import Iterator
from functools import partial

from .harness import Harness, Row, compare, timed


def changes(harness: Harness) -> Iterator[Row]:
    root = harness.folder()
    paths = [root / f"{number % 100}/{number}.md" for number in range(10_000)]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"# Note {path.stem}\n\nIt says a little about {path.stem}.\n")
    time.sleep(0.1)
    with harness.holdall(root) as server:
        server.call("changes")
        for path in paths:
            server.call("read", file_path=str(path))
        for path in paths[::1000]:
            path.write_text(path.read_text().replace("little", "lot"))
        time.sleep(0.1)

        def ours() -> float:
            seconds, text = server.call("changes")
            assert text.count('"path"') == 10, text
            return seconds

        peer = partial(timed, ["find", str(root), "-type", "f", "-size", "+1M"])
        yield Row("The first `changes` over 10,000 read files, beside their stat", ours(), peer())
        yield compare("Each later one", ours, peer, rounds=30)


def catching_up(harness: Harness) -> Iterator[Row]:
    root = harness.folder()
    body = "".join(f"    total += weigh(item, {step})\n" for step in range(8))
    text = "".join(f"def function_{number}(item):\n{body}\n" for number in range(500))
    path = root / "long.py"
    path.write_text(text)
    with harness.holdall(root) as server:
        server.read_all(path)
        for number in (3, 250, 498):
            text = text.replace(f"function_{number}(item)", f"function_{number}(item, more)")
        path.write_text(text)
        answers = server.call("changes")[1] + server.call("reads", path=str(path))[1]
        assert answers.count('"changed"') == 3, answers
        again = server.read_all(path)[1]
    measure = "Catching up on three lines of 5,000, beside reading them again"
    yield Row(measure, len(answers), len(again), "characters")
