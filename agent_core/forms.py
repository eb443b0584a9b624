"""The fields of a form that an MCP server asks the user to fill in."""

import math
from dataclasses import dataclass
from typing import Any

from agent_core.errors import DeskhandError

MOST_FIELDS = 30
_YES_NO = {"Yes": True, "No": False}


@dataclass(frozen=True)
class FormField:
    name: str
    schema: dict[str, Any]
    required: bool

    @property
    def title(self) -> str:
        return str(self.schema.get("title") or self.name)

    @property
    def description(self) -> str:
        return str(self.schema.get("description") or "")

    @property
    def takes_several(self) -> bool:
        return self.schema.get("type") == "array"

    @property
    def choices(self) -> dict[str, Any]:
        """Each value by what it is called. Empty if anything may be typed."""
        if self.schema.get("type") == "boolean":
            return dict(_YES_NO)
        own = (self.schema.get("items") or {}) if self.takes_several else self.schema
        titled = [one for one in own.get("oneOf") or own.get("anyOf") or () if "const" in one]
        named = {str(one.get("title", one["const"])): one["const"] for one in titled}
        return named or {str(value): value for value in own.get("enum", ())}

    @property
    def default(self) -> list[str]:
        """As `value_of` takes it."""
        given = self.schema.get("default")
        names = {repr(value): name for name, value in self.choices.items()}
        values = given if isinstance(given, list) else [] if given is None else [given]
        return [names.get(repr(value), str(value)) for value in values]

    def value_of(self, texts: list[str]) -> Any:
        """Of what was typed or chosen. None if that is nothing."""
        if not (texts := [text.strip() for text in texts if text.strip()]):
            if self.required:
                raise DeskhandError(f"{self.title} is needed.")
            return None
        values = [self._one(text) for text in texts]
        return values if self.takes_several else values[0]

    def _one(self, text: str) -> Any:
        if choices := self.choices:
            for name in (text, *(name for name in choices if name.casefold() == text.casefold())):
                if name in choices:
                    return choices[name]
            raise DeskhandError(f"{self.title} must be one of: {', '.join(choices)}.")
        if (kind := self.schema.get("type")) not in ("integer", "number"):
            return text
        low, high = self.schema.get("minimum", -math.inf), self.schema.get("maximum", math.inf)
        try:
            number = int(text) if kind == "integer" else float(text)
        except ValueError:
            example = "a whole number" if kind == "integer" else "a number, such as 1234.5"
            raise DeskhandError(f"{self.title} must be {example}.") from None
        if not (low <= number <= high and abs(number) != math.inf):
            raise DeskhandError(f"{self.title} must be from {low} to {high}.")
        return number


def fields_of(schema: dict[str, Any]) -> list[FormField]:
    fields, required = schema.get("properties") or {}, schema.get("required") or ()
    return [FormField(name, one, name in required) for name, one in fields.items()][:MOST_FIELDS]
