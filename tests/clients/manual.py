"""The examples of docs/clients.md, and the means to run them."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.helpers import ROOT
from tests.support.servers import require

HERE = Path(__file__).parent
PAGE = (ROOT / "docs/clients.md").read_text(encoding="utf-8")


def example(language, holding=""):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.S | re.M)
    (block,) = (block for block in blocks if holding in block)
    return block


def run(folder, *command):
    """What the command prints. It must succeed."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"PATH": path, "no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def generate(folder, server, command):
    run(folder, "bash", "-ec", command.replace("http://localhost:8000", server.url))


def npm_install(folder, *packages):
    (folder / "package.json").write_text('{"private": true, "type": "module"}')
    run(folder, require("npm", "npm"), "install", "--ignore-scripts", "--no-audit", *packages)
