"""The OpenAPI document suits generators, and Schemathesis holds the running server to it."""

import subprocess
import sys
from pathlib import Path
from typing import Literal

import msgspec
import pytest

from leaderboard.server import openapi
from leaderboard.server.routes import ROUTES
from leaderboard.server.schemas import Schemas
from tests.server.running import BEARER, Board, environment, ok, serve

# Without a board to find, nearly every generated request would end at 404.
CONFIG = """
hooks = "hooks.py"

[parameters]
"path.name" = "arena"
"path.segment" = "country"

[[operations]]
include-operation-id = ["put_board", "alter_board", "drop_board", "freeze", "clear"]
parameters = { "path.name" = "spare" }

[[operations]]
include-operation-id = ["get_entry", "get_around", "get_percentile", "amend", "get_profile"]
parameters = { "path.name" = "arena", "path.key" = "ana" }

[[operations]]
include-tag = ["Leagues", "Tournaments", "Undoing"]
parameters = { "path.name" = "league", "path.key" = "ana" }
"""

# The document shows no request as nullable, but the server still takes null.
HOOKS = """
import json
import schemathesis

@schemathesis.hook
def filter_failure(context, failure, case, response):
    was_accepted = type(failure).__name__ == "AcceptedNegativeData"
    return not (was_accepted and ": null" in json.dumps(case.body, default=repr))
"""


def test_the_document_describes_every_route_of_the_api(on_file):
    paths = ok(on_file.anyone.get("/v1/openapi.json"))["paths"]
    operations = [operation for path in paths.values() for operation in path.values()]
    assert len({each["operationId"] for each in operations}) == sum(bool(r.tag) for r in ROUTES)
    assert all(each["summary"] for each in operations)


DOCUMENT = openapi.document(ROUTES, "")
NAMED = DOCUMENT["components"]["schemas"]
OPERATIONS = [operation for path in DOCUMENT["paths"].values() for operation in path.values()]


def schemas_in(value):
    """Every object in this part of the document, and in the schemas that it refers to."""
    if isinstance(value, dict):
        yield value
        yield from schemas_in(NAMED.get(value.get("$ref", "").rpartition("/")[2]))
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from schemas_in(each)


def test_the_players_api_is_not_in_the_document():
    assert {path for path in DOCUMENT["paths"] if not path.startswith("/v1/")} == {
        "/healthz",
        "/metrics",
    }


def test_no_request_is_nullable():
    requests = [[each["parameters"], each.get("requestBody")] for each in OPERATIONS]
    assert {"type": "null"} not in list(schemas_in(requests))


def test_no_field_has_a_default_that_would_make_it_required():
    assert [each for each in schemas_in(NAMED) if "default" in each] == []


def test_an_integer_has_64_bits_unless_it_is_bounded():
    for schema in schemas_in(OPERATIONS):
        if schema.get("type") == "integer" and schema is not NAMED["IntegerValue"]["allOf"][0]:
            assert schema["format"] == "int64" or schema["maximum"] < 2**31


def test_no_union_becomes_a_class():
    for schema in schemas_in(OPERATIONS):
        if "anyOf" in schema:
            assert schema["anyOf"][1:] == [{"type": "null"}]
        if "oneOf" in schema:
            assert schema["allOf"] == [{}]


def test_a_new_field_gets_a_form_for_generators():
    class New(msgspec.Struct):
        share: int | Literal["all"] | None = None
        flag: bool | msgspec.UnsetType = msgspec.UNSET
        off: bool = False

    schemas = Schemas()
    schemas.of_request(New)
    integer = {"$ref": "#/components/schemas/IntegerValue", "format": "int64"}
    assert schemas.named["New"]["properties"] == {
        "share": {"allOf": [{}], "oneOf": [integer, {"type": "string", "enum": ["all"]}]},
        "flag": {"$ref": "#/components/schemas/BooleanValue"},
        "off": {"type": "boolean"},
    }
    with pytest.raises(TypeError, match="New has two schemas"):
        schemas.of_response(New)


@pytest.mark.slow
def test_schemathesis_finds_nothing(tmp_path):
    pytest.importorskip("schemathesis")
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    (tmp_path / "hooks.py").write_text(HOOKS)
    with serve(tmp_path) as server:
        board = Board(server, "arena", {"bo": 2.5}, cycle="yearly", segments=["country"])
        board.submit("ana", 1, segments={"country": "tr"}, data={"replay": 1})
        league = {"cycle": "yearly", "tiers": ["low"], "size": 2, "attempts": 3, "history": 600}
        Board(server, "league", {"ana": 1}, **league)
        ok(server.admin.put("/v1/players/ana/profile", json={"name": "Ana"}), 204)
        command = [
            Path(sys.executable).with_name("schemathesis"),
            *("run", f"{server.url}/v1/openapi.json", "--url", server.url, "--no-color"),
            *("--header", f"Authorization: {BEARER['Authorization']}"),
            *(
                "--phases",
                "coverage,fuzzing",
                "--max-examples",
                "10",
                "--seed",
                "1",
                "--checks",
                "all",
            ),
            # Whether a key, a score or a cursor is right depends on the board, not on a schema.
            *("--exclude-checks", "positive_data_acceptance"),
            *("--exclude-operation-id", "watch"),  # It never ends.
            *("--exclude-tag", "Players"),  # They refuse the server's token.
            *("--suppress-health-check", "all"),
        ]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment(), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout
        assert server.errors() == ""
