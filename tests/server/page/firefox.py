"""Drives the system's Firefox by its own Marionette protocol, as Playwright needs a patched one."""

import json
import socket
import subprocess
from contextlib import contextmanager

from tests.support.servers import require, wait_for

ENTER, DOWN = "\ue007", "\ue015"  # As WebDriver names these keys.

PREFERENCES = {
    "marionette.port": 0,  # Any free one, which Firefox writes into its profile.
    "intl.locale.requested": "en-US",
    # Firefox must reach nothing but the test's server, whose address needs no lookup.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()  # Its greeting.
        self._call("NewSession")

    def _receive(self):
        """A message is its length, a colon, and JSON."""
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))

    def _call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def open(self, url):
        self._call("Navigate", url=url)

    def evaluate(self, function, *arguments):
        script = f"return ({function})(...arguments)"
        return self._call("ExecuteScript", script=script, args=arguments)["value"]

    def resize(self, width, height):
        """Sets the size of the page, without the browser's own bars."""
        bars = self.evaluate("() => [outerWidth - innerWidth, outerHeight - innerHeight]")
        self._call("SetWindowRect", width=width + bars[0], height=height + bars[1])
        wait_for(lambda: self.evaluate("() => [innerWidth, innerHeight]") == [width, height])

    def type(self, keys):
        presses = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        self._call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": presses}])

    def focus(self, selector):
        self.evaluate("(selector) => document.querySelector(selector).focus()", selector)

    def texts(self, selector):
        read = "(selector) => [...document.querySelectorAll(selector)].map((it) => it.textContent)"
        return self.evaluate(read, selector)

    def expect(self, selector, texts):
        def check():
            assert self.texts(selector) == texts
            return True

        wait_for(check)


@contextmanager
def started_firefox(profile):
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    program = require("firefox-esr", "firefox-esr")
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port = profile / "MarionetteActivePort"
            wait_for(lambda: port.exists() and port.read_text(), seconds=120)
            address = ("127.0.0.1", int(port.read_text()))
            with socket.create_connection(address, 120) as link, link.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()
