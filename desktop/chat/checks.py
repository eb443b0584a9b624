"""Under an answer or a made file: its doubts, and the other findings folded into one line."""

from collections import Counter
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from agent_core.checks.marks import listed
from agent_core.config.profile import Profile
from agent_core.documents.blocks import clock
from agent_core.documents.places import Place, number_in
from agent_core.events import Citation, Claim, Findings
from agent_core.models.addons import CHECKER, Addons
from desktop.chat.cards import Card
from desktop.clickable import Clickable
from desktop.widgets import (
    STRETCH,
    Disclosure,
    ElidedLabel,
    Glyph,
    button,
    clear,
    column,
    frame,
    label,
    row,
    set_tip,
)

ROWS_AT_A_TIME = 20
LONGEST_QUOTE = 160
_LEFT_TO_RIGHT = "\u200e"  # or a file's Hebrew name would turn its whole line round


class ChecksView(QWidget):
    citation_clicked = Signal(Citation)
    checker_wanted = Signal()

    def __init__(self, *, quoting: bool = False) -> None:
        """A `quoting` one repeats each doubted sentence, since the text is not above it."""
        super().__init__()
        self.findings: Findings | None = None
        self.rows: list[ClaimRow] = []
        self._quoting = quoting
        self._most = ROWS_AT_A_TIME
        self.toggle = Disclosure(self._fill)
        self.summary = self.toggle.line
        self._warnings = column(spacing=4)
        self._list = column(spacing=2, margins=(16, 0, 0, 0))
        self.setLayout(column(self._warnings, self.toggle, self._list, spacing=4))
        self.hide()

    @property
    def is_open(self) -> bool:
        return self.toggle.is_open

    def show_findings(self, findings: Findings) -> None:
        self.findings = findings
        clear(self._warnings)
        for warning in findings.warnings:
            self._warnings.addWidget(Card("warning", warning))
        self.summary.setText(
            " · ".join(filter(None, [self._tally(findings), *findings.coverage[:1]]))
        )
        self.toggle.setAccessibleName(self.summary.text())
        set_tip(self.toggle, "\n".join(findings.coverage))
        self.toggle.setVisible(bool(self.summary.text()))
        self._fill()
        self.show()

    def open_claim(self, number: int) -> None:
        """Its source, or if it has none, its row."""
        claims = listed(self.findings) if self.findings else []
        if 0 < number <= len(claims):
            if evidence := claims[number - 1].evidence:
                self.citation_clicked.emit(evidence)
            elif not self.is_open:
                self.toggle.click()

    def _show_more(self) -> None:
        self._most += 5 * ROWS_AT_A_TIME
        self._fill()

    def _fill(self) -> None:
        clear(self._list)
        findings = self.findings or Findings()
        numbered = sorted(enumerate(listed(findings), 1), key=lambda one: not one[1].is_doubted)
        shown = [one for one in numbered if self.is_open or one[1].is_doubted]
        self.rows = [ClaimRow(*one, quoting=self._quoting) for one in shown[: self._most]]
        for line, (number, _) in zip(self.rows, shown, strict=False):
            line.clicked.connect(partial(self.open_claim, number))
            self._list.addWidget(line)
        if more := len(shown) - len(self.rows):
            self._list.addWidget(
                button(self.tr("Show {0} more").format(more), self._show_more, "quiet")
            )
        unread = any(not (one.figure or one.by) for one in findings.claims)
        if self.is_open and unread and not Addons(Profile.current().models).is_installed(CHECKER):
            offer = button(self.tr("Check sentences…"), self.checker_wanted.emit, "link")
            self._list.addWidget(frame(row(offer, STRETCH)))
        # What was guessed or could not be read is never folded away.
        if lines := findings.coverage if self.is_open else findings.coverage[1:]:
            coverage = label("\n".join(_LEFT_TO_RIGHT + line for line in lines), "small", wrap=True)
            self._list.addWidget(frame(column(coverage, margins=4)))

    def _tally(self, findings: Findings) -> str:
        counts = Counter("doubted" if one.is_doubted else one.verdict for one in findings.claims)
        forms = {
            "supported": self.tr("{0} supported"),
            "doubted": self.tr("{0} doubted"),
            "unchecked": self.tr("{0} unchecked"),
        }
        parts = ", ".join(form.format(counts[name]) for name, form in forms.items() if counts[name])
        whole = self.tr("1 claim: {1}") if counts.total() == 1 else self.tr("{0} claims: {1}")
        return whole.format(counts.total(), parts) if parts else ""


