"""Cuts a test's own primary off from its peers, while clients still reach every server."""

import socket
import threading
from contextlib import ExitStack, contextmanager, suppress

from tests.support.servers import wait_for


@contextmanager
def all_silent(nodes):
    with ExitStack() as stack:
        for node in nodes:
            stack.enter_context(node.silent())
        yield


def cut_replication(primary, replica):
    replica.client.config_set("masterauth", "wrong")
    primary.client.client_kill_filter(_type="replica")


def mend_replication(replica):
    replica.client.config_set("masterauth", "")


def _bus_ports(node):
    lines = node.run("CLUSTER", "NODES").splitlines()
    return {
        int(line.split()[1].partition(b"@")[2].partition(b",")[0])
        for line in lines
        if b" connected" in line
    }


def _replicate(nodes):
    infos = [node.client.info("replication") for node in nodes]
    offsets = [
        info[f"slave{n}"]["offset"] >= min(1, info["master_repl_offset"])
        for info in infos
        for n in range(info["connected_slaves"])
    ]
    return sum(offsets) == sum(info["role"] == "slave" for info in infos)


@contextmanager
def cluster_bus(nodes):
    """Gives a function that sets some nodes apart: they and the rest no longer hear each other.

    Those that are only `deaf` are still heard.
    """
    apart, is_heard = set(), [False]

    def set_apart(*side, deaf=False):
        apart.clear()
        apart.update(names[node] for node in side)
        is_heard[0] = deaf

    def relay(source, target, ends):
        with suppress(OSError), source, target:
            while data := source.recv(65536):
                if len(ends) == 1:
                    ends.append(data[40:80])  # Each message names its sender here.
                if (ends[0] in apart) == (ends[1] in apart) or (
                    is_heard[0] and data[40:80] in apart
                ):
                    target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)

    def accept(door, name, port):
        with suppress(OSError):
            while True:
                caller, ends = door.accept()[0], [name]
                try:
                    callee = socket.create_connection(("127.0.0.1", port))
                except OSError:
                    caller.close()
                    continue
                for pair in (caller, callee), (callee, caller):
                    threading.Thread(target=relay, args=(*pair, ends), daemon=True).start()

    with ExitStack() as stack:
        names, ports = {node: node.run("CLUSTER", "MYID") for node in nodes}, set()
        for node in nodes:
            door = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            stack.callback(door.shutdown, socket.SHUT_RDWR)
            bus = int(node.client.config_get("cluster-port")["cluster-port"])
            threading.Thread(target=accept, args=(door, names[node], bus), daemon=True).start()
            node.client.config_set("cluster-announce-bus-port", door.getsockname()[1])
            ports.add(door.getsockname()[1])
        wait_for(lambda: all(_bus_ports(node) == ports for node in nodes))
        wait_for(lambda: _replicate(nodes))  # A replica connects afresh when a port changes.
        yield set_apart
