"""What the proxies in front of a test's own Redis share: a loopback port, and threads that pump."""

import socket
import threading
from contextlib import suppress


class Relay:
    """`upstream` is the port for new connections. A subclass has `_requests` and `_replies`."""

    def __init__(self, upstream):
        self.upstream = upstream
        self.connections = 0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                self.connections += 1
                ends = client, socket.create_connection(("127.0.0.1", self.upstream))
                for pump in (self._requests, self._replies):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
