"""Copies each async docstring to its blocking twin. Run `make docstrings` after editing one.

An editor reads source and runs nothing, so a `__doc__` that is set on import would not show there.
"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from leaderboard import aio

BLOCKING = Path(__file__).resolve().parents[1] / "leaderboard" / "api" / "blocking"
RULE_LIST = re.compile(r"^Rules, with the default first:\n.*?\n\n", re.DOTALL | re.MULTILINE)

Definition = ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def unawaited(text: str) -> str:
    """The text with its examples in blocking form."""
    text = re.sub(r"\(await ((?:[^()]|\([^()]*\))*)\)\.", r"\1.", text)
    return re.sub(r"\bawait |\basync (?=for |with )|(?<=leaderboard\.)aio\.", "", text)


def docstrings(tree: ast.Module) -> Iterator[tuple[Definition, str]]:
    """Each public definition that has a source, and the docstring that it should have."""
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name == "connect":
            yield node, _doc(aio.connect)
        elif isinstance(node, ast.ClassDef) and node.name == "Leaderboard":
            rules = RULE_LIST.findall(_doc(aio.AsyncStore.board))[0]
            yield node, RULE_LIST.sub(rules, ast.get_docstring(node) or "")
        elif isinstance(node, ast.ClassDef):
            twin = getattr(aio, f"Async{node.name}")
            yield node, _doc(twin)
            for member in node.body:
                if isinstance(member, ast.FunctionDef) and not member.name.startswith("_"):
                    yield member, _doc(getattr(twin, member.name))


def _doc(source: object) -> str:
    return unawaited(inspect.getdoc(source) or "")


def replace_docstring(lines: list[str], node: Definition, text: str) -> None:
    first = node.body[0]
    quoted = f'"""{text}\n"""' if "\n" in text else f'"""{text}"""'
    end = first.end_lineno if ast.get_docstring(node) is not None else first.lineno - 1
    lines[first.lineno - 1 : end] = textwrap.indent(quoted, " " * first.col_offset).split("\n")


def refreshed(source: str) -> str:
    """A blocking module's source, with the docstrings that it should have."""
    lines = source.split("\n")
    for node, text in reversed(list(docstrings(ast.parse(source)))):
        replace_docstring(lines, node, text)
    return "\n".join(lines)


if __name__ == "__main__":
    for path in BLOCKING.glob("*.py"):
        path.write_text(refreshed(path.read_text("utf-8")), "utf-8")
