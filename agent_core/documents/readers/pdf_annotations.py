"""A PDF's form fields and comments. pypdf is loaded only for a file that has some."""

import logging
from contextlib import ExitStack
from functools import cached_property
from typing import Any

from agent_core.documents.readers import prose
from agent_core.documents.readers.geometry import Box, Fragment
from agent_core.documents.readers.pdf_page import Page
from agent_core.documents.source import Source

_MARKINGS = {
    "/Highlight": "highlighted",
    "/Underline": "underlined",
    "/Squiggly": "underlined",
    "/Redact": "marked for redaction",
}
_RADIO, _PUSH_BUTTON = 1 << 15, 1 << 16
_FIELD_HEIGHT = 14
_DEEPEST_FIELD = 20


class Annotations:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._files = ExitStack()
        self.damaged: list[int] = []

    def of(self, page: Page, number: int) -> tuple[list[Fragment], list[str]]:
        """Fields, placed so that each lands beside its label, and comments. Strikes out words."""
        fields: list[Fragment] = []
        remarks: list[str] = []
        try:
            for entry in self._entries(page, number):
                if entry.get("/Subtype") != "/Widget":
                    remarks += filter(None, [_remark(page, entry)])
                elif text := _field(entry):
                    left, top, right, bottom = _boxes(page, entry)[0]
                    top = min(top, (top + bottom - _FIELD_HEIGHT) / 2)
                    height = min(bottom - top, _FIELD_HEIGHT * 1.5)
                    fields.append(Fragment(left, top, right, top + height, text))
        except Exception:  # the page's own text is still worth having
            self.damaged.append(number)
        return fields, remarks

    def close(self) -> None:
        self._files.close()

    def _entries(self, page: Page, number: int) -> list[Any]:
        import pypdfium2.raw as raw

        kinds = set()
        for index in range(raw.FPDFPage_GetAnnotCount(page.loaded.raw)):
            annotation = raw.FPDFPage_GetAnnot(page.loaded.raw, index)
            kinds.add(raw.FPDFAnnot_GetSubtype(annotation))
            raw.FPDFPage_CloseAnnot(annotation)
        if kinds <= {raw.FPDF_ANNOT_LINK}:
            return []
        entries = (one.get_object() for one in self._reader.pages[number - 1].annotations or ())
        return [one for one in entries if isinstance(one, dict) and "/Rect" in one]

    @cached_property
    def _reader(self) -> Any:
        from pypdf import PdfReader

        logging.getLogger("pypdf").setLevel(logging.CRITICAL)
        reader = PdfReader(self._files.enter_context(self._source.path.open("rb")))
        if reader.is_encrypted:
            reader.decrypt(self._source.options.password or "")
        return reader


def _field(widget: Any) -> str:
    name = _text(_inherited(widget, "/TU") or _inherited(widget, "/T"))
    value, flags = _inherited(widget, "/V"), int(_inherited(widget, "/Ff") or 0)
    match _inherited(widget, "/FT"):
        case "/Btn" if flags & _PUSH_BUTTON:
            return ""
        case "/Btn":
            checked = _text(widget.get("/AS") or value).lstrip("/") not in ("", "Off")
            kind = "option" if flags & _RADIO else "checkbox"
            return f"[{kind} {name}: {'checked' if checked else 'not checked'}]"
        case "/Sig":
            return f"[signature {name}: {'signed, not verified' if value else 'not signed'}]"
    options = [option.get_object() for option in _inherited(widget, "/Opt") or ()]
    labels = {_text(pair[0]): _text(pair[-1]) for pair in options if isinstance(pair, list)}
    chosen = map(_text, value if isinstance(value, list) else [value])
    return f"[field {name}: {', '.join(labels.get(one, one) for one in chosen) or '(empty)'}]"


def _remark(page: Page, entry: Any) -> str:
    kind, said = entry.get("/Subtype"), _text(entry.get("/Contents"))
    if kind in ("/Link", "/Popup"):
        return ""
    marks_words = kind in _MARKINGS or kind == "/StrikeOut"
    words = [word for box in _boxes(page, entry) for word in page.under(box)] if marks_words else []
    about = " ".join(word.text for word in words)
    if kind == "/StrikeOut":
        page.strike(words)
    if said:
        return prose.comment(_text(entry.get("/T")), about, said)
    if kind == "/Stamp":
        return f"[stamp: {_text(entry.get('/Name')).lstrip('/')}]"
    if kind in ("/Ink", "/FileAttachment"):
        return "[drawn by hand, not read]" if kind == "/Ink" else "[a pinned file, not read]"
    return f"[{_MARKINGS[kind]}: {about}]" if kind in _MARKINGS and about else ""


def _boxes(page: Page, entry: Any) -> list[Box]:
    key, size = ("/QuadPoints", 8) if entry.get("/QuadPoints") else ("/Rect", 4)
    numbers = [float(number.get_object()) for number in entry[key]]
    shapes = (numbers[start : start + size] for start in range(0, len(numbers), size))
    return [page.box(min(s[::2]), min(s[1::2]), max(s[::2]), max(s[1::2])) for s in shapes]


def _inherited(field: Any, key: str) -> Any:
    for _ in range(_DEEPEST_FIELD):
        if key in field:
            return field[key]
        if "/Parent" not in field:
            break
        field = field["/Parent"]
    return None


def _text(value: Any) -> str:
    value = value.get_object() if hasattr(value, "get_object") else value
    value = value.get_data() if hasattr(value, "get_data") else value
    if isinstance(value, bytes):
        value = value.decode("utf-16" if value.startswith(b"\xfe\xff") else "utf-8", "replace")
    return " ".join(value.split()) if isinstance(value, str) else f"{value or ''}"
