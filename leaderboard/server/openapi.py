"""The OpenAPI document, made from the same routes and types that serve requests."""

import inspect
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from leaderboard import __version__
from leaderboard.server.access import Access
from leaderboard.server.request_types import Text
from leaderboard.server.response_types import Changes, Committed, Problem, Result, Results
from leaderboard.server.routing import Route
from leaderboard.server.schemas import Json, Schemas

_DESCRIPTION = (
    "An integer key beyond ±2^53 is sent as text, and any integer key is accepted as text. "
    "No request needs null: to take a value away, name its field in `clear`."
)
_PROBLEMS = {
    400: "The input was refused, and nothing changed.",
    401: "The token is missing, wrong or expired.",
    403: "This token, web page or machine may not make the request.",
    404: "No such board, player or submit.",
    408: "The body took too long to arrive.",
    409: "The board is closed or has other rules, or the player's score or attempts forbid it.",
    410: "The changes after this cursor have expired, or were undone.",
    413: "The body is too large.",
    414: "The query is too long.",
    429: "Too many event streams are open, or a player calls too often or sends too much.",
    503: "The store is unavailable. A write may have applied: retry with the same Idempotency-Key.",
}


def document(routes: Sequence[Route], root: str) -> Json:
    schemas = Schemas()
    paths: dict[str, Json] = {}
    for route in routes:
        if route.tag:
            paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, schemas)
    problem = {"application/problem+json": {"schema": schemas.of_response(Problem)}}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Leaderboard",
            "version": __version__,
            "summary": "Exact live ranks.",
            "description": _DESCRIPTION,
        },
        "servers": [{"url": root or "/"}],
        "paths": paths,
        "components": {
            "schemas": schemas.named,
            "responses": {
                str(status): {"description": meaning, "content": problem}
                for status, meaning in _PROBLEMS.items()
            },
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer"},
                "player": {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"},
            },
        },
    }


def _operation(route: Route, schemas: Schemas) -> Json:
    summary, _, description = (inspect.getdoc(route.handler) or "").partition("\n\n")
    operation = {
        "operationId": route.handler.__name__,
        "tags": [route.tag],
        "summary": summary,
        "description": description,
        "security": _security(route),
        "parameters": _parameters(route, schemas),
        "responses": _responses(route, schemas),
    }
    if route.body:
        fields = () if route.body is Any else msgspec.structs.fields(route.body)
        operation["requestBody"] = {
            "required": route.body is Any or any(field.required for field in fields),
            "content": {"application/json": {"schema": schemas.of_request(route.body)}},
        }
    return operation


def _security(route: Route) -> list[Json]:
    ways: dict[Access, list[Json]] = {
        Access.READ: [{}, {"token": []}],
        Access.TOKEN: [{"token": []}],
    }
    return ways.get(route.access, []) + ([{"player": []}] if route.players else [])


def _parameters(route: Route, schemas: Schemas) -> list[Json]:
    text = schemas.of_request(Text)
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string", "minLength": 1}}
        for name in re.findall(r"\{(\w+)\}", route.path)
    ]
    for field in msgspec.structs.fields(route.query) if route.query else ():
        schema = schemas.of_request(field.type)
        if field.default not in (None, (), msgspec.NODEFAULT):
            schema["default"] = field.default
        parameters.append(
            {
                "name": field.name,
                "in": "query",
                "required": field.required,
                "description": schema.pop("description", ""),
                "schema": schema,
            }
        )
    if route.idempotent:
        meaning = "Makes the submit apply once. A repeat gets the first answer."
        parameters.append(
            {"name": "Idempotency-Key", "in": "header", "description": meaning, "schema": text}
        )
    return parameters


def _responses(route: Route, schemas: Schemas) -> Json:
    declared = route.responses or {200: {"application/json": route.returns}}
    responses: Json = {"204": {"description": "Done."}}
    if route.returns is not type(None):
        responses = {
            str(status): {
                "description": "Created." if status == 201 else "The answer.",
                "content": {
                    name: {"schema": schemas.of_response(kind)} for name, kind in kinds.items()
                },
            }
            for status, kinds in declared.items()
        }
    if route.versioned:
        responses["200"]["headers"] = {"ETag": {"required": True, "schema": {"type": "string"}}}
        responses["304"] = {"description": "The ETag in If-None-Match is still good."}
    if route.idempotent and route.returns in (Result, Results, Committed):
        replayed = {"description": "On a repeat.", "schema": {"type": "string", "const": "true"}}
        responses["200"]["headers"] = {"Idempotent-Replayed": replayed}
    statuses = {503} if route.access is Access.OPEN else {400, 401, 403, 404, 409, 414, 429, 503}
    if route.body:
        statuses |= {408, 413}
    if route.returns is Changes:
        statuses.add(410)
    return responses | {
        str(status): {"$ref": f"#/components/responses/{status}"} for status in sorted(statuses)
    }
