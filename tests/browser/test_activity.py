"""What agents did, and taking it back."""

from pathlib import Path
from subprocess import CalledProcessError

import pytest
from playwright.sync_api import expect


def test_changes_are_shown_as_diffs_and_can_be_rewound(reader, page):
    agent = ["--session", "agent"]
    reader.write("a.txt", "one\n")
    reader.run(*agent, "edit", "a.txt", "one", "<b>two</b>")
    reader.run(*agent, "checkpoint", "tested")
    reader.run(*agent, "--allow-shell", "shell", "echo three > a.txt")
    reader.open("?activity")
    expect(page.locator(".entry")).to_contain_text(["All", "shell", "Checkpoint: tested", "edit"])
    for title, gone, added in [("shell", "<b>two</b>", "three"), ("All", "one", "three")]:
        entry = page.locator(".entry", has_text=title)
        entry.locator("summary").click()
        expect(entry.locator(".gone, .added")).to_have_text([f"-{gone}", f"+{added}"])
    reader.photograph("activity")

    page.get_by_role("button", name="Rewind to here").click()
    assert Path("a.txt").read_text() == "three\n", "the question was dismissed"
    page.on("dialog", lambda it: it.accept())
    page.get_by_role("button", name="Rewind to here").click()
    reader.eventually(lambda: Path("a.txt").read_text() == "<b>two</b>\n")

    reader.run(*agent, "write", "a.txt", "four")
    expect(page.locator(".entry", has_text="write")).to_have_count(1)
    page.get_by_role("button", name="Rewind to here").click()
    reader.eventually(lambda: Path("a.txt").read_text() == "<b>two</b>\n")
    with pytest.raises(CalledProcessError) as refused:
        reader.run(*agent, "write", "a.txt", "unaware of the rewind")
    assert refused.value.stderr.startswith("stale: ")

    reader.write("a.txt", "the person's own\n")
    page.get_by_role("button", name="Rewind all").click()
    expect(page.locator("article .notice")).to_contain_text("Nothing was changed")
    assert Path("a.txt").read_text() == "the person's own\n"


def test_a_fork_is_shown_and_merged(reader, page):
    reader.run("fork", "create", "idea")
    reader.run("--fork", "idea", "write", "a.txt", "new")
    reader.open("?activity")
    page.get_by_text("idea").click()
    expect(page.locator(".added")).to_have_text("+new")
    page.on("dialog", lambda it: it.accept())
    page.get_by_role("button", name="Merge").click()
    expect(page.locator("article .notice")).to_have_text("Merged 1 file from idea.")
    assert Path("a.txt").read_text() == "new"
