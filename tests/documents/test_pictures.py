import asyncio

import pytest
from PIL import Image

from tests.support.samples import picture_of


def test_a_photo_is_turned_upright_and_shrunk_without_its_metadata(read, home):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "A camera"
    picture_of("Gate 4821", (2400, 1200)).rotate(90, expand=True).save(home / "a.jpg", exif=exif)
    document = read.open(home / "a.jpg", effort="quick")
    assert document.facts.summary == "2400 × 1200 image"
    with Image.open(asyncio.run(read.library.picture(document)).path) as sent:
        assert (sent.size, dict(sent.getexif())) == ((1568, 784), {})


@pytest.mark.parametrize(
    "image",
    [
        picture_of("Gate 4821", ground=None),
        picture_of("Gate 4821", ink="white", ground=None),
        picture_of("Gate 4821").rotate(90, expand=True),
        picture_of("Gate 4821").convert("I").point(lambda value: value * 257).convert("I;16"),
    ],
    ids=["transparent", "white on transparent", "on its side", "16 bits"],
)
def test_ocr_reads_awkward_images(read, home, image):
    image.save(home / "a.png")
    assert "(OCR) Gate 4821" in read(home / "a.png")


def test_each_page_of_a_fax_is_read(read, home):
    picture_of("One 111").save(home / "a.tif", save_all=True, append_images=[picture_of("Two 222")])
    assert "[page=2] (OCR) Two 222" in read(home / "a.tif")
