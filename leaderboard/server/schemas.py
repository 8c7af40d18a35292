"""The JSON Schemas of requests and responses, in forms that client generators get right.

msgspec writes a schema for each type, and this module rewrites it. Each rewrite avoids one fault
of openapi-generator's C# or of openapi-typescript. `tests/clients/` runs both.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{name}"
_NULL = {"type": "null"}
_SCALARS = ("boolean", "integer", "number", "string")


class Schemas:
    """Makes schemas, and collects in `named` the ones that they refer to."""

    def __init__(self) -> None:
        self.named: Json = {}

    def of_request(self, kind: Any) -> Json:
        """No field is nullable, as C# sends null for each nullable field that was not set."""
        return self._of(kind, in_request=True)

    def of_response(self, kind: Any) -> Json:
        return self._of(kind, in_request=False)

    def _of(self, kind: Any, in_request: bool) -> Json:
        (schema,), structs = msgspec.json.schema_components([kind], ref_template=_REFERENCE)
        for name, struct in structs.items():
            self._add(name, self._struct(struct, in_request))
        return self._value(schema, in_request)

    def _add(self, name: str, schema: Json) -> Json:
        if self.named.setdefault(name, schema) != schema:
            raise TypeError(f"{name} has two schemas: give requests and responses a type each")
        return {"$ref": _REFERENCE.format(name=name)}

    def _struct(self, struct: Json, in_request: bool) -> Json:
        fields = {}
        for name, declared in struct["properties"].items():
            # TypeScript makes a field required if it has a default.
            default = declared.pop("default", None)
            field = self._value(declared, in_request)
            if in_request and name not in struct.get("required", ()):
                if _zero_differs_from_unset(field, default) or _is_any(field):
                    field = self._boxed(field)
                if default:
                    said = f"By default {msgspec.json.encode(default).decode()}."
                    field["description"] = f"{field.get('description', '')} {said}".strip()
            fields[name] = field
        return struct | {"properties": fields}

    def _value(self, schema: Json, in_request: bool) -> Json:
        if "anyOf" in schema:
            return self._union(schema, in_request)
        schema = dict(schema)
        for part in ("items", "additionalProperties"):
            if isinstance(schema.get(part), dict):
                schema[part] = self._value(schema[part], in_request)
        if schema.get("type") == "object":  # Or TypeScript allows it no fields.
            schema.setdefault("additionalProperties", True)
        if "enum" in schema:
            schema["type"] = "string"
        if schema.get("type") == "integer":  # Without a format, C# has 32 bits.
            schema["format"] = "int32" if schema.get("maximum", 2**31) < 2**31 else "int64"
        if schema.get("type") == "number":
            schema["format"] = "double"
        return schema

    def _union(self, schema: Json, in_request: bool) -> Json:
        members = list(_members(schema))
        choices = [self._value(each, in_request) for each in members if each != _NULL]
        if {"integer", "number"} <= {each.get("type") for each in choices}:
            # A number without a format is C#'s decimal, which prints all 16 digits of a score.
            others = [each for each in choices if each.get("type") not in ("integer", "number")]
            choices = [{"type": "number"}, *others]
        if len(choices) == 1:
            (union,) = choices
        else:
            # For a bare oneOf, C# gets a class that cannot read a 64-bit integer. The empty allOf
            # allows the same values, and makes it use `object`. TypeScript then keeps the union
            # only if a choice is more than a bare scalar, so those are boxed.
            boxed = [self._boxed(each) if _is_scalar(each) else each for each in choices]
            union = {"allOf": [{}], "oneOf": boxed}
        if _NULL in members and not in_request:
            union = {"anyOf": [union, _NULL]}
        return union | {word: value for word, value in schema.items() if word != "anyOf"}

    def _boxed(self, schema: Json) -> Json:
        """The same values by reference. C# holds them as an `object`, and sends it only if set."""
        kind = {"type": schema["type"]} if "type" in schema else {}
        reference = self._add(f"{kind.get('type', 'any').title()}Value", {"allOf": [kind]})
        return reference | {word: value for word, value in schema.items() if word != "type"}


def _members(union: Json) -> Iterator[Json]:
    for member in union["anyOf"]:
        yield from _members(member) if "anyOf" in member else [member]


def _is_scalar(schema: Json) -> bool:
    return schema.get("type") in _SCALARS and "enum" not in schema


def _is_any(schema: Json) -> bool:
    """C# takes a field of any type for nullable."""
    return schema.keys() <= {"description"}


def _zero_differs_from_unset(schema: Json, default: object) -> bool:
    """C# cannot tell the two apart: it sends a bool that was not set, and leaves out a 0."""
    if schema.get("type") not in ("boolean", "integer", "number") or default == 0:
        return False
    return bool(schema.get("minimum", 0) <= 0 and schema.get("exclusiveMinimum", -1) < 0)
