"""Links as they stand in a page's text: `[words](address)`."""

import re

_LINK_TARGET = re.compile(r"\]\((?:<[^>]*>|(?:[^()\s]|\([^()\s]*\))*)\)")


def without_links(text: str) -> str:
    return _LINK_TARGET.sub("", text).replace("[", "")


def link_targets(text: str) -> list[str]:
    return [target[2:-1].strip("<>") for target in _LINK_TARGET.findall(text)]
