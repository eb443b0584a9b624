import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, QUrl
from PySide6.QtGui import QContextMenuEvent, QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QApplication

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
    assert '<sup><a href="citation:1" class="unchecked">[1]</a></sup>: monthly' in html
    assert '<p class="source"><b>1</b>' in html


def drawn(qtbot, view, text):
    for start in range(0, len(text), 50):
        view.add_text(text[start : start + 50])
        qtbot.waitUntil(lambda: view.is_drawn)
    return view


CODE = "".join(f"def f{n}():\n\treturn '<{n}>'\n\n" for n in range(30)) + "end"


@pytest.mark.parametrize("indent", ["", "   "])
def test_a_long_code_block_is_copied_whole_and_exactly(qtbot, view, indent):
    block = "".join(indent + line for line in f"```python\n{CODE}\n```\n".splitlines(True))
    drawn(qtbot, view, f"1. Run this:\n{block}\nThen:\n\n```\nls\n```\n```\n```")
    assert [one.for_clipboard().text() for one in view.snippets] == [CODE, "ls", ""]


def test_a_table_is_copied_for_a_spreadsheet_with_text_kept_as_text(qtbot, view):
    rows = "".join(f"| r{n} | {n} |\n" for n in range(90))
    drawn(qtbot, view, f'| A | B |\n|---|--:|\n| =1+1 | **-4.5**[^1] |\n| "x" <i> | `@a` |\n{rows}')
    qtbot.mouseMove(view.viewport(), QPoint(20, 20))
    view.copy_button.click()
    copied = QGuiApplication.clipboard().mimeData()
    cells = list(csv.reader(copied.text().splitlines(), delimiter="\t"))
    assert cells[:3] == [["A", "B"], ["'=1+1", "-4.5"], ['"x" <i>', "'@a"]]
    assert (len(cells), cells[-1]) == (93, ["r89", "89"])
    assert "<td>&quot;x&quot; &lt;i&gt;</td>" in copied.html()


def test_the_keyboard_reaches_each_code_block_and_table(qtbot, view):
    drawn(qtbot, view, "```\nls\n```\n\n| A | B |\n|---|---|\n| 1 | 2 |\n")
    view.contextMenuEvent(QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint()))
    menu = QApplication.activePopupWidget()
    assert [action.text() for action in menu.actions()[-2:]] == [
        "Copy code: ls",
        "Copy table: A, B",
    ]
    menu.close()


@pytest.mark.parametrize(
    "text",
    [
        "It costs $59 and $100.",
        "Between $5-$10, or $5/$6.",
        "US$5 or 5$ or CA$7",
        "Use =SUM($A$1:$B$9) or $HOME/$USER.",
        "**$59** against **$100**, or 20$",
        "From $5[^1] to 7$",
        "Priced in $ (not in €), so $ it is. Rated $$ or $$$.",
        "`$x$` and \\$x\\$ and \\[1\\] here",
    ],
)
def test_money_is_not_maths(text):
    assert "<img" not in to_html(text, "xcode")


@pytest.mark.parametrize(
    "text",
    [
        "$x$",
        "So $2x$.",
        "$a + b = c$",
        r"\(n\)",
        r"$5\times 3$",
        "A\n$$\na\n=\n- b\n$$",
        "\\[\nx\n\\]",
    ],
)
def test_maths_is(text):
    assert to_html(text, "xcode").count("<img") == 1


def test_right_to_left_paragraphs_start_at_the_right(qtbot, view):
    drawn(qtbot, view, "שלום עולם\n\nHello")
    starts = [view.cursorRect(view.document().find(first)).x() for first in ("ש", "H")]
    assert starts[0] > 500 > 50 > starts[1]
