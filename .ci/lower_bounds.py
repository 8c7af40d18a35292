"""Prints a pin for each lower bound in pyproject.toml: the build's, the library's, the extras'."""

import re
import sys
import tomllib
from pathlib import Path

UNBOUNDED = {"tzdata"}  # Data, of which any release will do.

settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
project = settings["project"]
requirements = settings["build-system"]["requires"] + project["dependencies"]
for extra in ("redis", "cli", "server"):
    requirements += project["optional-dependencies"][extra]

for requirement in sorted(set(requirements)):
    if bound := re.fullmatch(r"([\w.-]+)>=([\w.]+)(,<[\w.]+)?", requirement):
        print(f"{bound[1]}=={bound[2]}")
    elif requirement in UNBOUNDED:
        print(requirement)
    else:
        sys.exit(f"pyproject.toml: write {requirement!r} as name>=version, or name>=version,<limit")
