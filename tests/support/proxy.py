"""A loopback proxy in front of a test's own Redis, which counts scripts and can lose a reply."""

import socket
from contextlib import suppress

from hiredis import Reader

from tests.support.relay import Relay


class Proxy(Relay):
    def __init__(self, upstream):
        self.scripts = self.most_arguments = 0
        self.losses = []  # For the next scripts in turn: "hang up", "stay silent" or None.
        self._fates = {}  # By connection, once it is to lose a reply.
        super().__init__(upstream)

    def _requests(self, client, server):
        commands = Reader()
        with suppress(OSError), client, server:
            while data := client.recv(65536):
                commands.feed(data)
                while command := commands.gets():
                    self.most_arguments = max(self.most_arguments, len(command))
                self.scripts += data.count(b"\r\nEVAL")
                if b"\r\nEVAL" in data and self.losses and (fate := self.losses.pop(0)):
                    self._fates.setdefault(client, fate)
                server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)

    def _replies(self, client, server):
        with suppress(OSError):
            while data := server.recv(65536):
                if client not in self._fates:
                    client.sendall(data)
                elif self._fates[client] == "hang up":
                    break
            client.shutdown(socket.SHUT_RDWR)
