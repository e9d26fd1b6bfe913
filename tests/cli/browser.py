"""Headless Chromium, driven over its debugging pipe with real mouse and key events."""

import base64
import json
import os
import select
import signal
import subprocess
import time

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # It cannot start as root otherwise, and opens only the tests' own page.
    "--disable-gpu",
    "--no-first-run",
    # Its own interface, which nobody sees, would take seconds to start.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,InitialWebUI",
    # It must reach nothing but the server under test.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, " ": 32}
KEY_CODES |= {"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
SHIFT = 8
PATIENCE = 60


class Browser:
    def __init__(self, profile):
        theirs_in, self.requests = os.pipe()
        self.replies, theirs_out = os.pipe()
        # It reads descriptor 3 and writes 4.
        line = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >&2', "sh"]
        self.process = subprocess.Popen(
            [*line, *FLAGS, f"--user-data-dir={profile}", "about:blank"],
            stdin=theirs_in,
            stdout=theirs_out,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        os.close(theirs_in)
        os.close(theirs_out)
        self.unread, self.number, self.session = b"", 0, {}
        self.complaints = []  #: the page's uncaught errors, and what its policy blocked
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Runtime", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.requests)
        os.close(self.replies)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.replies], [], [], PATIENCE)[0], "Chromium does not answer"
            part = os.read(self.replies, 1 << 20)
            assert part, "Chromium has ended"
            self.unread += part
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **parameters):
        self.number += 1
        request = {"id": self.number, "method": method, "params": parameters, **self.session}
        os.write(self.requests, json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != self.number:
            event, about = message.get("method"), message.get("params")
            if event == "Runtime.exceptionThrown" or (
                event == "Log.entryAdded" and about["entry"]["source"] == "security"
            ):
                self.complaints.append(about)
        assert "error" not in message, message
        return message["result"]

    def value(self, script):
        result = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not self.value(f"Boolean({condition})"):
            assert time.monotonic() < deadline, (condition, self.texts("body"), self.complaints)
            time.sleep(0.01)

    def settle(self):
        """Until the page has drawn all that the last event set off."""
        self.value("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        self.wait("document.querySelector('main') && !document.querySelector('[aria-busy]')")

    def open(self, address, width=1200, height=800, scale=1):
        size = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.call("Page.navigate", url=address)
        self.wait(f"location.href === {json.dumps(address)}")
        self.settle()

    def texts(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.value(f"[...{found}].map(element => element.textContent)")

    def bounds(self, selector, index=0):
        element = f"document.querySelectorAll({json.dumps(selector)})[{index}]"
        self.wait(f"{element}?.checkVisibility()")
        self.value(f"{element}.scrollIntoView({{block: 'nearest'}})")
        return self.value(f"{element}.getBoundingClientRect().toJSON()")

    def drag(self, selector, start, end, index=0, modifiers=0):
        """`start` and `end` are shares of the element's width and height."""
        box = self.bounds(selector, index)
        steps = [("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)]
        for kind, (x, y) in steps if start != end else steps[::2]:
            place = {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
            buttons = {"button": "left", "buttons": int(kind != "mouseReleased"), "clickCount": 1}
            self.call(
                "Input.dispatchMouseEvent", type=kind, modifiers=modifiers, **place, **buttons
            )
        self.settle()

    def click(self, selector, index=0, modifiers=0):
        self.drag(selector, (0.5, 0.5), (0.5, 0.5), index, modifiers)

    def press(self, *keys, modifiers=0):
        for key in keys:
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            about = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            about["modifiers"] = modifiers
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **about)
            self.call("Input.dispatchKeyEvent", type="keyUp", **about)
            self.settle()

    def type(self, text):
        self.call("Input.insertText", text=text)
        self.settle()

    def screenshot(self):
        """As a PNG's bytes."""
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
