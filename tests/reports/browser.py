"""Opens the HTML report in headless Chromium, wide, narrow and printed."""

import shutil
import tempfile
from pathlib import Path

import sample
from playwright.sync_api import expect, sync_playwright

FITS = "document.documentElement.scrollWidth <= innerWidth"


def check(page, url):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.goto(url)

    assert page.title() == f"{sample.MARKUP}: failed"
    expect(page.locator("h1")).to_have_text(sample.MARKUP)
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("script")).to_have_count(1)

    # No status is told by colour alone.
    expect(page.locator(".figure.refuted")).to_have_text("78.1%✗")
    expect(page.locator("ins")).to_have_text("77.1%")
    expect(page.locator(".figure.unchecked")).to_have_text("12?")
    # The demo's table gives each count as "N of 80".
    cells = [f"{figure}✓" for count in (50, 64, 33, 56, 61, 65) for figure in (count, 80)]
    expect(page.locator("article td .figure.confirmed")).to_have_text(cells)

    gain = page.locator("details", has_text="avg(tuned) - avg(base)")
    expect(gain.locator("svg")).to_be_hidden()
    page.locator(".figure", has_text="11.7").click()
    expect(gain.locator("summary")).to_be_in_viewport()
    expect(gain.locator("svg .bars")).to_be_visible()
    expect(gain.locator("svg .interval")).to_have_count(2)
    expect(gain).to_contain_text("0.1708333")
    assert page.evaluate(FITS)

    closed = page.locator("details:not([open])")
    count = closed.count()
    assert count > 0
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(closed).to_have_count(0)
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(closed).to_have_count(count)
    assert (requests, complaints) == ([url], [])


with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
    sample.write(Path(scratch), "report.html")
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH"
    browser = playwright.chromium.launch(executable_path=chromium)
    for width in (1280, 360):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        check(page, Path(scratch, "report.html").as_uri())
    browser.close()
print("the HTML report holds, wide and narrow")
