"""JSON schemas in the forms that providers take. One that they reject fails the whole request.

A schema is only ever loosened here: the tool, or its server, still checks the arguments.
"""

import json
from collections.abc import Iterator
from typing import Any

from agent_core.events import Message
from agent_core.schemas import Schema

# Anthropic compiles a reply's schema into a grammar, and refuses one with more than these.
MOST_OPTIONAL = 24
MOST_UNIONS = 16

_COMBINATORS = ("allOf", "anyOf", "oneOf")
_NOT_AT_THE_TOP = (*_COMBINATORS, "enum", "const", "not")


def tool_parameters(schema: Schema) -> Schema:
    """A plain object, with no alternatives at the top."""
    return _flattened(repaired(schema))


def repaired(schema: Schema) -> Schema:
    """Every array has one schema for its `items`, and `required` is a list, at any depth."""
    schema = dict(schema)
    if not isinstance(schema.get("required", []), list):  # draft 3 had it as a flag
        del schema["required"]
    if "array" in _types(schema):
        items = schema.get("items")
        if not isinstance(items, dict):
            members = items if isinstance(items, list) else schema.get("prefixItems")
            schema["items"] = _any_of(members) if members else {}
    for key, value in schema.items():
        if key == "properties" and isinstance(value, dict):
            schema[key] = {name: _repaired_if_schema(one) for name, one in value.items()}
        elif key in (*_COMBINATORS, "prefixItems") and isinstance(value, list):
            schema[key] = [_repaired_if_schema(one) for one in value]
        elif key in ("items", "additionalProperties"):
            schema[key] = _repaired_if_schema(value)
    return schema


def described_in_words(function: Schema) -> Schema:
    """A tool that takes any object, with its real schema in its description."""
    arguments = f"Its arguments follow this JSON schema: {json.dumps(function['parameters'])}"
    return {
        **function,
        "description": f"{function.get('description', '')}\n{arguments}".strip(),
        "parameters": {"type": "object", "properties": {}, "additionalProperties": True},
    }


def claude_can_compile(schema: Schema) -> bool:
    fields = [
        (field, name in one.get("required", ()))
        for one in _subschemas(schema)
        for name, field in one.get("properties", {}).items()
    ]
    optional = sum(not required for _, required in fields)
    unions = sum(_is_union(field) for field, _ in fields)
    return optional <= MOST_OPTIONAL and unions <= MOST_UNIONS


def with_schema_in_prompt(messages: list[Message], schema: Schema) -> list[Message]:
    """For a provider that can't enforce `schema`. In the instructions, it is cached with them."""
    request = f"Reply with one JSON object of this schema, and nothing else: {json.dumps(schema)}"
    first, *rest = messages
    if first["role"] == "system" and isinstance(first["content"], str):
        return [{**first, "content": f"{first['content']}\n\n{request}"}, *rest]
    return [{"role": "system", "content": request}, *messages]


def _flattened(schema: Schema) -> Schema:
    """The fields of all branches side by side. What each branch requires is put into words."""
    flat = {key: value for key, value in schema.items() if key not in _NOT_AT_THE_TOP}
    variants: dict[str, list[Any]] = {}
    required = list(schema.get("required", ()))
    notes = [schema.get("description", "")]
    for combinator in _COMBINATORS:
        branches = [_flattened(one) for one in schema.get(combinator, ()) if isinstance(one, dict)]
        for branch in branches:
            for name, field in branch["properties"].items():
                variants.setdefault(name, []).append(field)
        needs = [branch.get("required", []) for branch in branches]
        if combinator == "allOf":
            required += [name for names in needs for name in names]
        elif needs:
            required += [name for name in needs[0] if all(name in names for names in needs)]
            choices = dict.fromkeys(" and ".join(names) for names in needs)
            if all(choices) and len(choices) > 1:
                notes.append(f"Give {', or '.join(choices)}.")
    merged = {name: _any_of(fields) for name, fields in variants.items()}
    flat |= {"type": "object", "properties": merged | (schema.get("properties") or {})}
    if required:
        flat["required"] = list(dict.fromkeys(required))
    if description := " ".join(filter(None, notes)):
        flat["description"] = description
    return flat


def _any_of(schemas: list[Any]) -> Any:
    distinct = [one for index, one in enumerate(schemas) if one not in schemas[:index]]
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _repaired_if_schema(value: Any) -> Any:
    return repaired(value) if isinstance(value, dict) else value


def _types(schema: Schema) -> list[Any]:
    stated = schema.get("type")
    return stated if isinstance(stated, list) else [stated]


def _is_union(field: Any) -> bool:
    return isinstance(field, dict) and (
        "anyOf" in field or "oneOf" in field or len(_types(field)) > 1
    )


def _subschemas(schema: Any) -> Iterator[Schema]:
    if isinstance(schema, dict):
        yield schema
        branches = [one for combinator in _COMBINATORS for one in schema.get(combinator, ())]
        for inner in (schema.get("items"), *schema.get("properties", {}).values(), *branches):
            yield from _subschemas(inner)
