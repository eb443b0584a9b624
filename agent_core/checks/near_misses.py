"""The right digits under nearly the right words: "online sales", where the source has "sales".

Any word may make it another figure, so only those that are known to be harmless pass. A true
paraphrase may lose its tick by that, but it is never doubted.
"""

import re
from collections.abc import Iterator, Sequence

from agent_core.checks.cells import Cells, Spot
from agent_core.checks.dates import MONTHS
from agent_core.checks.phrases import Phrase, years_in
from agent_core.checks.terms import OF_A_WORKING, Terms, as_written, terms_in, weight

# They say that a figure is the whole, where it stands or how it moved, but not which one it is.
_HARMLESS = terms_in(
    "consolidated worldwide global overall annual full whole entire level sum worth "
    "report filing statement sheet 10-K 10-Q after before earlier later ago last now "
    "increase decrease higher lower less plus minus more including includes used using "
    "brought hit earned made achieved delivered saw held carry recognized recognised incurred "
    "remained contributed accounted represented finished closed"
)
_LEGAL_FORMS = terms_in("inc corp corporation ltd plc")
_OPPOSITES = [
    terms_in(pair) for pair in ("gross net", "before after", "beginning end", "including excluding")
]
_VERBS_OF = {"spent": "expense", "paid": "expense price", "sold": "sales units quantity"}
_MOVED_TO = re.compile(r"\b(\w+ed|ran) to\W*(?:  |$)")  # before the gap of the figure
_OF_A_CALCULATION = OF_A_WORKING | terms_in("percentage proportion ratio share")
_QUARTERS = terms_in("Q1 Q2 Q3 Q4")
_MONTHS = terms_in(" ".join(names.split()[0] for names in MONTHS))
_PARTS_OF_A_YEAR = _QUARTERS | _MONTHS | terms_in("quarter H1 H2 half months weeks")
_INTERIM = re.compile(r"\b(?:(?:three|six|nine|[369])[ -]months?|quarter|Q[1-4]|H[12])\b", re.I)
_DAY = re.compile(r"\b[A-Z][a-z]{2,8}\.? \d\d?\b|\b\d\d? [A-Z][a-z]{2,8}\b")
_TIME_AFTER = re.compile(
    r"(?: [A-Za-z]+)?(?: ?/ ?| per | an? | each )(hour|day|week|month|quarter|year|annum)\b"
    r"(?![ -](?:earlier|ago|before|later|on|over))|[ -](hour|day|week|month|year)s?\b(?![ -]o[nv])"
)
_TIME_BEFORE = re.compile(r"\b(?:(week|month|quarter|year)ly|(annual))\b", re.I)
_NEIGHBOURS = re.compile(r"(?=\b([^\W\d]+)[ -]([^\W\d]+))")


def words_not_there(phrase: Phrase, subject: Terms, spot: Spot, cells: Cells) -> str:
    """Those of the claim that neither the cell's row, its column nor its table has."""
    table = spot.row.table
    if phrase.is_operand or not table.source.document:
        return ""  # it has no words of its own, or it is a result, which `Scope` holds to its code
    there = spot.row.name.wider | spot.column.wider | table.title
    extra = lacking(phrase, subject, there) - (_OF_A_CALCULATION - phrase.own)
    if _is_interim(spot) and not there & _QUARTERS:
        extra -= _QUARTERS | terms_in("quarter")  # which one depends on when the fiscal year ends
    if _DAY.search(phrase.statement.text) or (subject - phrase.own) & _MONTHS:
        extra = frozenset(term for term in extra - _MONTHS if not term.isdigit())
    owners = {name for name in extra & table.source.names if not cells.is_a_label(name)}
    return as_written(extra - owners, f"{phrase.statement.text} {phrase.statement.lead}")


def takes_part_for_year(phrase: Phrase, said: Terms, spot: Spot) -> bool:
    is_of_a_year = bool(phrase.years) and not (said | phrase.sentence) & _PARTS_OF_A_YEAR
    return is_of_a_year and _is_interim(spot)


