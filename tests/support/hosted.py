"""A loopback proxy in front of a test's own Redis, which applies the rules of hosted services."""

import re
import socket
from contextlib import suppress

from hiredis import Reader, pack_command

from tests.support.relay import Relay

PUB_SUB = {b"SUBSCRIBE", b"SSUBSCRIBE", b"PSUBSCRIBE", b"PUBLISH", b"SPUBLISH", b"PUBSUB"}


def keys_of(command):
    return command[3 : 3 + int(command[2])] if command[0].startswith(b"EVAL") else []


def hashes_the_last_braces(command):
    tags = {re.fullmatch(rb"(?s).*\{(.*)\}.*", key)[1] for key in keys_of(command)}
    return len(tags) > 1 and b"CROSSSLOT Keys in request don't hash to the same slot"


def has_no_pub_sub(command):
    return command[0] in PUB_SUB and b"ERR unknown command"


def takes_3999_arguments(command):
    return len(command) > 3999 and b"ERR too many arguments"


def forbids_wait(command):
    return command[0] == b"WAIT" and b"ERR command is not allowed"


def without_replication_ids(reply):
    """Keeps the reply's length."""
    return reply.replace(b"master_replid", b"x" * 13)


class Service(Relay):
    """A rule gives a command's error, if it has one."""

    def __init__(self, upstream, *rules, rewrite=bytes):
        self.keys, self.refusals = set(), []
        self._rules, self.rewrite = rules, rewrite
        super().__init__(upstream)

    def _requests(self, client, server):
        reader = Reader()
        with suppress(OSError), client, server:
            while data := client.recv(65536):
                reader.feed(data)
                while command := reader.gets():
                    self.keys.update(keys_of(command))
                    if error := next(filter(None, (rule(command) for rule in self._rules)), None):
                        self.refusals.append(error)
                        client.sendall(b"-%b\r\n" % error)
                    else:
                        server.sendall(pack_command(tuple(command)))
            server.shutdown(socket.SHUT_RDWR)

    def _replies(self, client, server):
        with suppress(OSError):
            while data := server.recv(65536):
                client.sendall(self.rewrite(data))
            client.shutdown(socket.SHUT_RDWR)
