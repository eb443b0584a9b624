"""What a sentence says of each figure: of what, for when, with which sign. The cues are English."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agent_core.checks.figures import Figure
from agent_core.checks.statements import Statement, cells_of
from agent_core.checks.terms import Terms, terms_in, weight
from agent_core.documents.tables.scales import measure_in

Years = frozenset[int]

_YEAR = re.compile(
    r"(?<![\d.,$€£])(?P<whole>(?:19|20)\d\d)(?:[/–-](?P<next>\d\d)(?![\d/-]))?(?![\d%]|[.,]\d)"
    r"|\b(?:FY|CY|F) ?['’]?(?P<short>\d\d)\b|\b\d\d?[/.]\d\d?[/.](?P<dated>(?:19|20)\d\d)\b"
)
_CLAUSE = re.compile(
    r"[;:]|\((?=\D{0,3}\d{4}:)|,(?!\s*(?:19|20)\d\d)| — | (?:and|while|whereas|but|with) ", re.I
)
_TURN = re.compile(
    r"[(/÷]|\b(?:to|from|versus|vs|against|compared|up|down|or)\b"
    r"|\b(?:below|above|than|over|less|minus|plus|on|exceed\w*)\b(?=.*\bof\W*$)"
)
_NEW_SUBJECT = re.compile(r";|, (?:and|but|while|whereas) (?:the|its|their|our)\b")
_CONTRAST = re.compile(
    r"\b(?:from|compared|comparison|versus|vs|against|than|over|since|between|above|below|after|"
    r"before|relative|exceed\w*)\b|\b(?:up|down) on\b",
    re.I,
)
_AGAINST = re.compile(r"\b(?:against|versus|vs|compared)\b", re.I)
_OTHER_TIME = re.compile(
    r"\b(?:(?:prior|previous|preceding|following|next|last) (?:fiscal )?year|"
    r"years? (?:earlier|before|later|ago))",
    re.I,
)
_YEAR_BEFORE = re.compile(
    r"\b(?:(?:prior|previous|preceding) (?:fiscal )?year|(?:a|the) year (?:earlier|before))"
)
_UP = r"up|rose|ris\w+|gr[eo]w\w*|increas\w+|climb\w*|jump\w*|higher|more|surg\w+"
_DOWN = (
    r"down|fell|fall\w*|drop\w*|declin\w+|decreas\w+|shr[aiu]nk\w*|lower|less|reduc\w+|slipped|cut"
)
_DIRECTION = re.compile(rf"\b(?:(?P<up>{_UP})|(?P<down>{_DOWN}))\b", re.I)
_HEDGE = (
    r"(?:[\s*$€£¥(~+−-]|\b(?:about|around|roughly|approximately|nearly|almost|only|just|some)\b)*$"
)
_CHANGE_BEFORE = re.compile(
    rf"\b(?:by|{_UP}|{_DOWN}|(?:{_UP}|{_DOWN}|change|difference|gap) (?:of|was|is)){_HEDGE}", re.I
)
_CHANGE_AFTER = re.compile(
    rf"\W*(?:percentage points? )?(?:{_UP}|{_DOWN}|change)\b(?! from| to)", re.I
)
_CHANGE_NAMED = re.compile(
    rf"\b(?:change|difference|growth|increase|decrease|decline|rise|drop|fall)\b(?!.*\b(?:to|from){_HEDGE})",
    re.I,
)
_UNASSERTED = re.compile(
    rf"\b(?:if|would|could|assum\w+|suppos\w+|were it)\b"
    rf"|(?:\bnot|n['’]t|rather than|instead of){_HEDGE}",
    re.I,
)
_NEGATION = re.compile(r"\b(?:not|never)\b|n['’]t\b")
_LIMIT = re.compile(
    rf"\b(?:(?P<above>more than|over|above|at least|exceed\w*)"
    rf"|less than|under|below|at most){_HEDGE}",
    re.I,
)
_RESTATES = re.compile(rf"[\s,*]*(?:or|\(){_HEDGE}")  # "up 204, or 14.9%"
_MINUS = re.compile(r"(?:(?:^|[\s(|*=:$€£¥])[-−–]|\b(?:minus|negative) )(?:[$€£¥] ?|[A-Z]{3} )?$")
_CURRENCIES = {
    "$": "$",
    "usd": "$",
    "dollars": "$",
    "€": "€",
    "eur": "€",
    "euros": "€",
    "£": "£",
    "gbp": "£",
    "¥": "¥",
}
_CURRENCY = re.compile(r"[$€£¥]|\b(?:usd|eur|gbp|dollars|euros)\b", re.I)


@dataclass(frozen=True)
class Phrase:
    figure: Figure
    statement: Statement
    wording: str
    """The part of the sentence that goes with this figure, without the figure."""
    own: Terms
    """Those of `wording`."""
    earlier: tuple[Terms, ...] = ()
    """What its subject may be if `own` names none: earlier clauses, the lead, the question."""
    years: Years = frozenset()
    """Those that plainly go with it."""
    sign: int = 0
    """-1 or 1 where one is written."""
    bracketed: bool = False
    currency: str = ""
    scale: float = 1
    """The one that the header of its column gives."""
    direction: int = 0
    """1 for "rose", -1 for "fell"."""
    is_change: bool = False
    """It is by how much something changed, and not what it came to."""
    limit: int = 0
    """1 after "more than", -1 after "less than"."""
    is_asserted: bool = True
    """False in a condition, or right after "not"."""
    is_negated: bool = False
    """Its clause has a "not" before it."""
    is_operand: bool = False
    """It stands in a formula."""

    @property
    def subject(self) -> Terms:
        """The nearest words that say what it is of."""
        return next((terms for terms in (self.own, *self.earlier) if weight(terms) >= 1), self.own)

    @property
    def sentence(self) -> Terms:
        return terms_in(self.statement.text)


def years_in(text: str) -> Years:
    years = set()
    for found in _YEAR.finditer(text):
        years.add(year := int(found["whole"] or found["dated"] or f"20{found['short']}"))
        if found["next"] and int(found["next"]) == (year + 1) % 100:
            years.add(year + 1)
    return frozenset(years)


def currency_in(text: str) -> str:
    found = _CURRENCY.search(text)
    return _CURRENCIES[found[0].lower()] if found else ""


def phrases_in(statement: Statement, figures: Sequence[Figure], question: str = "") -> list[Phrase]:
    """`figures` are the statement's, in order. Amounts share out its words; a date has them all."""
    amounts = [figure for figure in figures if figure.is_amount]
    read = _in_a_row if statement.header is not None else _in_a_sentence
    phrases = list(read(statement, amounts, question))
    for figure in figures:
        if not figure.is_amount:
            start, end = figure.start - statement.start, figure.end - statement.start
            wording = f"{statement.text[:start]} {statement.text[end:]}"
            phrases.append(
                Phrase(figure, statement, wording, terms_in(wording), (terms_in(question),))
            )
    return sorted(phrases, key=lambda phrase: phrase.figure.start)


