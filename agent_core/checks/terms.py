"""The words that say what a claim is about, in a form in which two wordings can be compared."""

import re
from collections.abc import Iterable
from functools import lru_cache

from agent_core.checks.dates import MONTHS

Terms = frozenset[str]

_WORD = re.compile(
    r"[\u3040-\u9fff]{2}|[^\W_\u3040-\u9fff]+(?:(?:[.,](?=\d)|&(?=[A-Za-z]))[^\W_]+)*"
)
_QUARTER = re.compile(r"\b(first|second|third|fourth|1st|2nd|3rd|4th)[ -](?:fiscal )?quarter", re.I)
_QUARTERS = {"fi": "Q1", "1s": "Q1", "se": "Q2", "2n": "Q2", "th": "Q3", "3r": "Q3"}
# "Non-current" is a word of its own: the opposite of "current", and not a kind of it.
_NON = re.compile(r"\bnon[- ‐‑–](?=[^\W\d])", re.I)
_YEAR = re.compile(r"(?:fy|cy|f)?(?:19|20)\d\d|fy\d\d")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ing|ed|es|(?<!s)s|e|y)$")
_STEM_LENGTH = 7

# Grammar, units, and the words with which any figure is reported.
_FILLER = """
a an the and or but nor of in on at to for from by with as per into over under than then that this
these those it its their his her our your we they he she you i there here is are was were be been
being has have had having do does did will would can could should may might not no which who what
when where how why while whereas also only both each all any some about around approximately
roughly nearly almost just s up down during between through within versus vs compared against
respectively according based so such yes if very much many amount amounted amounts amounting came
come comes stood stands reached reach totaled totalled totaling totalling equal equaled equalled
equals reported reports recorded posted showed shows shown states stated says said listed lists
given gives booked disclosed figure figures table company group firm business fiscal financial year
years yearly ended fy period prior previous thousand thousands million millions billion billions bn
mn percent dollar dollars euro euros usd eur gbp rose rise rises fell fall falls grew grow grows
climbed dropped declined went der die das und von im ist war le la les de des du et est el los y
"""
_UNTELLING = frozenset(_FILLER.split())
# Analysts' names for the same thing. A loss is negative income, which `signs.py` sees to.
_SAME = {
    **dict.fromkeys(("sales", "revenues", "turnover"), "revenue"),
    **dict.fromkeys(("profit", "profits", "earnings", "loss", "losses"), "income"),
    **dict.fromkeys(
        ("cost", "costs", "expenses", "expenditure", "expenditures", "spending"), "expense"
    ),
    **dict.fromkeys(
        ("buyback", "buybacks", "repurchase", "repurchased", "repurchases"), "purchases treasury"
    ),
    **dict.fromkeys(("stockholders", "shareholders", "shareowners"), "shareholder"),
    **dict.fromkeys(("spent", "bought"), "purchases"),
    "taxes": "tax",
    "monthly": "month",
    "weekly": "week",
    "oper": "operating",
    "capex": "purchases property plant equipment",
    "pp&e": "property plant equipment",
    "ppe": "property plant equipment",
    "r&d": "research development",
    "sg&a": "selling general administrative",
    "d&a": "depreciation amortization",
    "cogs": "expense goods sold",
    "eps": "income share",
    "amortisation": "amortization",
    **{month[:3]: month for month in (names.split()[0] for names in MONTHS) if month != "may"},
}
_SAME_PHRASES = (
    (re.compile(r"\b(operating|investing|financing) activities\b", re.I), r"\1 cash flow"),
    (re.compile(r"\bcash (?:flows? )?from operations\b", re.I), "operating cash flow"),
    (re.compile(r"\bcapital (?:expenditures?|spend(?:ing)?)\b", re.I), "capex"),
    (re.compile(r"\bbought back\b", re.I), "repurchased"),
    (re.compile(r"\bUnited States\b", re.I), "USA"),  # "states" alone is filler
)


@lru_cache(4096)
def terms_in(text: str) -> Terms:
    """Without years, which are compared apart."""
    text = _QUARTER.sub(lambda it: _QUARTERS.get(it[1][:2].lower(), "Q4"), text)
    text = _NON.sub("non", text)
    for phrase, same in _SAME_PHRASES:
        text = phrase.sub(same, text)
    found: set[str] = set()
    for match in _WORD.finditer(text):
        word = match[0].casefold()
        is_letter_name = word == "a" and match[0] == "A" and match.start() > 1  # Class A
        if (word not in _UNTELLING or is_letter_name) and not _YEAR.fullmatch(word):
            found.update(map(_stem, _SAME.get(word, word).split()))
    return frozenset(found)


def as_written(terms: Terms, text: str) -> str:
    """Those words of `text`, or else the terms themselves."""
    words = [word for word in _WORD.findall(text) if terms_in(word) & terms]
    return ", ".join(dict.fromkeys(words or sorted(terms)))


def _stem(word: str) -> str:
    return _ENDING.sub("", word)[:_STEM_LENGTH] if word.isalpha() else word


NAMED, FULLY_NAMED = 0.5, 0.75
"""Shares of a label's words."""
OF_A_CHANGE = terms_in("change changes increase decrease growth variance difference")
OF_A_WORKING = OF_A_CHANGE | terms_in("average mean combined")
SLIGHT_WEIGHT = 0.25
_SLIGHT = terms_in("total net balance value number end provided generated")


def weight(terms: Iterable[str]) -> float:
    """People add and drop words such as "total" without meaning another row."""
    return sum(SLIGHT_WEIGHT if term in _SLIGHT else 1 for term in terms)


def share_of(wanted: Terms, given: Terms) -> float:
    """How much of `wanted` is in `given`."""
    return weight(wanted & given) / weight(wanted) if wanted else 0
