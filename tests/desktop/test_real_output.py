"""What models really write, and how it is drawn and copied."""

import pypdf
import pytest
from PySide6.QtGui import QGuiApplication, QTextCursor

from agent_core.markdown import new_parser
from agent_core.models.thinking import split_thinking
from desktop.chat.text_view import TextView
from desktop.printing import write_pdf
from tests.support.chats import converse
from tests.support.turns import say

WIDE = "\n".join(f"|{'|'.join([cell] * 12)}|" for cell in ("Quarter", "--:", "1,234,567"))


@pytest.mark.parametrize(
    ("written", "drawn"),
    [
        ("2*3*4 = 24, *really*", "2*3*4 = 24, <em>really</em>"),
        ("| a<br>b |\n|-|", "a<br>\nb"),
        ("他说**“好”**了", "他说<strong>“好”</strong>了"),
        ("- [x] done\n- [ ] open", "☑ done</li>\n<li>☐ open"),
    ],
)
def test_markdown_as_models_write_it(written, drawn):
    assert drawn in new_parser().render(written)


def test_a_wide_table_scrolls_and_breaks_no_word(qtbot):
    qtbot.addWidget(view := TextView())
    view.setFixedWidth(400)
    view.show()
    view.set_text(WIDE)
    qtbot.waitUntil(lambda: view.is_drawn and view.horizontalScrollBar().maximum() > 0)
    for words in ("Quarter", "1,234,567"):
        assert view.document().find(words).block().layout().lineCount() == 1


async def test_a_wide_table_fits_the_printed_page(qapp, runtime, home):
    chat = converse(runtime, "Sales?", f"{WIDE}\n\n{'x' * 300}end")
    write_pdf([str(folder) for folder in runtime.profile.folders], chat, str(home / "a.pdf"))
    page, edges = pypdf.PdfReader(home / "a.pdf").pages[0], []
    text = page.extract_text(visitor_text=lambda _, m, t, *__: edges.append(m[4] + t[4] * m[0]))
    assert (text.count("1,234,567"), "end" in text) == (12, True)
    assert max(edges) < page.mediabox.width


def test_tagged_reasoning_never_reaches_the_text_as_it_arrives():
    reply = "<think>Add them.</think>\n\nIt is 3."
    for length in range(len(reply) + 1):
        reasoning, text = split_thinking(reply[:length])
        assert "Add them.".startswith(reasoning)
        assert "It is 3.".startswith(text)


def test_reasoning_is_folded_and_an_answer_is_copied_with_its_table(app, launch, provider):
    provider.script(say("<think>Add them up.</think>\n\n| a |\n|-|\n| **3** |"))
    turn = app.ask("Sum?")
    assert "think" not in turn.answer.toPlainText()
    app.click("Copy", turn)
    assert "<strong>3</strong></td>" in QGuiApplication.clipboard().mimeData().html()
    turn.answer.moveCursor(QTextCursor.MoveOperation.Start)
    turn.answer.selectAll()
    selected = turn.answer.createMimeDataFromSelection().html()
    assert ("<table" in selected, " color:" in selected) == (True, False)
    app = launch()
    app.open_chat("Sum?")
    app.click("Reasoning")
    assert app.turn.reasoning.text.toPlainText() == "Add them up."
    assert app.turn.reasoning.text.height() > 0
