"""Real server processes on free loopback ports."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from urllib.parse import quote

import httpx

from leaderboard.server import create_app
from tests.support.helpers import ROOT

TOKEN = "s3cret"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
SECRET = "long-enough-to-sign-player-tokens"
WITH_LIMITS = """
import multiprocessing, leaderboard.__main__, leaderboard.server.limits
multiprocessing.set_start_method("fork")
vars(leaderboard.server.limits).update(%r)
leaderboard.__main__.main()
"""


def environment(token=TOKEN):
    clean = {name: value for name, value in os.environ.items() if "LEADERBOARD" not in name}
    return clean | {"PYTHONPATH": str(ROOT)} | ({"LEADERBOARD_TOKEN": token} if token else {})


class Server:
    """Runs Python with these arguments, and waits for the line that gives its URL."""

    def __init__(self, folder, *arguments, token=TOKEN, python=sys.executable):
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.process = subprocess.Popen(
            [python, *map(str, arguments)],
            cwd=folder,
            env=environment(token),
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            start_new_session=True,
        )
        self.greeting = self.process.stdout.readline()
        found = re.search(r"http://\S+:(\d+)$", self.greeting)
        assert found, self.greeting + self.errors()
        self.port = int(found[1])
        self.url = f"http://127.0.0.1:{self.port}"
        self.anyone = client(self.url)
        self.admin = client(self.url, bearer(token or TOKEN))
        self.read_token = ""
        if "serve" in arguments:
            self.greeting += self.process.stdout.readline()
            if "Reads and writes need" in self.greeting:
                self.greeting += self.process.stdout.readline()
                self.link = self.greeting.split()[-1]
                self.read_token = self.link.partition("#read=")[2]
        # As a visitor who was given the printed link.
        self.reader = client(self.url, bearer(self.read_token) if self.read_token else None)

    def page_url(self, query=""):
        return f"{self.url}/{query}" + (f"#read={self.read_token}" if self.read_token else "")

    def raw_get(self, path, receive_buffer=None):
        """A connection on which the reader has asked for this path."""
        token = f"Authorization: Bearer {self.read_token}\r\n" if self.read_token else ""
        request = f"GET {path} HTTP/1.1\r\nHost: localhost\r\n{token}\r\n"
        return self.raw(request.encode(), receive_buffer)

    def log(self):
        """Read without moving the file's position, at which the server writes."""
        return os.pread(self._log.fileno(), 2**26, 0).decode()

    def errors(self):
        return re.sub(r"(?m)^\S+ (INFO|WARNING) .*\n", "", self.log())

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    @contextmanager
    def raw(self, request, receive_buffer=None):
        """A connection on which these exact bytes were sent."""
        with socket.socket() as connection:
            if receive_buffer:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
            connection.settimeout(30)
            connection.connect(("127.0.0.1", self.port))
            connection.sendall(request)
            yield connection

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.anyone.close()
        self.reader.close()
        self.admin.close()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)  # The group that was started above.
        self.process.wait()
        self.process.stdout.close()
        self._log.close()


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def client(url, headers=None):
    return httpx.Client(base_url=url, headers=headers, timeout=30, trust_env=False, verify=False)


def serve(folder, *options, store="memory://", port=0, token=TOKEN, limits=None):
    """`limits` replaces values in `server.limits`, such as times that a busy machine could miss."""
    program = ("-c", WITH_LIMITS % limits) if limits else ("-m", "leaderboard")
    command = (*program, "serve", "--port", port, *(("--store", store) if store else ()))
    return Server(folder, *command, *options, token=token)


def in_process(store, headers=None, **options):
    """An async client of the app, with no socket between them."""
    transport = httpx.ASGITransport(create_app(store, token=SECRET, **options))
    return httpx.AsyncClient(transport=transport, base_url="http://game", headers=headers)


def refused_start(folder, *options, token=TOKEN):
    """The one line with which `leaderboard serve` gives up."""
    command = [sys.executable, "-m", "leaderboard", "serve", "--port", "0", *map(str, options)]
    done = subprocess.run(
        command, cwd=folder, env=environment(token), capture_output=True, text=True, timeout=60
    )
    assert done.returncode != 0
    (line,) = (done.stdout + done.stderr).splitlines()
    return line


def filled(route, **values):
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], "x"), route.path)


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def problem(response, status, code=None):
    """The detail of a well-formed problem."""
    body = ok(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert body["status"] == status
    assert code in (None, body["code"])
    return body["detail"]


class Board:
    """One board's URLs."""

    def __init__(self, server, name, scores=(), **rules):
        self.server, self.name = server, name
        self.path = f"/v1/boards/{quote(name, safe='')}"
        ok(server.admin.put(self.path, json=rules), 201)
        if scores:
            items = [{"key": key, "score": score} for key, score in dict(scores).items()]
            ok(self.send("POST", "/batch", {"scores": items}))

    def get(self, path="", headers=None, **query):
        return self.server.reader.get(self.path + path, params=query, headers=headers)

    def send(self, method, path="", body=None, headers=None, **query):
        admin = self.server.admin
        return admin.request(method, self.path + path, json=body, params=query, headers=headers)

    def submit(self, key, score, **options):
        return ok(self.send("POST", "/scores", {"key": key, "score": score, **options}))

    def keys(self, path="/entries", **query):
        return keys(ok(self.get(path, **query)))

    @contextmanager
    def events(self, **query):
        with self.server.reader.stream("GET", self.path + "/events", params=query) as response:
            assert response.headers["content-type"] == "text/event-stream", response.read()
            yield events(response)


def keys(answer):
    return [entry["key"] for entry in answer["entries"]]


def events(response):
    return (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: "))
