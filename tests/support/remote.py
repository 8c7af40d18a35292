"""Another Python process that runs what it is sent. Values travel as JSON."""

import ast
import faulthandler
import json
import os
import queue
import subprocess
import sys
import textwrap
import threading
import traceback
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIFETIME = 1800  # Seconds, after which a process that was left behind ends by itself.


def environment(*first_on_the_path):
    clean = {name: value for name, value in os.environ.items() if "LEADERBOARD" not in name}
    return clean | {"PYTHONPATH": os.pathsep.join(map(str, [*first_on_the_path, ROOT]))}


def command_line(*arguments):
    """What `leaderboard` prints for these arguments. It must succeed."""
    command = [sys.executable, "-m", "leaderboard", *map(str, arguments)]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def store_options(address):
    """The command line's words for a `Place`'s address."""
    target, options = address
    prefix = ["--prefix", options["prefix"]] if "prefix" in options else []
    return ["--store", str(target), *prefix]


class Remote:
    """`remote(code, **names)` gives the value of the code's last line, or raises its error.

    `release` is a folder with another version of the library.
    """

    def __init__(self, release=ROOT):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "tests.support.remote"],
            cwd=release,
            env=environment(release),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._lines = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        with self.process.stdout as lines:
            for line in lines:
                self._lines.put(json.loads(line))
        self._lines.put({"error": "EOFError", "text": "the process ended"})

    def send(self, code, **names):
        print(json.dumps([code, names], default=str), file=self.process.stdin, flush=True)

    def answer(self, seconds=120):
        """The next value: one given to `say`, or that of the code."""
        import leaderboard

        try:
            reply = self._lines.get(timeout=seconds)
        except queue.Empty:
            raise AssertionError(f"the process hangs: no answer in {seconds} s") from None
        if reply.get("error") == "EOFError":
            raise EOFError(reply["text"])
        if "error" in reply:
            raise getattr(leaderboard, reply["error"], AssertionError)(reply["text"])
        return reply["value"]

    def __call__(self, code, **names):
        self.send(code, **names)
        return self.answer()

    def start(self, function, *args):
        """Begin to run a module's function there."""
        code = f"from {function.__module__} import {function.__name__} as function\nfunction(*args)"
        self.send(code, args=args)

    def call(self, function, *args, seconds=120):
        self.start(function, *args)
        return self.answer(seconds)

    def connect(self, target, **options):
        """Open a store there, as `store`."""
        code = "import leaderboard\nstore = leaderboard.connect(target, **options)"
        self(code, target=target, options=options)
        return self

    def kill(self):
        """Send SIGKILL, and give the values that it had said and nobody had read."""
        self.process.kill()
        self.process.wait()
        said = []
        with suppress(EOFError):
            while True:
                said.append(self.answer())
        return said

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()


def in_all(remotes, code, **names):
    """Run the code in all at once, each with its `number`, and give their answers."""
    for number, remote in enumerate(remotes):
        remote.send(code, number=number, **names)
    return [remote.answer() for remote in remotes]


def _serve():
    faulthandler.enable()
    watchdog = threading.Timer(LIFETIME, os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    replies = os.dup(1)
    os.dup2(2, 1)

    def reply(**message):
        os.write(replies, json.dumps(message, default=repr).encode() + b"\n")

    scope = {"say": lambda value: reply(value=value)}
    for line in sys.stdin:
        code, names = json.loads(line)
        scope.update(names)
        try:
            tree = ast.parse(textwrap.dedent(code))
            last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else None
            exec(compile(tree, "<sent>", "exec"), scope)
            reply(value=last and eval(compile(ast.Expression(last), "<sent>", "eval"), scope))
        except Exception as error:
            reply(error=type(error).__name__, text=traceback.format_exc(-4))


if __name__ == "__main__":
    _serve()
