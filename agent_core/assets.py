"""Files that ship with the app."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template


def asset(name: str) -> Path:
    return Path(str(files("deskhand_resources") / name))


@cache
def asset_text(name: str) -> str:
    return asset(name).read_text(encoding="utf-8")


def prompt(name: str, /, **values: object) -> str:
    """`resources/prompts/NAME.md` with its `$placeholders` filled in."""
    return Template(asset_text(f"prompts/{name}.md")).substitute(values).strip()
