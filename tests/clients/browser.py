"""Reads in Chromium, changes the file, and compares the page's marks with what MCP tells.

Arguments: the reader's URL and the holdall binary. It runs in the root, which starts empty.
With SCREENSHOTS set to a folder, it saves pictures there.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

url, binary = sys.argv[1:]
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
HOSTILE = """<script>document.title = "ran"</script>

<img src=x onerror="document.title = 'ran'"> [a](javascript:document.title='ran') ![b](x.svg)
![c](http://127.0.0.1:9/pixel.png) [d](<" onmouseover="document.title='ran'>)
"""
SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">
<script>document.title = "ran"; top.document.title = "ran"</script></svg>"""

server = subprocess.Popen([binary, "serve", "--root", "."], stdin=-1, stdout=-1, text=True)


def request(method, params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    print(json.dumps(message), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())["result"]


def person(tool, **arguments):
    result = request("tools/call", {"name": tool, "arguments": {"reader": "person", **arguments}})
    return json.loads(result["content"][0]["text"])


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def photograph(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


plan = Path("plans/move.md")
plan.parent.mkdir()
for path, text in {
    plan: PLAN,
    "plans/floor.md": "# Floor plan\n",
    "hostile.md": HOSTILE,
    "x.svg": SVG,
    "till.py": 'def total(prices):\n    """With tax."""\n    return sum(prices) * 1.2  # VAT\n',
}.items():
    Path(path).write_text(text)
client = {"name": "test", "version": "1"}
request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
expect.set_options(timeout=60_000)

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1280, "height": 760})
    asked, errors = [], []
    page.on("request", lambda it: asked.append(it.url))
    page.on("pageerror", lambda it: errors.append(it))
    page.goto(url)
    page.get_by_text("plans", exact=True).click()
    page.get_by_role("link", name="move.md").click()
    expect(page.locator(".row[data-state=read]").first).to_be_visible()

    # What flashes past is not read.
    page.evaluate("scrollTo(0, 1500); setTimeout(() => scrollTo(0, 1e6), 300)")
    expect(page.locator(".row").last).to_have_attribute("data-state", "read")
    read = [block["read"] is not None for block in person("reads", path=str(plan))["blocks"]]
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
    expect(page.locator(".changed del")).to_have_text(["second Saturday", "April", "450"])
    expect(page.locator(".changed ins")).to_have_text(["first Monday", "May", "610"])
    expect(page.locator(".removed .body")).to_contain_text("hire a van")
    answer = person("reads", path=str(plan))
    assert [mark["mark"] for mark in answer["marks"]] == ["changed", "changed", "new"], answer
    assert "hire a van" in answer["removed"][0]["text"]
    assert [(it["path"], it["blocks"]) for it in person("changes")["documents"]] == [(str(plan), 4)]

    page.keyboard.press("p")
    expect(page.locator(".focused")).to_contain_text("Sam has offered")
    page.keyboard.press("p")
    page.keyboard.press("n")
    expect(page.locator(".focused")).to_contain_text("Sam has offered")
    page.evaluate("scrollTo(0, 0)")
    photograph(page, "light")
    eventually(lambda: person("changes")["documents"] == [])
    expect(page.locator(".marked[data-state=read]")).to_have_count(4)

    page.get_by_label("Pause sharing").click()
    eventually(lambda: person("reads", path=str(plan)).keys() == {"paused", "message"})
    page.keyboard.press("d")
    photograph(page, "dark")
    subprocess.run([binary, "reader", "resume"], check=True)
    expect(page.get_by_label("Pause sharing")).not_to_be_checked()

    page.get_by_role("link", name="till.py").click()
    expect(page.locator(".keyword").first).to_have_text("def")
    photograph(page, "code")

    page.get_by_role("link", name="hostile.md").click()
    expect(page.locator("article")).to_contain_text('<script>document.title = "ran"</script>')
    expect(page.locator("article img")).to_have_count(1)
    for link in page.locator("article a").all():
        link.hover()
    page.locator("article a").first.click()
    assert page.title() == "hostile.md"
    page.goto(page.locator("article img").evaluate("it => it.src"))
    assert page.title() != "ran"
    assert not errors, errors
    assert all(it.startswith(url.split("?")[0]) for it in asked), asked

server.stdin.close()
server.wait()
