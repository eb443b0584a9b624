"""Links as they stand in a page's text: `[words](address)`."""

import re

_LINK_TARGET = re.compile(r"\]\((?:<[^>]*>|(?:[^()\s]|\([^()\s]*\))*)\)")


def without_links(text: str) -> str:
    return _LINK_TARGET.sub("", text).replace("[", "")
