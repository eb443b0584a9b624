"""Make `resources/ocr/scripts.json`: `python packaging/train_scripts.py FONTS LOCALES`.

FONTS is a folder of fonts, such as Debian's fonts-noto-core, fonts-freefont-ttf, fonts-nanum and
fonts-tlwg-*. LOCALES is the `locale` folder of iso-codes, whose names of countries are the words.
It prints how often it is right on fonts that it has not seen, then trains on all of them.
"""

import gettext
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from sklearn.linear_model import LogisticRegression

from agent_core.assets import asset
from agent_core.documents.readers.scripts import WEIGHTS, ink_of, texture

# Latin is left out: the recogniser reads that, so it is never asked about.
LANGUAGES = {
    "Arabic": ("ar", "fa"),
    "Bengali": ("bn",),
    "Cyrillic": ("ru", "uk", "bg"),
    "Devanagari": ("hi", "mr"),
    "Greek": ("el",),
    "Hebrew": ("he",),
    "Korean": ("ko",),
    "Tamil": ("ta",),
    "Telugu": ("te",),
    "Thai": ("th",),
}
SAMPLES = 700


def words_of(locales: Path, languages: tuple[str, ...]) -> list[str]:
    catalogues: list[Any] = [gettext.translation("iso_3166-1", locales, [it]) for it in languages]
    names = (name for one in catalogues for key, name in one._catalog.items() if key)
    return [word for name in names for word in name.split() if min(word) > "\u036f"]


def samples(words: list[str], fonts: dict[Path, set[int]]) -> Iterator[tuple[bool, Any]]:
    """Each texture, and whether its font is one of those held out."""
    letters = {ord(letter) for word in words[:60] for letter in word}
    able = [path for path, known in fonts.items() if len(letters - known) < 2]
    for _ in range(SAMPLES):
        number = random.randrange(len(able))
        text = " ".join(random.choices(words, k=random.randint(1, 4)))
        text = random.choice([str.lower, str.lower, str.capitalize, str.upper])(text)
        font = ImageFont.truetype(able[number], random.randint(18, 40))
        image = Image.new("L", (int(font.getlength(text)) + 20, int(font.size * 2.4)), 255)
        ImageDraw.Draw(image).text((10, font.size * 0.3), text, font=font)
        blurred = image.filter(ImageFilter.GaussianBlur(random.random()))
        if (ink := ink_of(np.asarray(blurred))).any():
            yield number % 4 == 1, texture(ink)


def main(folder: str, locales: str) -> None:
    random.seed(0)
    fonts = {path: set(TTFont(path).getBestCmap()) for path in sorted(Path(folder).rglob("*.ttf"))}
    found = [
        (script, held, features)
        for script, languages in LANGUAGES.items()
        for held, features in samples(words_of(Path(locales), languages), fonts)
    ]
    scripts, held, features = (np.array(column) for column in zip(*found, strict=True))
    model = LogisticRegression(C=300, max_iter=1000)
    right = model.fit(features[~held], scripts[~held]).score(features[held], scripts[held])
    print(f"{right:.1%} of {held.sum()} phrases in unseen fonts")
    model.fit(features, scripts)
    rows = np.column_stack([model.coef_, model.intercept_]).round(2).tolist()
    weights = dict(zip(model.classes_.tolist(), rows, strict=True))
    asset(WEIGHTS).write_text(json.dumps(weights, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