class ClaimRow(Clickable):
    def __init__(self, number: int, claim: Claim, *, quoting: bool = False) -> None:
        super().__init__()
        self.claim = claim
        verdict, where = self._verdict(claim), self._where(claim)
        finding = claim.reason or (f"“{claim.quote[:LONGEST_QUOTE]}”" if claim.quote else "")
        words = column(spacing=0)
        if quoting and claim.is_doubted:
            words.addWidget(label(f"“{claim.text}”", wrap=True))
        if claim.is_doubted:
            about = f"{claim.figure} · " if claim.figure and not quoting else ""
            words.addWidget(label(f"{about}{verdict}. {finding}".strip(), "danger", wrap=True))
        else:
            figure = "" if claim.figure in finding else claim.figure
            words.addWidget(ElidedLabel(" · ".join(filter(None, [figure, finding]))))
        about = where if claim.is_doubted else " · ".join(filter(None, [verdict, where]))
        if about:
            words.addWidget(ElidedLabel(about, "small", middle=True))
        look = (
            ("alert", "danger")
            if claim.is_doubted
            else ("check", "accent")
            if claim.verdict == "supported"
            else ("dot", "muted")
        )
        line, mark = row(margins=(4, 4, 8, 4)), label(str(number), "small")
        mark.setMinimumWidth(mark.fontMetrics().horizontalAdvance("00"))
        for part in (
            frame(row(Glyph(*look, 14), margins=(0, 2, 0, 0))),
            mark,
        ):
            line.addWidget(part, alignment=Qt.AlignmentFlag.AlignTop)
        line.addLayout(words, 1)
        self.setLayout(line)
        for child in self.findChildren(QWidget):
            child.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        said = "\n".join(filter(None, [claim.text, verdict, claim.reason, where, claim.quote]))
        self.setAccessibleName(said)
        set_tip(self, said)
        self.setProperty("role", "clickable")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if claim.evidence else Qt.CursorShape.ArrowCursor
        )

    def _verdict(self, claim: Claim) -> str:
        problems = {
            "not_opened": self.tr("Source never opened"),
            "not_found": self.tr("This quote is not in the source"),
            "no_quote": self.tr("No quote to check"),
            "typed": self.tr("Typed by the model"),
        }
        if claim.evidence and claim.evidence.problem:
            return problems[claim.evidence.problem]
        if claim.by == "entailment" and claim.is_doubted:
            return self.tr("May not be supported")
        return {
            "supported": self.tr("Supported"),
            "contradicted": self.tr("Contradicted"),
            "unsupported": self.tr("Not supported"),
            "unchecked": self.tr("Found, but not checked")
            if claim.evidence
            else self.tr("Not checked"),
        }[claim.verdict]

    def _where(self, claim: Claim) -> str:
        if not (cited := claim.evidence):
            return ""
        caveats = {
            "ocr": self.tr("read by OCR"),
            "speech": self.tr("transcribed speech"),
            "vision": self.tr("seen by a model"),
        }
        steps = {"run_python": self.tr("Python"), "query_tables": self.tr("Query")}
        source = steps.get(cited.source, cited.source) if cited.step is not None else cited.source
        path = " › ".join(filter(None, [source, self._place(cited.place), claim.heading]))
        return " · ".join(filter(None, [path, caveats.get(cited.via)]))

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
