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


def near_matches(text: str, expression: re.Pattern[str], reach: int) -> str:
    """The matches, with `reach` characters on each side. No word or number is cut in two."""
    spans: list[list[int]] = []
    for match in expression.finditer(text):
        start, end = max(match.start() - reach, 0), min(match.end() + reach, len(text))
        start -= _rest_of_word(text[:start][::-1])
        end += _rest_of_word(text[end:])
        if spans and start <= spans[-1][1]:
            spans[-1][1] = end
        else:
            spans.append([start, end])
    if not spans:  # the match goes on in the next piece
        return text
    shown = " … ".join(text[start:end] for start, end in spans)
    return f"{'… ' * (spans[0][0] > 0)}{shown}{' …' * (spans[-1][1] < len(text))}"


def _rest_of_word(text: str) -> int:
    gap = re.search(r"\s|[\u2e80-\u9fff]", text)
    return gap.start() if gap else len(text)