def is_one_of_several(phrase: Phrase, said: Terms, spot: Spot) -> bool:
    """Of the rows "North · Q1" and "North · Q2", neither has the figure for the North."""
    said |= phrase.sentence
    keys = spot.row.name.text.split(" · ")
    named = {key for key in keys if terms_in(key) & said or years_in(key) & phrase.years}
    others = (row for row in spot.row.table.rows if row is not spot.row and row.spots)
    return 0 < len(named) < len(keys) and any(
        named <= set(row.name.text.split(" · ")) for row in others
    )


def is_in_an_unnamed_column(said: Terms, spot: Spot) -> bool:
    """Of the columns "2024 Europe" and "2024 Asia", neither has the figure for 2024."""
    beside = [
        one.column.terms
        for one in spot.row.spots
        if one.column.years == spot.column.years
        and one.amount != spot.amount
        and (one.cell.unit == "%") == (spot.cell.unit == "%")
    ]
    if not (spot.column.years and beside) or _is_interim(spot):
        return False
    own = spot.column.terms - frozenset.intersection(*beside)
    own -= _HARMLESS | _LEGAL_FORMS | spot.row.table.title
    telling = {term for term in own if weight([term]) == 1}
    return bool(telling) and not telling & said


def lacking(phrase: Phrase, subject: Terms, there: Terms) -> Terms:
    extra, unsaid = subject - there, there - subject
    opposed = (pair & extra for pair in _OPPOSITES if pair & unsaid)
    verbs = _MOVED_TO.findall(phrase.wording)
    verbs += [verb for verb, nouns in _VERBS_OF.items() if there & terms_in(nouns)]
    telling = extra - _HARMLESS - terms_in(" ".join(verbs))
    return frozenset(term for term in telling if weight([term]) == 1).union(*opposed)


def time_unit(phrase: Phrase) -> str:
    """Of "18 months", "5 a month" or "a monthly rent of 5"."""
    after = phrase.statement.text[phrase.figure.end - phrase.statement.start :]
    found = _TIME_AFTER.match(after) or _TIME_BEFORE.search(phrase.wording)
    unit = (found[1] or found[2]).lower() if found and phrase.figure.is_amount else ""
    return "year" if unit.startswith("annu") else unit


def fits_its_neighbour(subject: Terms, theirs: Phrase, phrases: Sequence[Phrase]) -> bool:
    """In "12 took the drug and 9 a placebo", the claim has words of the 12, and none of the 9."""
    alike = [one for one in phrases if _kind(one) == _kind(theirs)]
    own = _own_words(theirs, alike)
    for other in alike:
        words = _own_words(other, alike)
        # An earlier figure's words may be the subject of this one too.
        is_earlier = other.figure.start < theirs.figure.start
        is_unnamed = not subject & own - words if is_earlier else own - words - subject
        if is_unnamed and own - words and subject & words - own:
            return True
    return False


def _kind(phrase: Phrase) -> object:
    figure = phrase.figure
    if not figure.is_amount:
        return figure.is_year
    return figure.is_percentage, phrase.is_change, phrase.years


def _own_words(phrase: Phrase, alike: Sequence[Phrase]) -> Terms:
    """A date's are those since the date before it."""
    if phrase.figure.is_amount:
        return phrase.own
    start = phrase.figure.start
    since = max((one.figure.end for one in alike if one.figure.end <= start), default=0)
    return terms_in(phrase.statement.text[since:start])


def swaps_a_word(claim: str, source: str) -> bool:
    """As "interest income" does, where the source has only "interest expense"."""
    ours, theirs, said = set(_pairs(claim)), set(_pairs(source)), terms_in(claim)
    unsaid = {(word, side) for word, side, other in theirs if not other & said}
    return any((word, side) in unsaid for word, side, _ in ours - theirs)


def _pairs(text: str) -> Iterator[tuple[Terms, str, Terms]]:
    """Each word, with a telling word that stands right before or after it."""
    for pair in _NEIGHBOURS.findall(text):
        first, second = map(terms_in, pair)
        for word, side, other in ((first, "after", second), (second, "before", first)):
            if word and weight(other) >= 1:
                yield word, side, other


def _is_interim(spot: Spot) -> bool:
    return any(name.years and _INTERIM.search(name.text) for name in (spot.column, spot.row.name))
