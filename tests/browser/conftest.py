"""A reader in an empty folder, and a page of it in Chromium.

HOLDALL_BINARY names the command. With SCREENSHOTS set to a folder, pictures are saved there.
"""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

BINARY = os.environ["HOLDALL_BINARY"]
# Longer than it takes for something to count as read.
DWELL_MS = 2500
expect.set_options(timeout=60_000)


class Reader:
    def __init__(self, page):
        self.page, self.server = page, None

    def start(self, port=0):
        command = [BINARY, "reader", "--port", str(port)]
        self.server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = self.server.stdout.readline().strip()

    def stop(self):
        self.server.kill()
        self.server.wait()

    def run(self, *words):
        return subprocess.run([BINARY, *words], check=True, capture_output=True, text=True).stdout

    def person(self, tool, **arguments):
        return json.loads(self.run("call", tool, json.dumps({"reader": "person", **arguments})))

    def write(self, path, text):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)

    def open(self, path):
        self.page.goto(f"{self.url}#{path}")

    def read(self, path, text):
        """Writes a document, and waits until its first block has been read."""
        self.write(path, text)
        self.open(path)
        expect(self.page.locator(".row").first).to_have_attribute("data-state", "read")

    def dwell(self):
        self.page.wait_for_timeout(DWELL_MS)

    def has_changes(self):
        return self.person("changes")["documents"] != []

    def eventually(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            self.page.wait_for_timeout(100)

    def photograph(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.screenshot(path=f"{folder}/{name}.png")


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(viewport={"width": 1280, "height": 760}), []
    page.on("pageerror", lambda it: errors.append(it))
    page.set_default_timeout(60_000)
    yield page
    page.close()
    assert not errors


@pytest.fixture
def phone(page):
    page.set_viewport_size({"width": 390, "height": 760})
    return page


@pytest.fixture
def reader(page, tmp_path, monkeypatch):
    (tmp_path / "root").mkdir()
    monkeypatch.chdir(tmp_path / "root")
    monkeypatch.setenv("HOLDALL_STATE_DIR", str(tmp_path / "state"))
    reader = Reader(page)
    reader.start()
    yield reader
    reader.stop()
