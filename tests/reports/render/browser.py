"""Drives headless Chromium through the DevTools protocol, with real keys and a real pointer."""
import base64
import fcntl
import itertools
import json
import os
import select
import subprocess

KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowLeft": 37,
             "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
PATIENCE_SECONDS = 300
HELPERS = """
window.one = selector => document.querySelector(selector);
window.all = selector => Array.from(document.querySelectorAll(selector));
window.settled = async () => {
    do await new Promise(requestAnimationFrame);
    while (one("[aria-busy=true]"));
};
"""
LEAST_CONTRAST = """(() => {
    const parts = colour => colour.match(/[0-9.]+/g).map(Number);
    const linear = part => part <= 10 ? part / 3294.6 : ((part / 255 + 0.055) / 1.055) ** 2.4;
    const light = colour => [0.2126, 0.7152, 0.0722].reduce(
        (sum, weight, at) => sum + weight * linear(parts(colour)[at]), 0.05);
    function background(element) {
        const colour = getComputedStyle(element).backgroundColor;
        return parts(colour)[3] === 0 ? background(element.parentElement) : colour;
    }
    const hasText = element => element.checkVisibility() && Array.from(element.childNodes).some(
        node => node.nodeType === Node.TEXT_NODE && node.data.trim());
    return Math.min(...all("main *").filter(hasText).map(element => {
        const ratio = light(getComputedStyle(element).color) / light(background(element));
        return Math.max(ratio, 1 / ratio);
    }));
})()"""


class Browser:
    def __init__(self, profile):
        (commands, self.commands), (self.answers, answers) = os.pipe(), os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (commands, answers)]
        # Chromium reads descriptor 3 and writes descriptor 4.
        self.process = subprocess.Popen(
            ["bash", "-c", f'exec "$@" 3<&{ends[0]} 4>&{ends[1]}', "-", "chromium", "--headless",
             "--disable-gpu", "--disable-dev-shm-usage", "--disable-quic", "--no-first-run",
             *["--no-sandbox"] * (os.geteuid() == 0),  # Root cannot start it otherwise.
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}",
             "--remote-debugging-pipe", "about:blank"],
            pass_fds=ends, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for end in (commands, answers, *ends):
            os.close(end)
        self.numbers, self.unread, self.events, self.session = itertools.count(1), b"", [], {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log", "Network":
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        os.close(self.commands)  # It ends when its pipe does.
        self.process.wait(PATIENCE_SECONDS)
        os.close(self.answers)

    def _receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.answers], [], [], PATIENCE_SECONDS)[0], "Chromium hangs"
            piece = os.read(self.answers, 1 << 20)
            assert piece, "Chromium has ended"
            self.unread += piece
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def send(self, method, **parameters):
        number = next(self.numbers)
        request = {"id": number, "method": method, "params": parameters, **self.session}
        os.write(self.commands, json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != number:
            pass
        assert "error" not in message, message
        return message["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def problems(self):
        """Errors of the page's scripts, what its policy blocked, and whatever it fetched."""
        return [*self.seen("Runtime.exceptionThrown"), *self.seen("Log.entryAdded"),
                *(each for each in self.seen("Network.requestWillBeSent")
                  if each["type"] != "Document")]

    def look(self, width=1280, height=800, dark=False):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.send("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}])

    def open(self, address):
        self.events.clear()
        self.send("Page.navigate", url=address)
        while not self.seen("Page.loadEventFired"):
            self._receive()
        self.send("Runtime.evaluate", expression=HELPERS)
        self.value("0")

    def value(self, expression):
        """Once the page has drawn what it was last asked to."""
        found = self.send("Runtime.evaluate", awaitPromise=True, returnByValue=True,
                          expression=f"settled().then(() => ({expression}))")
        assert "exceptionDetails" not in found, found
        return found["result"].get("value")

    def texts(self, selector):
        """Of the elements that are shown."""
        return self.value(f"all({json.dumps(selector)}).filter(each => each.checkVisibility())"
                          ".map(each => each.textContent)")

    def rows(self, table):
        return self.value(f"all({json.dumps(table + ' tbody tr')}).map("
                          "row => Array.from(row.cells, cell => cell.textContent))")

    def _find(self, selector, text):
        return f"all({json.dumps(selector)}).find(each => each.textContent.includes(" \
               f"{json.dumps(text)}))"

    def point(self, selector, text=""):
        x, y = self.value(f"""(element => {{
            element.scrollIntoView({{block: "nearest"}});
            const box = element.getBoundingClientRect();
            return [box.left + box.width / 2, box.top + box.height / 2];
        }})({self._find(selector, text)})""")
        self.send("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        return x, y

    def click(self, selector, text=""):
        x, y = self.point(selector, text)
        for kind in "mousePressed", "mouseReleased":
            self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def press(self, *keys):
        for key in keys:
            self.value("0")
            for kind in "keyDown", "keyUp":
                self.send("Input.dispatchKeyEvent", type=kind, key=key, code=key,
                          windowsVirtualKeyCode=KEY_CODES[key], text="\r" * (key == "Enter"))

    def tab_to(self, selector, text=""):
        """Fails if the Tab key does not get there."""
        for _ in range(300):
            if self.value(f"document.activeElement === {self._find(selector, text)}"):
                return
            self.press("Tab")
        raise AssertionError(f"the Tab key does not reach {selector} {text}")

    def type(self, selector, text):
        self.value(f"one({json.dumps(selector)}).select()")
        self.value(f"one({json.dumps(selector)}).focus()")
        self.send("Input.insertText", text=text)

    def select(self, selector, text):
        self.value(f"""(select => {{
            select.value = {self._find(selector + " option", text)}.value;
            for (const name of ["input", "change"])
                select.dispatchEvent(new Event(name));
        }})(one({json.dumps(selector)}))""")

    def screenshot(self, path):
        self.value("0")
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))

    def overflow(self):
        """How far the page as a whole scrolls sideways."""
        return self.value("document.documentElement.scrollWidth - "
                          "document.documentElement.clientWidth")

    def least_contrast(self):
        """Of any text against its background, as WCAG defines it."""
        return self.value(LEAST_CONTRAST)
