"""Numbers in English words, as contracts and speakers give them."""

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_LARGE = {10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}


def spellings(value: float) -> set[str]:
    if not value.is_integer() or value >= 10**12:
        return set()
    words = _spelt(int(value))
    forms = {words, words.replace("-", " ")}
    return forms | {form.replace(" and ", " ") for form in forms}


def _spelt(number: int) -> str:
    for size, name in _LARGE.items():
        if number >= size:
            rest = number % size
            more = f"{' and' if rest < 100 else ''} {_spelt(rest)}" if rest else ""
            return f"{_spelt(number // size)} {name}{more}"
    if number < 20:
        return _UNITS.split()[number]
    tens = _TENS.split()[number // 10 - 2]
    return f"{tens}-{_spelt(number % 10)}" if number % 10 else tens
