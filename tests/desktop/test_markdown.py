import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from desktop.chat.chunks import MOST_CHARACTERS, Chunker
from desktop.chat.markdown import to_html
from desktop.chat.text_view import TextView

LONG = {
    "paragraphs": "".join(f"Line {n}.\n\n" for n in range(300)),
    "one paragraph": "".join(f"Line {n}.\n" for n in range(300)),
    "list": "".join(f"{n + 1}. Line {n}.\n" for n in range(300)),
    "table": "| Head | B |\n|---|---|\n" + "".join(f"| Line {n}. | x |\n" for n in range(300)),
    "code": "```python\n" + "".join(f"# Line {n}.\n\n" for n in range(300)) + "```\nThe end.",
    "one line": "".join(f"Line {n}. and some more words to fill it " for n in range(300)),
}
PIECES = [
    "text\n",
    "\n",
    "```\n",
    "- item\n",
    "  more\n",
    "| a | b |\n",
    "|---|---|\n",
    "# h\n",
    "x",
]


@pytest.fixture
def view(qtbot):
    view = TextView()
    qtbot.addWidget(view)
    view.resize(600, 100)
    view.show()
    return view


@pytest.mark.parametrize("shape", LONG)
def test_a_long_answer_streams_in_small_pieces_to_the_same_text(qtbot, view, shape):
    text = LONG[shape]
    for start in range(0, len(text), 333):
        view.add_text(text[start : start + 333])
        qtbot.waitUntil(lambda: view.is_drawn)
    streamed = view.toPlainText()
    view.set_text("")
    view.set_text(text)
    qtbot.waitUntil(lambda: view.is_drawn)

    assert view.toPlainText() == streamed
    assert all(" ".join(streamed.split()).count(f"Line {n}.") == 1 for n in range(300))
    assert "|" not in streamed
    assert "```" not in streamed
    chunker = Chunker()
    chunker.feed(text)
    assert max(map(len, [*chunker.closed, chunker.open])) <= min(2 * MOST_CHARACTERS, len(text) / 2)


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=200).map("".join), st.integers(1, 50))
def test_pieces_do_not_depend_on_how_the_text_arrives(text, size):
    whole, streamed = Chunker(), Chunker()
    whole.feed(text)
    for start in range(0, len(text), size):
        streamed.feed(text[start : start + size])
    assert (streamed.closed, streamed.open) == (whole.closed, whole.open)
    assert "".join([*whole.closed, whole.open]).count("item") == text.count("item")


def test_code_is_highlighted_and_an_unknown_language_is_escaped():
    assert '<span style="color' in to_html("```python\ndef f(): pass\n```", "xcode")
    assert "&lt;b&gt;" in to_html("```nonesuch\n<b>\n```", "xcode")


def test_no_picture_is_loaded_and_only_web_and_mail_links_are_made():
    html = to_html(
        "![a](https://a.example/p.png) ![b](/etc/p.png) [c](file:///etc/passwd) "
        "[d](javascript:x) [e](mailto:e@example.com) <img src=x>",
        "xcode",
    )
    assert "<img" not in html
    assert html.count("href=") == 2


def test_only_web_and_mail_links_open(view, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    for address in ("file:///etc/passwd", "https://example.com"):
        view.anchorClicked.emit(QUrl(address))
    assert opened == [QUrl("https://example.com")]


def test_citations_are_drawn_as_marks_and_source_lines():
    html = to_html('Rent is due.[^1]: monthly\n\n[^1]: lease.pdf#page=3 "rent"', "xcode")
    assert '<sup><a href="citation:1">[1]</a></sup>: monthly' in html
    assert '<p class="source"><b>1</b>' in html
