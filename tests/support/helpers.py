import csv
import subprocess
import sys
import textwrap
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


class Clock:
    """Stands still until it is moved. It starts on the Wednesday of 2026-W53."""

    def __init__(self):
        self.now = utc(2026, 12, 30, 12)

    def __call__(self):
        return self.now.timestamp()

    def advance(self, **duration):
        self.now += timedelta(**duration)

    def ago(self, **duration):
        return self.now - timedelta(**duration)


def keys(entries):
    return [entry.key for entry in entries]


def ranks(entries):
    return [entry.rank for entry in entries]


def scores(entries):
    return [(entry.key, entry.score) for entry in entries]


def shared_file(name):
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"needs ../shared/{name}, outside data that is not part of the project")
    return path


def shared_rows(name):
    with shared_file(f"data/{name}").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def python(code, *args):
    """Start a Python process with text pipes."""
    return subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(code), *map(str, args)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def output_of(process):
    text, _ = process.communicate(timeout=120)
    assert process.returncode == 0
    return text
