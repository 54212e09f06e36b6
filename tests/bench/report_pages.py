#!/usr/bin/python3
"""report_pages.py FOLDER: opens each FOLDER/*.html in headless Chromium, light and dark, wide and at
a phone's width. Fails on a console message, a dialog, a request for anything but the page, a page
that scrolls sideways, or a search box that does not search. Leaves screenshots in FOLDER.
"""

import base64
import json
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile

VIEWS = [(width, scheme) for width in (1280, 380) for scheme in ("light", "dark")]
TALLEST_SCREENSHOT = 6000
COMPLAINTS = ("Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown",
              "Page.javascriptDialogOpening")
# The rows left by a search for the last one, with everything unfolded afterwards.
SEARCH = """(() => {
    const box = document.querySelector("input[type=search]"), rows = [...document.querySelectorAll(".row")];
    if (!box) return true;
    box.value = rows.at(-1).querySelector(".name").textContent;
    box.dispatchEvent(new Event("input"));
    const shown = rows.filter((row) => row.checkVisibility());
    return shown.includes(rows.at(-1)) && shown.length < rows.length;
})()"""
UNFOLD = '[...document.querySelectorAll("details")].slice(0, 20).forEach((each) => each.open = true)'
FITS = "document.documentElement.scrollWidth <= document.documentElement.clientWidth"


class Browser:
    """Speaks the DevTools protocol over the descriptors 3 and 4 that Chromium expects."""

    def __init__(self, executable, profile):
        flags = ["--headless", "--remote-debugging-pipe", f"--user-data-dir={profile}", "--disable-gpu",
                 "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync",
                 "--disable-component-update", "--hide-scrollbars"] + ["--no-sandbox"] * (os.geteuid() == 0)
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", executable, *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread, self.events, self.session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Log", "Runtime", "Network", "Page"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            self.unread += self.process.stdout.read(1 << 20) or sys.exit("Chromium ended")
        text, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        if self.events[-1].get("method") == "Page.javascriptDialogOpening":
            sys.exit("a page opened a dialog")
        return self.events[-1]

    def call(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while "id" not in (answer := self.receive()):
            pass
        return answer["result"]

    def evaluate(self, expression):
        return self.call("Runtime.evaluate", expression=expression)["result"].get("value")

    def open(self, page, width, scheme):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events = []
        self.call("Page.navigate", url=page.as_uri())
        while not any(event.get("method") == "Page.loadEventFired" for event in self.events):
            self.receive()

    def close(self):
        self.process.stdin.close()
        self.process.wait()


def problems_of(browser, page, width, scheme):
    browser.open(page, width, scheme)
    height = min(browser.evaluate("document.documentElement.scrollHeight"), TALLEST_SCREENSHOT)
    picture = browser.call("Page.captureScreenshot", captureBeyondViewport=True,
                           clip={"x": 0, "y": 0, "width": width, "height": height, "scale": 1})
    page.with_name(f"{page.stem}-{width}-{scheme}.png").write_bytes(base64.b64decode(picture["data"]))
    browser.evaluate(UNFOLD)
    if not browser.evaluate(FITS):
        yield "it scrolls sideways"
    if not browser.evaluate(SEARCH):
        yield "the search box does not search"
    for event in browser.events:
        url = event.get("params", {}).get("request", {}).get("url", "data:")
        if event.get("method") in COMPLAINTS or not url.startswith((page.as_uri(), "data:")):
            yield json.dumps(event)[:300]


def main(folder):
    executable = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    pages = sorted(pathlib.Path(folder).resolve().glob("*.html"))
    if not executable or not pages:
        sys.exit("Nothing was checked: this needs chromium on PATH, and pages.")
    failed = False
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(executable, profile)
        try:
            for page in pages:
                problems = [f"{view}: {problem}" for view in VIEWS for problem in problems_of(browser, page, *view)]
                print(f"{page.name}: {'; '.join(problems) or 'ok'}")
                failed = failed or bool(problems)
        finally:
            browser.close()
    sys.exit(failed)


if __name__ == "__main__":
    main(*sys.argv[1:])
