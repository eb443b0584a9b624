"""Generated documents, each with claims that can be stated truly or falsely."""

import random
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from agent_core.documents.blocks import Block, Facts

Writer = Callable[[float], str]

_SYLLABLES = (
    "al",
    "ber",
    "cor",
    "dun",
    "el",
    "far",
    "gan",
    "hol",
    "is",
    "kel",
    "lor",
    "mar",
    "ton",
)
_MEASURES = ("revenue", "payroll", "freight", "inventory", "receivables", "depreciation")


class Claim(NamedTuple):
    sentence: str
    """With {} where the figure goes."""
    value: float
    writers: tuple[Writer, ...]
    """The ways in which an answer may fairly write it."""
    block: Block


class Sample(NamedTuple):
    name: str
    facts: Facts
    blocks: list[Block]
    claims: list[Claim]


def _plain(value: float) -> str:
    return f"{value:.0f}"


def _grouped(value: float) -> str:
    return f"{value:,.0f}"


def _cents(value: float) -> str:
    return f"{value:,.2f}"


def _german(value: float) -> str:
    return _cents(value).translate(str.maketrans(",.", ".,"))


def _millions(value: float) -> str:
    return f"{value / 1e6:.1f} million"


def _percent(value: float) -> str:
    return f"{value * 100:.1f}%"


def _day(layout: str) -> Writer:
    return lambda days: (date(2015, 1, 1) + timedelta(days % 4000)).strftime(layout).lstrip("0")


def _names(draw: random.Random, count: int) -> list[str]:
    made = ("".join(draw.sample(_SYLLABLES, 3)).capitalize() for _ in range(count * 3))
    return list(dict.fromkeys(made))[:count]


def report(draw: random.Random, pages: int = 30) -> Sample:
    blocks, claims = [], []
    for page, site in enumerate(_names(draw, pages), 1):
        sales, staff = draw.randint(2 * 10**6, 9 * 10**7), draw.randint(12, 950)
        margin, opened = draw.randint(21, 389) / 1000, draw.randint(100, 3999)
        text = (
            f"The {site} plant opened on {_day('%d %B %Y')(opened)} and now employs {staff} "
            f"people. Sales reached {_grouped(sales)} euros, at a margin of {_percent(margin)}. "
        ) + "The board reviewed the site's safety record and approved the plan for repairs. " * 22
        blocks.append(block := Block(f"page={page}", text))
        dates = (_day("%d %B %Y"), _day("%B %d, %Y"), _day("%Y-%m-%d"))
        claims += [
            Claim(f"{site} sold {{}} euros' worth.", sales, (_grouped, _plain, _millions), block),
            Claim(f"The staff at {site} numbers {{}}.", staff, (_plain,), block),
            Claim(f"{site} has a margin of {{}}.", margin, (_percent,), block),
            Claim(f"{site} has been open since {{}}.", opened, dates, block),
        ]
    return Sample("report.pdf", Facts("pdf", extent={"page": pages}), blocks, claims)


def dense_table(draw: random.Random) -> Sample:
    """1,800 numbers of three and four digits, so that many a made-up one is somewhere in it."""
    blocks, claims = [Block("line=1", " | ".join(("branch", *_MEASURES)))], []
    for line, branch in enumerate(_names(draw, 300), 2):
        values = [draw.randint(100, 9999) for _ in _MEASURES]
        blocks.append(block := Block(f"line={line}", " | ".join((branch, *map(str, values)))))
        for measure, value in zip(_MEASURES, values, strict=True):
            sentence = f"For {branch}, {measure} was {{}}."
            claims.append(Claim(sentence, value, (_plain, _grouped), block))
    return Sample("branches.csv", Facts("table"), blocks, claims)


def bank_statement(draw: random.Random) -> Sample:
    blocks, claims = [Block("line=1", "Datum | Empfänger | Betrag")], []
    for line, payee in enumerate(_names(draw, 200), 2):
        amount, day = draw.randint(500, 900_000) / 100, draw.randint(3300, 3600)
        cells = _day("%d.%m.%Y")(day), f"{payee} GmbH", _german(amount)
        blocks.append(block := Block(f"line={line}", " | ".join(cells)))
        claims.append(Claim(f"{payee} was paid {{}} euros.", amount, (_cents, _grouped), block))
        claims.append(Claim(f"The payment to {payee} is of {{}}.", day, (_day("%d %B %Y"),), block))
    return Sample("konto.csv", Facts("table"), blocks, claims)


def accounts(draw: random.Random) -> Sample:
    """A workbook in thousands, with shares as fractions."""
    blocks = [Block("cell=Group!A1", "Division | B1: Turnover (in thousands) | C1: Export share")]
    claims = []
    for row, division in enumerate(_names(draw, 80), 2):
        turnover, share = draw.randint(2000, 95_000), draw.randint(100, 9000) / 10_000
        text = f"{division} | B{row}: {turnover} | C{row}: {share}"
        blocks.append(block := Block(f"cell=Group!A{row}", text))
        sentence = f"{division} had a turnover of {{}}."
        claims.append(Claim(sentence, turnover * 1000, (_millions, _grouped), block))
        claims.append(Claim(f"Exports make up {{}} at {division}.", share, (_percent,), block))
    return Sample("group.xlsx", Facts("workbook"), blocks, claims)


def meeting(draw: random.Random) -> Sample:
    blocks, claims = [], []
    for turn, project in enumerate(_names(draw, 25)):
        budget, weeks = draw.randint(11, 990) * 100, draw.randint(11, 99)
        text = f"So we agree that {project} gets {_grouped(budget)} dollars and {weeks} weeks."
        blocks.append(block := Block(f"t={turn * 40}", text, "speech"))
        claims.append(Claim(f"The budget of {project} is ${{}}.", budget, (_grouped,), block))
        claims.append(Claim(f"{project} is to take {{}} weeks.", weeks, (_plain,), block))
    return Sample("meeting.m4a", Facts("audio"), blocks, claims)


KINDS: tuple[Callable[[random.Random], Sample], ...] = (
    *(report, dense_table, bank_statement, accounts, meeting),
)
