"""The automatic numbers of lists, as letters, Roman numerals or digits."""

STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
"""Word's names for the styles of HTML and OpenDocument."""
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


def list_number(count: int, style: str) -> str:
    text = ""
    if style.endswith("Letter") and 0 < count < 1000:
        text = chr(ord("a") + (count - 1) % 26) * ((count - 1) // 26 + 1)
    elif style.endswith("Roman") and 0 < count < 4000:
        for worth, letters in _ROMAN:
            times, count = divmod(count, worth)
            text += letters * times
    elif style != "none":
        text = f"{count:02}" if style == "decimalZero" else str(count)
    return text.upper() if style.startswith("upper") else text
