import os

import pytest
from playground import tool
from playwright.sync_api import sync_playwright

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


@pytest.fixture
def visit(project):
    """Open the report, for one test. It must fetch nothing and log no error."""
    chromium, trouble = tool("chromium"), []
    with sync_playwright() as driver:
        # Playwright would otherwise turn the sandbox off for every user.
        browser = driver.chromium.launch(executable_path=chromium, args=FLAGS, chromium_sandbox=not ROOT)

        def open_page(*options, **context):
            project.run("report", "-o", "report.html", *options)
            page, address = browser.new_page(**context), (project.path / "report.html").as_uri()
            page.on("request", lambda request: request.url.startswith(address) or trouble.append(request.url))
            page.on("console", lambda message: trouble.append(message.text))
            page.on("pageerror", lambda error: trouble.append(error))
            page.goto(address)
            return page

        yield open_page
        browser.close()
    assert trouble == []
