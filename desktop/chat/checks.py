"""Under an answer: its citations, what had no source, and how much was read."""

from functools import partial

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from agent_core.checks.footnotes import replace_marks
from agent_core.documents.blocks import clock
from agent_core.documents.places import Place, number_in
from agent_core.events import Checked, Citation
from desktop.chat.cards import Card
from desktop.chat.markdown import UNVERIFIED
from desktop.widgets import ElidedLabel, Glyph, button, column, label, row, set_tip

LISTED_AT_FIRST = 5


class ChecksView(QWidget):
    citation_clicked = Signal(Citation)

    def __init__(self) -> None:
        super().__init__()
        self.checked: Checked | None = None
        self.rows: list[CitationRow] = []
        self._list = column(spacing=0)
        self._more = button("", partial(self._list_up_to, None), "quiet")
        self._body = column(self._list, self._more, spacing=4)
        self.setLayout(self._body)
        self.hide()

    @property
    def answer(self) -> str | None:
        """The text to draw, with the marks of unverified citations told apart."""
        if self.checked is None:
            return None
        failed = {str(n) for n, one in enumerate(self.checked.citations, 1) if not one.verified}
        return replace_marks(self.checked.marked, lambda n: f"[^{n}{UNVERIFIED * (n in failed)}]")

    def show_checks(self, checked: Checked) -> None:
        self.checked = checked
        last_failed = max((n for n, c in enumerate(checked.citations, 1) if c.problem), default=0)
        self._list_up_to(max(LISTED_AT_FIRST, min(last_failed, 4 * LISTED_AT_FIRST)))
        problems = list(checked.warnings)
        if checked.untraced:
            text = self.tr("Not found in your words, the sources or a result: {0}")
            problems.insert(0, text.format("; ".join(checked.untraced)))
        for problem in reversed(problems):
            self._body.insertWidget(0, Card("warning", problem))
        if checked.coverage:
            self._body.addWidget(label("\n".join(checked.coverage), "small", wrap=True))
        self.show()

    def open_citation(self, number: int) -> None:
        if self.checked and 0 < number <= len(self.checked.citations):
            self.citation_clicked.emit(self.checked.citations[number - 1])

    def _list_up_to(self, count: int | None) -> None:
        citations = self.checked.citations if self.checked else ()
        for citation in citations[len(self.rows) : count]:
            self.rows.append(line := CitationRow(number := len(self.rows) + 1, citation))
            line.clicked.connect(lambda _=False, number=number: self.open_citation(number))
            self._list.addWidget(line)
        self._more.setText(self.tr("Show all {0} citations").format(len(citations)))
        self._more.setVisible(len(self.rows) < len(citations))


class CitationRow(QPushButton):
    def __init__(self, number: int, citation: Citation) -> None:
        super().__init__()
        self.setProperty("role", "quiet")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        where = " › ".join(filter(None, [self._source(citation), self._place(citation.place)]))
        verdict, caveat = self._verdict(citation), self._caveat(citation)
        name = ElidedLabel(f"{number}  {where}", "cited", middle=True)
        name.setMaximumWidth(360)
        quote = ElidedLabel(f"“{citation.quote}”" if citation.quote else "", "small")
        quote.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        glyph = Glyph("check", "accent", 14) if citation.verified else Glyph("alert", "danger", 14)
        self._row = row(glyph, name, margins=(4, 4, 8, 4))
        self._row.addWidget(quote, 1)
        if note := caveat if citation.verified else verdict:
            self._row.addWidget(label(note, "small" if citation.verified else "danger"))
        self.setLayout(self._row)
        said = "\n".join(filter(None, [where, citation.quote, verdict, caveat]))
        self.setAccessibleName(said)
        set_tip(self, said)

    def sizeHint(self) -> QSize:
        return self._row.sizeHint()

    def _source(self, citation: Citation) -> str:
        if citation.source == "query_tables":
            return self.tr("Query")
        return self.tr("Python") if citation.via == "computed" else citation.source

    def _place(self, place: str) -> str:
        if (second := number_in(place, "t")) is not None:
            return clock(second)
        unit, value = Place.of(place)
        forms = {
            "page": self.tr("page {0}"),
            "line": self.tr("line {0}"),
            "slide": self.tr("slide {0}"),
            "para": self.tr("paragraph {0}"),
            "step": self.tr("step {0}"),
        }
        return forms.get(unit, "{0}").format(value)

    def _verdict(self, citation: Citation) -> str:
        """It never says "true": all that was checked is that the source says so."""
        problems = {
            "not_opened": self.tr("Source never opened"),
            "not_found": self.tr("Not in this source"),
            "no_quote": self.tr("No quote to check"),
            "typed": self.tr("Typed by the model"),
        }
        if citation.problem:
            return problems[citation.problem]
        if citation.inferred:
            return self.tr("The model gave no citation. Its figure was found here.")
        return self.tr("The source says this.")

    def _caveat(self, citation: Citation) -> str:
        caveats = {
            "ocr": self.tr("Read by OCR"),
            "speech": self.tr("Transcribed speech"),
            "vision": self.tr("Seen by a model"),
        }
        return caveats.get(citation.via, "")
