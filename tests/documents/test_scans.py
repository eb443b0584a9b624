import hashlib
from contextlib import closing
from importlib.resources import files

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from agent_core.config.profile import Profile
from agent_core.documents.library import Library
from agent_core.documents.readers import ocr_models
from agent_core.documents.readers.scripts import ink_of, script_of
from agent_core.errors import DeskhandError
from tests.documents.conftest import Reader
from tests.support.internet import Internet

FONT = files("matplotlib") / "mpl-data/fonts/ttf/DejaVuSans.ttf"
RUSSIAN = "Поставщик обязуется передать товар\nв течение десяти рабочих дней"


def scan_of(text):
    image = Image.new("RGB", (900, 200), "white")
    ImageDraw.Draw(image).text((30, 30), text, "black", ImageFont.truetype(FONT, 40), spacing=30)
    return image


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_scanned_table_is_upright_however_it_lay(read, home, angle):
    rows = [("Item", "2023", "2024"), ("Revenue", "4,800", "5,200"), ("Costs", "3,100", "3,350")]
    image = Image.new("RGB", (900, 260), "white")
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            at = 40 + 300 * x, 30 + 70 * y
            ImageDraw.Draw(image).text(at, cell, "black", ImageFont.truetype(FONT, 36))
    image.rotate(angle, expand=True).save(home / "a.png")
    assert "\n".join(map(" | ".join, rows)) in read(home / "a.png")


@pytest.mark.parametrize(
    ("script", "text"),
    [
        ("Cyrillic", RUSSIAN),
        (
            "Greek",
            "Ο προμηθευτής παραδίδει τα αγαθά\nεντός δέκα εργάσιμων ημερών\nτον Μάιο του έτους",
        ),
        ("Hebrew", "הספק ימסור את הסחורה לקונה בזמן"),
    ],
)
def test_a_script_is_told_by_its_look(script, text):
    assert script_of([ink_of(np.asarray(scan_of(line))) for line in text.splitlines()]) == script


def test_a_script_whose_model_cannot_be_had_is_unread_and_tried_again(home, monkeypatch):
    scan_of(RUSSIAN).save(home / "a.png")
    with Internet() as mirror:
        mirror.serve("127.0.0.1", "", status=404)
        monkeypatch.setenv(ocr_models.MIRROR_VARIABLE, mirror.url)
        for starts in (1, 2):
            with closing(Library(Profile.under(home / "profile"))) as library:
                [unread] = Reader(library).open(home / "a.png").facts.unread
            assert (unread.place, "Cyrillic script was not read" in unread.cause) == (
                "page=1",
                True,
            )
            assert len(mirror.visits) == starts


def test_a_fetched_model_is_used_only_if_it_is_the_one_published(home, monkeypatch):
    # The recogniser that rapidocr ships stands in for the one that it would fetch.
    [shipped] = (files("rapidocr") / "models").glob("*rec*.onnx")
    url, _ = ocr_models.published("Cyrillic")
    with Internet() as mirror:
        mirror.serve("127.0.0.1", content := shipped.read_bytes())
        monkeypatch.setenv(ocr_models.MIRROR_VARIABLE, mirror.url)
        with pytest.raises(DeskhandError, match="arrived damaged"):
            ocr_models.engine_for("Cyrillic", str(home))
        checksum = hashlib.sha256(content).hexdigest()
        monkeypatch.setattr(ocr_models, "published", lambda _: (url, checksum))
        engine = ocr_models.engine_for("Cyrillic", str(home))
    assert "cyrillic" in mirror.visits[-1].path
    assert engine(scan_of("Invoice 88")).txts == ("Invoice 88",)
