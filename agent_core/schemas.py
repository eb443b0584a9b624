"""JSON schemas for a model to fill in."""

from functools import cache
from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]

_NOT_FOR_A_MODEL = ("title", "$schema", "$defs", "definitions")


def closed(fields: dict[str, Schema]) -> Schema:
    """An object with just these fields, all required: the form that all providers accept."""
    shape = {"properties": fields, "required": [*fields], "additionalProperties": False}
    return {"type": "object", **shape}


def strict(schema: Schema) -> Schema:
    """With every object `closed`, and no defaults."""
    schema = {key: value for key, value in schema.items() if key != "default"}
    if "items" in schema:
        return schema | {"items": strict(schema["items"])}
    if "properties" in schema:
        return schema | closed({name: strict(one) for name, one in schema["properties"].items()})
    return schema


@cache
def compact_schema(model: type[BaseModel]) -> Schema:
    """Pydantic's schema without what costs tokens and tells a model nothing."""
    return compacted(model.model_json_schema())


def compacted(schema: Schema) -> Schema:
    """Any JSON schema of arguments, with its references written out."""
    top = _compact(schema, schema, ())
    top.pop("description", None)
    return top


def _compact(schema: Schema | bool, root: Schema, inside: tuple[str, ...]) -> Schema:
    if isinstance(schema, bool):
        return {}
    schema = {key: value for key, value in schema.items() if key not in _NOT_FOR_A_MODEL}
    if reference := schema.pop("$ref", None):
        if reference in inside:  # providers reject recursive schemas
            return {"type": "object"}
        target: Any = root
        for step in reference.split("/")[1:]:
            target = target[int(step) if isinstance(target, list) else step]
        return _compact({**target, **schema}, root, (*inside, reference))
    if schema.get("default", ...) is None:
        del schema["default"]
        choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
        if len(choices) == 1:
            del schema["anyOf"]
            return _compact({**choices[0], **schema}, root, inside)
    for key, value in schema.items():
        if key == "properties":
            schema[key] = {name: _compact(one, root, inside) for name, one in value.items()}
        elif key in ("allOf", "anyOf", "oneOf", "prefixItems"):
            schema[key] = [_compact(one, root, inside) for one in value]
        elif key in ("items", "additionalProperties") and isinstance(value, dict):
            schema[key] = _compact(value, root, inside)
    return schema