def _in_a_row(statement: Statement, amounts: list[Figure], question: str) -> Iterator[Phrase]:
    text, header = statement.text, statement.header or ()
    columns = [len(cells_of(text[: one.start - statement.start])) - 1 for one in amounts]
    labels = " ".join(cell for at, cell in enumerate(cells_of(text)) if at not in columns)
    for figure, column in zip(amounts, columns, strict=True):
        heading = header[column] if column < len(header) else ""
        start, end = figure.start - statement.start, figure.end - statement.start
        before, after = text[:start].rpartition("|")[2], text[end:].partition("|")[0]
        wording = f"{labels} {heading}"
        yield replace(
            _phrase(figure, statement, wording, before, after),
            earlier=(terms_in(statement.lead), terms_in(question)),
            years=_years_of_cell(heading, labels) or _only(years_in(statement.lead)),
            scale=measure_in(f"{heading} {labels}").scale
            or measure_in(" ".join(header)).scale
            or measure_in(statement.lead).scale
            or 1,
            is_change=bool(_CHANGE_NAMED.search(wording) or "Δ" in heading),
        )


def _years_of_cell(heading: str, labels: str) -> Years:
    """Under "Sales 2016-2018", the row says which of those years it is."""
    above, beside = years_in(heading), _only(years_in(labels))
    is_within = above and beside and min(above) <= min(beside) <= max(above)
    return beside if is_within else above or beside


