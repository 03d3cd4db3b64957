"""Just past the limits of files, searches and addresses."""

import json

from .trial import KIB, MIB, Capped, Trials, lines


def links(it: Capped) -> str:
    it.file("0", b"end")
    for number in range(41):
        (it.root / str(number + 1)).symlink_to(str(number))
    assert it.call("read", file_path="40") == "1|end\n"
    return it.call("read", file_path="41")


def slow_search(it: Capped) -> str:
    for number in range(20):
        it.file(str(number), lines(4 * MIB))
    return it.set("search_timeout_ms = 1").call("grep", pattern=r"\w{9}\s\w{9}")


def many_files(it: Capped) -> str:
    adds = "".join(f"*** Add File: {number}\n+x\n" for number in range(501))
    return it.call("apply_patch", patch=f"*** Begin Patch\n{adds}*** End Patch")


def many_edits(it: Capped) -> str:
    with it.file("a.py", b"def f():\n    pass\n").serve() as server:
        server.call("read", file_path="a.py")
        edit = {"file_path": "a.py", "action": "replace", "address": "f"}
        for number in range(1000):
            server.call("edit_segments", **edit, text=f"def f():\n    return {number}\n")
        return it.ask(server, "edit_segments", **edit, text="def f():\n    pass\n")


def many_artifacts(it: Capped) -> str:
    it.file("a", b"", 256 * MIB)
    for number in range(8):
        assert "artifact://" in it.run("artifacts", "push", "a", str(number))
    return it.run("artifacts", "push", "-", "last", stdin=b"x")


def long_conversation(it: Capped) -> str:
    half = json.dumps({"role": "user", "content": "x" * 128 * MIB}).encode()
    it.run("history", "append", stdin=half)
    return it.run("history", "append", stdin=half)


def long_pointer(it: Capped) -> str:
    it.run("agent", "settle", "scout", "[]")
    return it.call("read", file_path="agent://root/scout#" + "/0" * 33)


def shared_document(it: Capped) -> str:
    it.file("shared/a.md", lines(16 * MIB + 1)).set(f"shared_dir = '{it.root}/shared'")
    return it.call("read", file_path="shared://a", limit=1)


def whiteboard(it: Capped) -> str:
    canvas = {"nodes": [{"type": "group", "id": str(number)} for number in range(1001)]}
    it.file("shared/a.canvas", json.dumps(canvas).encode()).set(f"shared_dir = '{it.root}/shared'")
    return it.call("read", file_path="shared://a")


def nested_skill(it: Capped) -> str:
    text = f"---\nname: a\ndescription: b\nc:\n  {'- ' * 32}d\n---\n"
    return it.file(".agents/skills/a/SKILL.md", text.encode()).call("read", file_path="skill://")


def past_the_files_with_a_name(it: Capped) -> str:
    for number in range(5000):
        it.file(f"m{number}.py", b"needle()\n")
    return it.file("a.py", b"def needle(): pass\n").call(
        "rename", old_name="needle", new_name="pin"
    )


TRIALS: Trials = {
    "Time for a search": ("(?i)partial", slow_search),
    "A path": (
        "^invalid-argument.*4,?096",
        lambda it: it.call("read", file_path="a/" * 2048 + "a"),
    ),
    "Links on the way to a file": ("^[a-z-]+: .*links", links),
    "A file read with no `offset` or `limit`": (
        "^too-large.*512 KiB",
        lambda it: it.file("a", lines(512 * KIB + 1)).call("read", file_path="a"),
    ),
    "A file that is changed": (
        "^too-large.*max_file_bytes",
        lambda it: it.call("write", file_path="a", content=lines(64 * MIB + 1).decode()),
    ),
    "Files in one change": ("^too-large.*500", many_files),
    "A glob": ("^invalid-argument.*4,?096", lambda it: it.call("glob", pattern="a" * 4097)),
    "A regular expression": (
        "^invalid-argument.*65536",
        lambda it: it.call("grep", pattern="a" * (64 * KIB + 1)),
    ),
    "A compiled regular expression": (
        "^invalid-argument.*limit",
        lambda it: it.call("grep", pattern=r"(\w{100}){100}"),
    ),
    "Unicode classes in a regular expression": (
        "^invalid-argument.*200",
        lambda it: it.call("grep", pattern=r"\p{Greek}" * 201),
    ),
    "Ignore rules with wildcards, for one folder": (
        "5000 rules",
        lambda it: it.file(".gitignore", b"*a*.x\n" * 5001).call("grep", pattern="y"),
    ),
    "Memory to parse source code": (
        "^too-large.*65 MiB",
        lambda it: it.file("A.java", b"a<" * 8000).call("read_segments", file_path="A.java"),
    ),
    "Processor time to parse source code": (
        "^timeout.*2.4s",
        lambda it: it.file("a.html", b"<p><font>x\n" * 25_000).call(
            "read_segments", file_path="a.html"
        ),
    ),
    "Steps in a JSON pointer": ("^invalid-argument.*32", long_pointer),
    "A line that `grep` searches, or a file with `multiline`": (
        "long.txt.*128 MiB",
        lambda it: it.file("long.txt", b"x" * (128 * MIB + 1)).call("grep", pattern="y"),
    ),
    "A query for `search`": (
        "^(invalid-argument|too-large).*64 KiB",
        lambda it: it.call("search", query="a " * 32_769),
    ),
    "A source file whose definitions are indexed": (
        "^Nothing like it is defined",
        lambda it: it.file("a.py", b"def needle(): pass\n" + b"# x\n" * (MIB // 2)).call(
            "symbols", query="needle"
        ),
    ),
    "Files that have the name, for references and `rename`": (
        "^too-large.*5,?000",
        past_the_files_with_a_name,
    ),
    "A text file in `search`": (
        "long.txt.*16 MiB",
        lambda it: it.file("long.txt", lines(16 * MIB + 1)).call("search", query="words"),
    ),
    "A file in the segment editor": (
        "^too-large.*16",
        lambda it: it.file("a.py", lines(16 * MIB)).call("read_segments", file_path="a.py"),
    ),
    "Pending edits of segments": ("^too-large.*1,?000", many_edits),
    "A file in `reads`": (
        "^too-large.*64",
        lambda it: it.file("a.md", lines(64 * MIB + 1)).call("reads", path="a.md"),
    ),
    "An address": (
        "^invalid-argument.*4,?096",
        lambda it: it.call("read", file_path="work://" + "a/" * 2045),
    ),
    "An artifact": (
        "^too-large.*256 MiB",
        lambda it: it.file("a", b"", 256 * MIB + 1).run("artifacts", "push", "a"),
    ),
    "A session's published artifacts": ("^too-large.*2 GiB", many_artifacts),
    "A live conversation": ("^too-large.*256 MiB", long_conversation),
    "A shared document": ("^too-large.*16 MiB", shared_document),
    "Groups on a whiteboard": ("^too-large.*1,?000", whiteboard),
    "Nesting of a skill's or a record's front matter": ("32 levels", nested_skill),
}
