"""Finding a pattern in a document, whose long blocks are stored in pieces."""

import re
from collections.abc import Iterable, Iterator

from agent_core.documents.blocks import Block
from agent_core.documents.document import piece_spans

# It changes nothing about what is found, and takes quadratic time on a long line.
_LEADING_WILDCARD = re.compile(r"\A\.\*\??(?![+*?{]|\Z)")
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]])*\]|(?<=\S)(?P<space> )(?=[^\s*+?{])", re.S)


def expression_for(pattern: str) -> re.Pattern[str]:
    """Case is ignored, and a space between words matches any gap, such as a line break.

    A pattern that is no regular expression is taken literally.
    """
    loose = _TOKEN.sub(lambda token: r"\s+" if token["space"] else token[0], pattern)
    for candidate in (_LEADING_WILDCARD.sub("", loose), pattern):
        try:
            return re.compile(candidate, re.IGNORECASE | re.MULTILINE)
        except re.error:
            continue
    return re.compile(r"\s+".join(map(re.escape, pattern.split())), re.IGNORECASE)


def matching_pieces(
    whole_blocks: Iterable[tuple[int, Block]], expression: re.Pattern[str]
) -> Iterator[tuple[int, Block]]:
    """Each stored piece that a match touches, with its number."""
    for first, block in whole_blocks:
        if not expression.search(block.text):
            continue
        matches = expression.finditer(block.text)
        match = next(matches, None)
        for number, (start, end) in enumerate(piece_spans(block.text), first):
            while match and match.end() <= start and match.start() < start:
                match = next(matches, None)
            if match and match.start() <= end:
                yield number, block._replace(text=block.text[start:end])
