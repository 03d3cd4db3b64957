"""The marks on the page, and the record that agents get, are both true."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

PLAN = """# Moving the shop

We leave Mill Lane at the end of March, and open in the Arcade on the second Saturday of April.

## Before the move

The lease is signed, and the deposit of £4,000 is due on **1 February**. See the [floor plan](floor.md).

We will hire a van for two days and carry the stock ourselves.

| Item | Cost |
|---|--:|
| Shelving | £1,200 |
| Signs | £450 |

- Tell the suppliers
- Order the new till

## Afterwards
""" + "".join(f"\nNote {n} is about a matter that can wait, number{n}.\n" for n in range(80))


def table(rows, columns=2):
    lines = ["".join(f"|row{row} column{it}" for it in range(columns)) for row in range(rows)]
    return "|\n".join([lines[0], "|-" * columns, *lines[1:], ""])


def items(count):
    return "".join(f"- row{row} column0\n" for row in range(count))


def test_marks_agree_with_what_an_agent_is_told(reader, page):
    plan = Path("plans/move.md")
    reader.write(plan, PLAN)
    reader.write("plans/floor.md", "# Floor plan\n")
    reader.open("")
    page.get_by_text("plans", exact=True).click()
    page.get_by_role("link", name="move.md").click()
    expect(page.locator(".row[data-state=read]").first).to_be_visible()

    # What flashes past is not read.
    page.evaluate("scrollTo(0, 1500); setTimeout(() => scrollTo(0, 1e6), 300)")
    expect(page.locator(".row").last).to_have_attribute("data-state", "read")
    read = [block["read"] is not None for block in reader.person("reads", path=str(plan))["blocks"]]
    assert all(read[:8]) and not any(read[25:65]) and read[-1], read

    plan.write_text(
        PLAN.replace("second Saturday of April", "first Monday of May")
        .replace("We will hire a van for two days and carry the stock ourselves.\n\n", "")
        .replace("£450", "£610")
        .replace("## Afterwards", "Sam has offered to paint the front.\n\n## Afterwards")
        .replace("Note 40 is", "Note 40 was")
    )
    expect(page.locator("#status")).to_have_text("4 changes")
    expect(page.locator("nav a[aria-current] b")).to_have_text("4")
    expect(page.locator(".difference del")).to_have_text(["second Saturday", "April", "450"])
    expect(page.locator(".difference ins")).to_have_text(["first Monday", "May", "610"])
    expect(page.locator(".removed .body")).to_contain_text("hire a van")
    answer = reader.person("reads", path=str(plan))
    assert [mark["mark"] for mark in answer["marks"]] == ["changed", "changed", "new"], answer
    assert "hire a van" in answer["removed"][0]["text"]
    assert [(it["path"], it["blocks"]) for it in reader.person("changes")["documents"]] == [
        (str(plan), 4)
    ]

    page.keyboard.press("p")
    expect(page.locator(".focused")).to_contain_text("Sam has offered")
    page.keyboard.press("p")
    page.keyboard.press("n")
    expect(page.locator(".focused")).to_contain_text("Sam has offered")
    page.evaluate("scrollTo(0, 0)")
    reader.photograph("light")
    reader.eventually(lambda: reader.person("changes")["documents"] == [])
    expect(page.locator(".marked[data-state=read]")).to_have_count(4)

    page.get_by_label("Pause sharing").click()
    reader.eventually(
        lambda: reader.person("reads", path=str(plan)).keys() == {"paused", "message"}
    )
    page.keyboard.press("d")
    reader.photograph("dark")
    reader.run("reader", "resume")
    expect(page.get_by_label("Pause sharing")).not_to_be_checked()


@pytest.mark.parametrize("left", ["One.\n", ""])
def test_text_that_comes_back_is_not_struck_through(reader, page, left):
    text = "One.\n\nTwo, which goes and comes back.\n"
    reader.read("a.md", text)
    # Nothing is seen while the text is covered.
    page.evaluate("document.querySelector('nav').style.width = '100%'")
    reader.write("a.md", left)
    expect(page.locator(".removed").last).to_contain_text("Two")
    reader.write("a.md", text)
    expect(page.locator(".marked")).to_have_count(0)
    expect(page.locator(".row")).to_have_count(2)


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (table(200), "row190 column1", "row190 altered"),
        (items(200), "row190 column0", "row190 altered"),
        (items(200), "- row190 column0\n", ""),
        (table(3, 30), "row2 column29", "row2 altered"),
        (f"```py\n{items(200)}```\n", "row190 column0", "row190 altered"),
    ],
    ids=["table", "list", "deleted item", "column", "code"],
)
def test_a_change_is_read_only_once_it_has_itself_been_on_screen(reader, page, text, old, new):
    reader.read("a.md", text)
    reader.write("a.md", text.replace(old, new))
    expect(page.locator(".spot")).not_to_be_in_viewport()
    reader.dwell()
    assert reader.has_changes()
    page.keyboard.press("n")
    expect(page.locator(".spot")).to_be_in_viewport()
    reader.photograph("spot")
    reader.eventually(lambda: not reader.has_changes())


def test_a_tall_new_block_is_read_only_once_all_of_it_has_been_seen(reader, page):
    reader.read("a.md", "One.\n")
    reader.write("a.md", f"One.\n\n{items(40)}")
    expect(page.locator(".new")).to_be_visible()
    reader.dwell()
    assert reader.has_changes()
    page.mouse.wheel(0, 650)
    reader.eventually(lambda: not reader.has_changes())


def test_what_the_tree_covers_stays_unread(reader, phone):
    reader.write("a.md", "One.\n")
    reader.open("")
    phone.evaluate(
        "addEventListener('hashchange', () => document.body.classList.add('menu'));"
        "location.hash = 'a.md'"
    )
    expect(phone.locator(".row")).to_have_count(1)
    reader.dwell()
    expect(phone.locator(".row")).to_have_attribute("data-state", "unread")
    phone.get_by_role("button", name="Documents").click()
    expect(phone.locator(".row")).to_have_attribute("data-state", "read")


@pytest.mark.parametrize("rest", [table(30), items(30), ""], ids=["table", "list", "nothing"])
def test_a_removal_clears_once_it_has_been_seen(reader, page, rest):
    reader.read("a.md", f"This goes.\n\n{rest}")
    reports = []
    page.on("request", lambda it: "/seen" in it.url and reports.append(it))
    reader.write("a.md", rest)
    expect(page.locator(".removed")).to_have_attribute("data-state", "read")
    reader.dwell()
    assert not reader.has_changes() and len(reports) <= 3


def test_the_pause_switch_shows_the_servers_state_and_waits_behind_nothing(reader, page):
    reader.write("a.md", "One.\n")
    page.route("**/api/page?*", lambda _: None)
    reader.open("a.md")
    expect(page.locator("article")).to_have_text("Loading…")
    switch = page.get_by_label("Pause sharing")
    switch.click()
    expect(switch).to_be_checked()
    assert reader.person("changes")["paused"]

    reader.stop()
    switch.click()
    expect(page.get_by_role("alert")).to_contain_text("Sharing was not resumed")
    reader.dwell()
    expect(page.get_by_role("alert")).to_contain_text("Sharing was not resumed")
    expect(switch).to_be_checked()
