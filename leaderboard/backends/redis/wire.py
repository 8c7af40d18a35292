"""One connection. redis-py opens it and logs in; after that only its socket is used.

That is faster, gives each reply its own time limit, and leaves errors in the server's words.
"""

import asyncio
import os
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from hiredis import Reader, pack_command
from redis import exceptions


class ErrorReply(Exception):
    """The server's own error, code first."""


FAILURES = (ErrorReply, exceptions.RedisError, exceptions.RedisClusterException, OSError)
READ_SIZE = 32768


def is_forbidden(error: Exception) -> bool:
    """By the user's rights, or because the host has taken the command away."""
    return isinstance(error, ErrorReply) and str(error).startswith(("NOPERM", "ERR unknown"))


class Wire:
    def __init__(self, connection: Any, on_loop: bool) -> None:
        # False from a request until its whole reply. Wherever an exception strikes in between,
        # the wire is not used again, so no call can read another's reply.
        self.ready = False
        self._connection = connection
        self._on_loop = on_loop
        self._reader = Reader(protocolError=exceptions.InvalidResponse, replyError=ErrorReply)
        self._buffer: Any = bytearray(0 if on_loop else READ_SIZE)
        self._timeout = 0.0

    async def open(self) -> "Wire":
        if self._on_loop:
            await self._connect_on_loop()
            self._socket = self._connection._writer.get_extra_info("socket")
        else:
            self._connection.connect()
            self._socket = self._connection._sock
        _wires.add(self)
        return self

    async def _connect_on_loop(self) -> None:
        """redis-py logs in through wait_for, which on Python 3.11 can swallow a cancellation."""
        task: Any = asyncio.current_task()
        cancellations = task.cancelling()
        try:
            await self._connection.connect()
        finally:
            if task.cancelling() > cancellations:
                await self.hang_up()
                raise asyncio.CancelledError

    async def ask(self, command: Any, timeout: float, then: Any = None) -> Any:
        """Only bytes: hiredis crashes if a signal handler raises while it formats an int.

        Without a command it waits for a subscription's next message, or the reply to a `then`.
        """
        self.ready = False
        reader, request = self._reader, pack_command(command) if command else b""
        if then:
            request += pack_command(then)
        try:
            if timeout <= 0:
                raise TimeoutError
            if self._on_loop:
                self._connection._writer.write(request)
                async with asyncio.timeout(timeout):
                    while (reply := reader.gets()) is False:
                        if not (data := await self._connection._reader.read(READ_SIZE)):
                            raise ConnectionError("the server closed the connection")
                        reader.feed(data)
            else:
                if timeout != self._timeout:
                    self._socket.settimeout(timeout)
                    self._timeout = timeout
                self._socket.sendall(request)
                while (reply := reader.gets()) is False:
                    if not (size := self._socket.recv_into(self._buffer)):
                        raise ConnectionError("the server closed the connection")
                    reader.feed(self._buffer, 0, size)
        except BaseException:
            await self.hang_up()
            raise
        self.ready = not then
        if type(reply) is ErrorReply:
            raise ErrorReply(*reply.args)  # Raising `reply` would tie this frame in a cycle.
        return reply

    async def hang_up(self) -> None:
        self.ready = False
        with suppress(*FAILURES):
            if not self._on_loop:
                self._connection.disconnect()
            elif self._connection._writer:
                self._connection._writer.transport.abort()  # Closing would wait for a silent peer.
                await self._connection.disconnect(nowait=True)


_wires: WeakSet[Wire] = WeakSet()


def _leave_to_parent() -> None:
    # Closing a loop's socket would also take it off the selector, which the parent shares.
    for wire in _wires:
        wire.ready = False
        with suppress(OSError), open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), wire._socket.fileno(), inheritable=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
