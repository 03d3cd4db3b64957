"""Links, the keyboard, small screens, and files that are no ordinary notes."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import docx
import openpyxl
import pptx
import pytest
from PIL import Image
from playwright.sync_api import expect

FILLER = "Some words.\n\n" * 40
SECTIONS = f"# Top\n\n## Setup\n\n{FILLER}## A Section\n\n{FILLER}## Setup\n\n{FILLER}"
HOSTILE = """<script>document.title = "ran"</script>

<img src=x onerror="document.title = 'ran'"> [a](javascript:document.title='ran') ![b](x.svg)
![c](http://127.0.0.1:9/pixel.png) [d](<" onmouseover="document.title='ran'>)
"""
SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">
<script>document.title = "ran"; top.document.title = "ran"</script></svg>"""


@pytest.mark.parametrize(
    ("link", "heading"),
    [
        ("[go](other.md#a-section)", 2),
        ("[[other#A Section|go]]", 2),
        ("[go](a.md#a-section)", 2),
        ("[go](#setup-1)", 3),
    ],
)
def test_a_link_leads_to_its_heading_and_back(reader, page, link, heading):
    reader.write("other.md", SECTIONS)
    reader.write("a.md", f"{SECTIONS}{link}")
    reader.open("a.md")
    page.get_by_role("link", name="go", exact=True).press("Enter")
    expect(page.locator(".heading").nth(heading)).to_be_in_viewport()
    page.go_back()
    expect(page.get_by_role("link", name="go", exact=True)).to_be_in_viewport()
    page.reload()
    expect(page.get_by_role("link", name="go", exact=True)).to_be_in_viewport()


def test_names_in_double_brackets_and_footnotes_open_as_in_obsidian(reader, page):
    targets = {
        "Target Note": "ref/Target Note.md",
        "Release 1.2": "Release 1.2.md",
        "Other": "other.md",
    }
    for path in targets.values():
        reader.write(path, f"This is {path}")
    reader.write("img/chart.svg", SVG)
    links = " ".join(f"[[{it}]]" for it in targets)
    reader.read("a.md", f"{links} ![[chart.svg]] [^why]\n\n{FILLER}[^why]: Because.\n")
    expect(page.locator("article img")).to_have_count(1)
    assert not reader.person("reads", path="a.md").get("links")
    for name, path in targets.items():
        page.locator("article").get_by_role("link", name=name).click()
        expect(page.locator("article")).to_contain_text(f"This is {path}")
        page.go_back()
    page.get_by_role("link", name="why").click()
    expect(page.get_by_text("Because.")).to_be_in_viewport()


def test_the_keyboard_reaches_the_filter_and_the_tree_and_focus_stays(reader, page):
    for name in ["Café.md", *(f"note{it}.md" for it in range(260))]:
        reader.write(name, "Text.")
    reader.open("")
    page.keyboard.press("Tab")
    expect(page.get_by_text("Skip to the text")).to_be_focused()
    page.keyboard.type("t/note")
    expect(page.locator("#tree")).to_contain_text("260 documents, of which 200 are shown")
    page.get_by_role("searchbox").fill("cafe")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("nav [aria-current]")).to_have_text("Café.md")
    expect(page.locator("nav [aria-current]")).to_be_focused()


def test_on_a_phone_the_title_can_be_read_and_the_buttons_tapped(reader, phone):
    reader.read("plans/the move to the Arcade.md", "One.\n")
    reader.write("plans/the move to the Arcade.md", f"One.\n\n{FILLER}")
    expect(phone.locator("#status")).to_contain_text("changes")
    reader.photograph("phone")
    for it in phone.locator("#title, #status, header").all():
        assert it.evaluate(
            "it => it.scrollWidth <= it.clientWidth && it.scrollHeight <= it.clientHeight"
        )
    assert all(it.bounding_box()["height"] >= 44 for it in phone.locator("header button").all())


