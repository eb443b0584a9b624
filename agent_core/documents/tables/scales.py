"""Units and scales, as captions, headers and labels state them."""

import re
from functools import lru_cache
from typing import NamedTuple

from agent_core.documents.tables.notation import CURRENCY, MULTIPLES

SCALE_WORDS = r"thousand|million|billion|trillion|lakh|crore"
_SCALE = re.compile(
    rf"(?i:(?:\bin|^|[(\[,]|dollars|euros|pounds|shares)\s*|(?=\b(?:{SCALE_WORDS})s (?:of|[)])))"
    rf"(?:{CURRENCY} ?)?(?P<word>(?i:{SCALE_WORDS}|mio|mrd|mn|bn))(?i:s|en)?\b"
    rf"|{CURRENCY} ?(?:in )?(?P<short>(?i:{SCALE_WORDS}|mm|mn|mio|bn|[mkb]))s?\b(?! ?\d)"
    rf"|(?<![\d,.])(?P<zeros>(?:{CURRENCY} ?['’‘]?|['’‘(]|in )000(?:,000)?)(?![\d,])"
    r"|\b(?P<prefix>[TkKM])(?:EUR|USD|CHF|SEK|NOK|DKK|€)|\b(?P<german>Tsd)\b"
)
_CURRENCY = re.compile(rf"(?<![A-Za-z]){CURRENCY}(?![A-Z])|(?i:\b(dollars|euros)\b)")
_NAMED_CURRENCIES = {"dollars": "$", "euros": "€"}
_PERCENT = re.compile(r"(?<![\d.])(?<!\d )%|\bper ?cent(age)?s?\b", re.I)
_PER_SHARE = re.compile(
    r"\bper[- ](?:[\w.]+ ){0,3}(?:share|unit|ad[sr])\b|\bEPS\b|\b(?:exercise|share|stock) price"
    r"|grant[- ]date fair value",
    re.I,
)
_SHARE_COUNT = re.compile(r"\bshares\b|\bshare count|\bnumber of (?:\w+ )?(?:options|units)", re.I)
_UNSCALED = re.compile(
    r"\b(?:ratio|headcount|number of (?:employees|stores|staff)|\(?in (?:years|days|months))\b"
    r"|\((?:years|days|months|times|x|cents|pence)\)|^(?:fiscal )?year$|^notes?$",
    re.I,
)
_UNIT = re.compile(
    rf"[(\[]\D{{1,20}}[)\]]|%|{CURRENCY}|°[CF]|[kcm]?[mgl]|k?Wh?|pcs|min|[sht]|Number|No\."
)
_BRACKETED_UNIT = re.compile(r"[(\[](°[CF]|[kcm]?[mgl]|[kMG]?Wh?|pcs|min|[sht]|years|days)[)\]]")
_EXCEPT = re.compile(r"\bexcept\b", re.I)
_FILLER = re.compile(
    rf"(?i:\b(?:in|of|all|amounts?|figures|dollars|euros|u\.?s\.?|unaudited|and|shares)\b)"
    rf"|{CURRENCY}|[\W_]"
)
_NAMES = {1e3: "thousands", 1e5: "lakhs", 1e6: "millions", 1e7: "crores", 1e9: "billions"}


class Measure(NamedTuple):
    unit: str = ""
    scale: float | None = None
    share_scale: float | None = None
    """That of numbers of shares, where it differs."""


@lru_cache(1024)
def measure_in(text: str) -> Measure:
    """What a caption or a header says: "(Dollars in millions, except per share amounts)"."""
    main, *exception = _EXCEPT.split(text, maxsplit=1)
    scale = share_scale = None
    last_end = 0
    for found in _SCALE.finditer(main):
        lead, last_end = main[last_end : found.end()], found.end()
        if re.search(r"(?<!\S and )\bshares?( \w+)? in \w+$", lead, re.I):
            share_scale = _scale_of(found)
        elif scale is None:
            scale = _scale_of(found)
    if exception and re.search(r"(?<!per )(?<!per-)(?<!common )\bshares?\b", exception[0], re.I):
        stated = _SCALE.search(exception[0])
        share_scale = _scale_of(stated) if stated else 1
    if money := _CURRENCY.search(main):
        unit = _NAMED_CURRENCIES.get(money[0].lower(), money[0])
    elif bracketed := _BRACKETED_UNIT.search(main):
        unit = bracketed[1]
    else:
        unit = "%" if scale is None and _PERCENT.search(main) else ""
    return Measure(unit, scale, share_scale)


def _scale_of(found: re.Match[str]) -> float:
    if word := found["word"] or found["short"]:
        return 10.0 ** MULTIPLES[word.lower()]
    return 1e6 if found["prefix"] == "M" or "000,000" in (found["zeros"] or "") else 1e3


def is_measure(text: str) -> bool:
    """Whether it gives a scale and nothing else: "(In thousands)", "€m"."""
    main = _EXCEPT.split(text, maxsplit=1)[0]
    return bool(_SCALE.search(main)) and not _FILLER.sub("", _SCALE.sub(" ", main))


def is_unit(text: str) -> bool:
    return bool(_UNIT.fullmatch(text))


def scale_name(scale: float) -> str:
    return _NAMES.get(scale, f"units of {scale:,.0f}")


def cell_measure(table: Measure, heading: str, section: str, label: str) -> tuple[str, float]:
    """The unit and scale of a bare number. The nearest statement wins."""
    column, group, row = measure_in(heading), measure_in(section), measure_in(label)
    # "5% notes due 2030" is no percentage, but "Margin (%)" is.
    if "%" in (column.unit, row.unit) or (group.unit == "%" and not row.unit):
        return "%", 0.01
    unit = row.unit or column.unit or group.unit or (table.unit if table.unit != "%" else "")
    if row.scale:
        return unit, row.scale
    own, named = _EXCEPT.split(label)[0], _EXCEPT.split(heading)[0]
    if _UNSCALED.search(own) or _UNSCALED.search(named):
        return "", 1
    scale = group.scale or column.scale or table.scale or 1
    for text in (own, named, _EXCEPT.split(section.rpartition(" › ")[2])[0]):
        if _counts_shares(text):
            return "", group.scale or column.share_scale or table.share_scale or scale
        if _PER_SHARE.search(text) and not _only_mentions_per_share(text):
            if measure_in(text).scale or (group.scale and _counts_shares(section)):
                break
            return unit, 1
    return unit, scale


def _counts_shares(text: str) -> bool:
    found = _SHARE_COUNT.search(text)
    dealt = re.search(r"purchase|issu(e|ance)|proceeds|stock,|par value|cost|tax", text, re.I)
    return bool(found) and not dealt


def _only_mentions_per_share(text: str) -> bool:
    """As "Dividends ($1.20 per share)" and "Stock, $0.01 par value per share" do."""
    return bool(re.search(r"\d\.\d|\$ ?\.?\d|par value|numerator|used (in|to|for)", text, re.I))
