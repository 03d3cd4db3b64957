"""How the cost of each main job grows with its size."""

import shutil
from collections.abc import Callable, Iterator

from ..harness import Harness
from ..server import Server
from .documents import docx, xlsx
from .trial import Capped

# Prepares a job of that size, and gives the call that is timed.
Job = Callable[[Capped, Server, int], tuple[str, dict[str, object]]]


def code(count: int, word: str = "old") -> str:
    return "".join(f"def f{it}(a):\n    return {word}(a, {it})\n\n" for it in range(count // 3))


def prose(count: int, word: str = "old") -> str:
    return "".join(
        f"Paragraph {it} is {word}, as {it * 7} and {it * 13} are.\n\n" for it in range(count)
    )


def on_file(name: str, make: Callable[[int], str | bytes], tool: str, **arguments: object) -> Job:
    def job(it: Capped, _: Server, size: int) -> tuple[str, dict[str, object]]:
        content = make(size)
        it.file(name, content.encode() if isinstance(content, str) else content)
        return tool, {"path": name, **arguments}

    return job


def on_tree(tool: str, **arguments: object) -> Job:
    def job(it: Capped, _: Server, size: int) -> tuple[str, dict[str, object]]:
        for number in range(size):
            it.file(f"{number}.py", code(30, f"word{number}").encode())
        return tool, arguments

    return job


def after_a_change(
    name: str, make: Callable[[int, str], str], tool: str, **arguments: object
) -> Job:
    """The session wrote the file, and another program has since changed all through it."""

    def job(it: Capped, server: Server, size: int) -> tuple[str, dict[str, object]]:
        server.call("write", file_path=name, content=make(size, "old"))
        it.file(name, make(size, "new").encode())
        return tool, {"path": name, **arguments}

    return job


def hunks(it: Capped, _: Server, size: int) -> tuple[str, dict[str, object]]:
    it.file("a.py", code(size * 3).encode())
    body = "".join(f"@@\n-    return old(a, {n})\n+    return {n}\n" for n in range(size))
    return "apply_patch", {"patch": f"*** Begin Patch\n*** Update File: a.py\n{body}*** End Patch"}


def last_page(it: Capped, _: Server, size: int) -> tuple[str, dict[str, object]]:
    it.file("a.py", code(size).encode())
    return "read", {"path": "a.py", "offset": size - 200}


def new_files(_: Capped, __: Server, size: int) -> tuple[str, dict[str, object]]:
    body = "".join(f"*** Add File: {number}\n+{number}\n" for number in range(size))
    return "apply_patch", {"patch": f"*** Begin Patch\n{body}*** End Patch"}


def paragraphs(count: int) -> bytes:
    return docx("".join(f"<w:p><w:r><w:t>Line {it}</w:t></w:r></w:p>" for it in range(count)))


# With the usual size, and how its answer starts if it is a failure.
JOBS: dict[str, tuple[int, Job, str]] = {
    "read: the last page": (30_000, last_page, ""),
    "read: one long line": (10**6, on_file("a", lambda n: "x" * n, "read", limit=1), ""),
    "read: a document": (2000, on_file("a.docx", paragraphs, "read"), ""),
    "read: a sheet": (2000, on_file("a.xlsx", lambda n: xlsx(n, 10), "read"), ""),
    "list": (2000, on_tree("list"), ""),
    "glob": (2000, on_tree("glob", pattern="*99.py"), ""),
    "grep": (2000, on_tree("grep", pattern=r"word\d*999\b"), ""),
    "search": (500, on_tree("search", query="word99"), ""),
    "edit": (6000, on_file("a.py", code, "edit", old_string="f7(", new_string="g("), ""),
    "edit: every line": (
        6000,
        on_file("a.py", code, "edit", old_string="old", new_string="new", replace_all=True),
        "",
    ),
    "edit: a near miss": (
        6000,
        on_file("a.py", code, "edit", old_string=code(30, "odd"), new_string=""),
        "no-match",
    ),
    "write: a stale file": (6000, after_a_change("a.py", code, "write", content=""), "stale"),
    "apply_patch: hunks": (500, hunks, ""),
    "apply_patch: files": (50, new_files, ""),
    "read_segments: code": (6000, on_file("a.py", code, "read_segments"), ""),
    "read_segments: prose": (2000, on_file("a.md", prose, "read_segments"), ""),
    "reads: code": (3000, after_a_change("a.py", code, "reads"), ""),
    "reads: prose": (1000, after_a_change("a.md", prose, "reads"), ""),
    "shell": (10**6, lambda _, __, n: ("shell", {"command": f"yes | head -c {n}"}), ""),
}


def seconds(harness: Harness, job: Job, size: int, failure: str) -> float:
    it = Capped(harness, harness.folder(), harness.folder(), "allow_shell = true")
    with it.serve() as server:
        server.call("list")
        tool, arguments = job(it, server, size)
        taken, result = server.result(tool, **arguments)
    text = result["content"][0]["text"]
    assert bool(result.get("isError")) == bool(failure) and text.startswith(failure), text
    shutil.rmtree(it.root)
    return taken


def factors(harness: Harness, only: str) -> Iterator[tuple[str, float]]:
    for name, (size, job, failure) in JOBS.items():
        if only in name:
            small, large = (
                min(seconds(harness, job, size * times, failure) for _ in range(2))
                for times in (1, 10)
            )
            yield name, large / small