def _in_a_sentence(statement: Statement, amounts: list[Figure], question: str) -> Iterator[Phrase]:
    text = statement.text
    edges = [
        0,
        *(at - statement.start for one in amounts for at in (one.start, one.end)),
        len(text),
    ]
    gaps = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    parts = [("", gaps[0]), *map(_split, gaps[1:-1]), _split(gaps[-1], last=True)]
    in_turn = _in_turn(text, len(amounts))
    earlier = [*map(terms_in, (statement.antecedent, statement.lead, question))]
    standing = _only(years_in(statement.lead)) or _only(years_in(question))
    standing = frozenset() if years_in(text) or _OTHER_TIME.search(text) else standing
    last: Phrase | None = None
    for index, figure in enumerate(amounts):
        before, after = parts[index][1], parts[index + 1][0]
        phrase = _phrase(figure, statement, f"{before} {after}", before, after)
        years = _years_of(before, after, standing)
        if not years and _YEAR_BEFORE.search(phrase.wording):
            years = frozenset(year - 1 for year in _only(years_in(text))) - years_in(phrase.wording)
            years = years if index and not phrase.is_change else frozenset()
        if "respectively" in text:
            years = in_turn[index]
            phrase = replace(phrase, own=phrase.sentence if not years else terms_in(gaps[0]))
        elif years_in(before) and not (_CONTRAST.search(before) or before.startswith("(")):
            standing = years  # "In 2019, sales were 5 and costs 3"
        if last and last.is_change and _RESTATES.fullmatch(gaps[index]):
            phrase = replace(phrase, is_change=True, direction=last.direction)
        elif not phrase.own and len(amounts) == 1 and _CHANGE_NAMED.search(question):
            phrase = replace(phrase, is_change=True)
        # "…, against 3% for the whole group" names a subject of its own, even if no row has it.
        is_apart = _AGAINST.search(before) and re.match(r"\W*(?:for|at) ", after) and phrase.own
        yield (last := replace(phrase, earlier=() if is_apart else tuple(earlier), years=years))
        earlier.insert(0, phrase.own)


def _phrase(figure: Figure, statement: Statement, wording: str, before: str, after: str) -> Phrase:
    moves = list(_DIRECTION.finditer(before))[-1:] or list(_DIRECTION.finditer(after[:24]))[:1]
    limit = _LIMIT.search(before)
    changed = (
        _CHANGE_BEFORE.search(before) or _CHANGE_AFTER.match(after) or _CHANGE_NAMED.search(before)
    )
    asserted = statement.text[: figure.start - statement.start]
    return Phrase(
        figure,
        statement,
        wording,
        terms_in(wording),
        sign=-1
        if _MINUS.search(before)
        else int(before.rstrip("$€£¥").endswith(("+", "positive "))),
        bracketed=bool(re.search(r"\( ?[$€£¥]? ?$", before)) and after.lstrip().startswith(")"),
        currency=currency_in(before[-4:]) or currency_in(after[:9]),
        direction=0 if not moves or limit else 1 if moves[0]["up"] else -1,
        is_change=bool(changed),
        limit=0 if not limit else 1 if limit["above"] else -1,
        is_asserted=not _UNASSERTED.search(asserted),
        is_negated=bool(_NEGATION.search(before)),
    )


def _split(gap: str, *, last: bool = False) -> tuple[str, str]:
    """The words between two figures: those of the first, and those of the second."""
    breaks = [found.start() for found in _CLAUSE.finditer(gap)]
    trails = re.match(r"\W*(?:\w+ )?(?:of|on|for|in) (?!(?:fiscal |FY ?)?\d)", gap)
    if last and trails:
        return gap, ""
    if not breaks:
        turn = None if last else _TURN.search(gap)
        breaks = [turn.start() if turn else len(gap)]
    # A label may have commas of its own: "5 on property, plant and equipment in 2018, up from".
    is_one_label = not years_in(gap[breaks[0] :]) or _TURN.match(gap[breaks[-1] :].lstrip(", "))
    at = breaks[-1] if trails and is_one_label else breaks[0]
    fresh = [found.start() for found in _NEW_SUBJECT.finditer(gap, at)]
    return gap[:at], gap[max([at, *fresh]) :]


def _years_of(before: str, after: str, standing: Years) -> Years:
    if _OTHER_TIME.search(_CONTRAST.split(after)[0]):
        return frozenset()
    if following := years_in(_CONTRAST.split(after)[0]):
        return _only(following)
    *rest, nearest = _CONTRAST.split(before)
    if rest:  # "down from 5" is of another time, but "revenue from loans in 2019 was 5" is not
        if re.fullmatch(
            r"\W*(?:(?:to|with|about|around|a|the)\b\W*)*", nearest
        ) or _OTHER_TIME.search(before):
            return frozenset()
        if years_in(nearest) and years_in(" ".join(rest)):
            return frozenset()
    return _only(years_in(before)) if years_in(before) else standing


def _in_turn(text: str, count: int) -> list[Years]:
    """For "5 and 3 in 2019 and 2018, respectively"."""
    years = [years_in(found[0]) for found in _YEAR.finditer(text)]
    return years if len(years) == count else [frozenset()] * count


def _only(years: Years) -> Years:
    return years if len(years) == 1 else frozenset()