def test_a_wide_sheet_takes_the_window_and_scrolls_within_it(reader, page):
    row = "| a value that is long " * 12 + "|\n"
    reader.read("a.md", row + "|-" * 12 + "|\n" + row * 80)
    box = page.locator(".body.table").bounding_box()
    reader.photograph("sheet")
    assert box["x"] + box["width"] > 1200 and box["y"] + box["height"] < 760


def test_the_page_says_that_the_reader_has_stopped_or_has_a_new_address(reader, page):
    reader.read("a.md", "One.\n")
    page.route("**/api/**", lambda it: it.abort())
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.unroute("**/api/**")
    expect(page.locator("#connection-trouble")).to_be_empty()
    reader.stop()
    reader.start(urlsplit(reader.url).port)
    expect(page.get_by_role("alert")).to_contain_text("Open the new address")


def test_what_cannot_be_shown_is_explained_to_a_person(reader, page):
    Path("a.bin").write_bytes(bytes(range(256)))
    Path("a.docx").write_bytes(b"PK\x03\x04" + bytes(100))
    reader.write("folder/inner/a.md", "One.")
    for path, words in {
        "a.bin": "another program",
        "a.docx": "is damaged",
        "gone.md": "not here",
        "folder": "inner/",
    }.items():
        reader.open(path)
        expect(page.locator("article")).to_contain_text(words)


def test_the_page_follows_a_rename(reader, page):
    reader.read("a.md", "One.\n\nTwo.\n")
    os.rename("a.md", "b.md")
    expect(page).to_have_title("b.md")
    expect(page.locator(".row[data-state=read]")).to_have_count(2)


def test_code_is_coloured(reader, page):
    reader.read(
        "till.py", 'def total(prices):\n    """With tax."""\n    return sum(prices) * 1.2  # VAT\n'
    )
    expect(page.locator(".keyword").first).to_have_text("def")


def test_a_document_runs_no_script_and_loads_nothing_from_elsewhere(reader, page):
    asked = []
    page.on("request", lambda it: asked.append(it.url))
    reader.write("x.svg", SVG)
    reader.read("hostile.md", HOSTILE)
    expect(page.locator("article")).to_contain_text('<script>document.title = "ran"</script>')
    expect(page.locator("article img")).to_have_count(1)
    for link in page.locator("article a").all():
        link.hover()
    page.locator("article a").first.click()
    assert page.title() == "hostile.md"
    page.goto(page.locator("article img").evaluate("it => it.src"))
    assert page.title() != "ran"
    assert all(it.startswith(reader.url.split("?")[0]) for it in asked), asked


@pytest.mark.parametrize("name", ["a.docx", "a.pptx", "a.xlsx"])
def test_pictures_inside_office_files_are_shown_in_their_places(reader, page, name):
    for width in (30, 40):
        Image.new("RGB", (width, 20), "red").save(f"{width}.png")
    if name == "a.docx":
        document = docx.Document()
        document.add_paragraph("[Image] is only text here")
        document.add_picture("30.png")
        cell = document.add_table(1, 1).cell(0, 0)
        cell.paragraphs[0].add_run().add_picture("40.png")
    elif name == "a.pptx":
        document = pptx.Presentation()
        for width in (30, 40):
            slide = document.slides.add_slide(document.slide_layouts[6])
            slide.shapes.add_picture(f"{width}.png", 0, 0)
    else:
        document = openpyxl.Workbook()
        for width in (30, 40):
            document.active.add_image(openpyxl.drawing.image.Image(f"{width}.png"))
    document.save(name)
    reader.open(name)
    pictures = page.locator(".row", has_text="[Image").locator("img")
    expect(pictures).to_have_count(2)
    for index, width in enumerate((30, 40)):
        expect(pictures.nth(index)).to_have_js_property("naturalWidth", width)
    expect(page.locator(".row", has_text="only text").locator("img")).to_have_count(0)
