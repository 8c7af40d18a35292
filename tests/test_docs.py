"""Runs every Python example in the manual: a page's blocks in order, in an empty folder."""

import doctest
import os
import re
import subprocess
import sys

import pytest

from tests.support.helpers import ROOT
from tests.support.servers import RedisServer

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE_REDIS = "redis://localhost:6379"


def blocks(page):
    return re.findall(r"^```(python|pycon)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_examples(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    url = EXAMPLE_REDIS
    if any(EXAMPLE_REDIS in code for _, code in blocks(page)):
        server = RedisServer(tmp_path)
        request.addfinalizer(server.kill)
        url = server.url
    names = {"__name__": "example"}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for language, text in blocks(page):
        code = text.replace(EXAMPLE_REDIS, url)
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            test = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            test.globs = names  # Not a copy, or a function would miss later changes to a name.
            assert runner.run(test, clear_globs=False).failed == 0


def test_the_tests_in_the_page_on_testing_pass(tmp_path):
    code = "\n".join(text for _, text in blocks(ROOT / "docs" / "testing.md"))
    (tmp_path / "test_game.py").write_text(code, "utf-8")
    command = [sys.executable, "-m", "pytest", "-q", "-o", f"pythonpath={ROOT}"]
    quick = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=quick, capture_output=True, text=True)
    assert f"{code.count('def test_')} passed" in done.stdout, done.stdout


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def exists(path, anchor):
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    assert [link for link in links if not exists(*link)] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_redis_is_always_started_with_its_append_only_file(page):
    starts = r"(?:^|\$ |docker run .*)(?:redis|valkey)(?:-server|:\w).*|`\w+-server [^`]+`"
    commands = re.findall(starts, page.read_text("utf-8"), re.M)
    assert [command for command in commands if "--appendonly yes" not in command] == []
