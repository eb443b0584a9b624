import io
import zipfile

import pytest
from PIL import Image, ImageChops
from pypdf import PdfWriter
from pypdf.generic import RectangleObject

from agent_core.config.settings import SettingsFile
from agent_core.errors import DeskhandError
from agent_core.events import Citation, PythonRan
from agent_core.viewing.locating import locate
from agent_core.viewing.python_calls import calls_up_to
from tests.support.samples import pdf_of, picture_of
from tests.support.turns import call


@pytest.fixture
def open_source(runtime):
    async def open_source(path, place="", quote="", via=""):
        document = await runtime._services.library.open(path)
        cited = {"place": place, "quote": quote, "via": via, "verified": True}
        citation = Citation(source=path.name, origin=str(path), document=document.id, **cited)
        return await runtime.viewer.open(citation, [])

    return open_source


@pytest.mark.parametrize(
    ("quote", "expected"),
    [
        ("450", "It is 1,450, or <450> net."),
        ('"final" monthly', "The “<ﬁnal” month->/<ly> rent."),
        ("One two … five", "<One two> three four <five>"),
        ("West | 7", "East/7/<West>/9/<7>"),
        ("is due on the first", "the rent <is due>/Page 1/<on the first>"),
        ("the rent", "Nothing of the kind"),
    ],
)
def test_the_quoted_characters_are_found(quote, expected):
    texts = expected.replace("<", "").replace(">", "").split("/")
    for number, start, end in reversed(locate(texts, quote)):
        text = texts[number]
        texts[number] = f"{text[:start]}<{text[start:end]}>{text[end:]}"
    assert "/".join(texts) == expected


def red_share(drawing, box):
    """How much of the picture's red ink lies in `box`."""
    image = Image.open(io.BytesIO(drawing.jpeg))
    red, green, _ = image.split()
    ink = ImageChops.subtract(red, green).point(lambda shade: 255 * (shade > 100))
    inside = ink.crop(
        [round(share * size) for share, size in zip(box, image.size * 2, strict=True)]
    )
    return inside.histogram()[255] / ink.histogram()[255]


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
async def test_the_highlight_covers_the_quote_on_a_turned_and_cropped_page(
    runtime, open_source, home, turn
):
    def red(canvas):
        canvas.setFillColorRGB(1, 0, 0)
        canvas.drawString(200, 600, "rent is 1,450")

    writer = PdfWriter(clone_from=pdf_of(home / "a.pdf", ["The rent is due monthly.", red]))
    writer.pages[0].rotate(turn).cropbox = RectangleObject((50, 300, 500, 820))
    writer.write(home / "b.pdf")
    shown = await open_source(home / "b.pdf", "page=1", "rent is 1,450")
    [box] = (await runtime.viewer.find(shown))[1]
    assert red_share(await runtime.viewer.draw(shown, 1), box) > 0.98
    assert (box[2] - box[0]) * (box[3] - box[1]) < 0.006


async def test_a_quote_is_followed_to_the_next_page(runtime, open_source, home):
    shown = await open_source(
        pdf_of(home / "a.pdf", "It is due", "in May."), "page=1", "is due in May"
    )
    assert list(await runtime.viewer.find(shown)) == [1, 2]
    assert (await runtime.viewer.draw(shown, 99))[1:] == (2, 2)


async def test_a_quote_is_found_in_a_picture_by_ocr(runtime, open_source, home):
    sign = Image.new("RGB", (900, 700), "white")
    sign.paste(picture_of("Exit left"), (0, 0))
    sign.paste(picture_of("Gate 4821", ink="red"), (200, 400))
    sign.save(home / "sign.png")
    shown = await open_source(home / "sign.png", "page=1", "Gate 4821", "ocr")
    [box] = (await runtime.viewer.find(shown))[1]
    assert red_share(await runtime.viewer.draw(shown, 1), box) > 0.95
    assert box[3] - box[1] < 0.15


async def test_a_file_has_changed_only_if_its_content_has(runtime, open_source, home):
    def pack(**members):
        with zipfile.ZipFile(home / "a.zip", "w") as archive:
            for name, text in members.items():
                archive.writestr(name, text)

    pack(notes="one")
    shown, states = await open_source(home / "a.zip/notes"), []
    for members in ({"notes": "one", "more": "x"}, {"notes": "two"}, {"more": "x"}):
        pack(**members)
        states.append(await runtime.viewer.state(shown))
    assert states == ["same", "changed", "gone"]
    runtime._services.library.delete([shown.document.id])
    with pytest.raises(DeskhandError, match="no longer kept"):
        await runtime.viewer.open(shown.citation, [])


async def again(desk, **consent):
    ran = desk.events(PythonRan)[-1]
    return await desk.runtime.replay(ran, desk.events(), lambda **_: None, **consent)


async def test_a_replay_starts_at_the_last_restart_and_leaves_the_chat_alone(desk, home):
    (home / "n.txt").write_text("7")
    await desk.tool(call("run_python", code="import os; os._exit(3)"))
    code = "n = int(open('n.txt').read())"
    await desk.tool(call("run_python", code=code, files=["~/n.txt"]), read=[home])
    code = "n += 1; open('output/a.txt', 'w').write('x'); print(*range(n * 5000))"
    await desk.tool(call("run_python", code=code))
    before = desk.events()
    assert len(calls_up_to(desk.events(PythonRan)[-1], before)) == 2
    assert (await again(desk)).same
    assert desk.events() == before
    scratch = desk.runtime.profile.chat_folder(desk.chat) / "scratch"
    assert sorted(one.name for one in scratch.iterdir()) == ["a.txt", "printed.txt"]
    assert "\n8\n" in (await desk.tool(call("run_python", code="n"))).output


async def test_a_replay_with_no_sandbox_needs_consent(desk, profile):
    await desk.tool(call("run_python", code="6 * 7"))
    SettingsFile(profile).update(lambda _: {"sandbox": {"backend": "process"}})
    with pytest.raises(DeskhandError) as refusal:
        await again(desk)
    assert refusal.value.code == "unisolated"
    assert (await again(desk, unisolated=True)).printed == "42"
