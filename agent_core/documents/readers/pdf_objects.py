"""What a PDF page draws: its pictures, its straight strokes, and how much else."""

import ctypes
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from agent_core.documents.readers.geometry import Box

THICKEST_LINE = 3.0
_MOST_OBJECTS = 20_000
_RECTANGLE, _MOST_SEGMENTS = 5, 2000


class PageObjects:
    def __init__(self, loaded: Any, box: Callable[..., Box]) -> None:
        """`box` converts from the file's own coordinates."""
        import pypdfium2.raw

        self._raw, self._box = pypdfium2.raw, box
        self.pictures: list[Box] = []
        self.strokes: list[Box] = []
        self.paths = 0
        self.visible = self.invisible = 0
        """How many text objects there are of each kind."""
        self._collect(loaded.raw)

    def _collect(self, page: Any) -> None:
        raw = self._raw
        count = min(raw.FPDFPage_CountObjects(page), _MOST_OBJECTS)
        waiting = [(raw.FPDFPage_GetObject(page, index), None) for index in range(count)]
        for item, transform in waiting:
            kind = raw.FPDFPageObj_GetType(item)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                hidden = (
                    raw.FPDFTextObj_GetTextRenderMode(item) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
                )
                self.invisible += hidden
                self.visible += not hidden
            elif kind == raw.FPDF_PAGEOBJ_FORM and len(waiting) < _MOST_OBJECTS:
                inner = self._transform(item, transform)
                children = range(raw.FPDFFormObj_CountObjects(item))
                waiting += [(raw.FPDFFormObj_GetObject(item, index), inner) for index in children]
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                self.pictures.append(self._bounds(item, transform))
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                segments = raw.FPDFPath_CountSegments(item)
                self.paths += max(segments // 10, 1)
                if _is_thin(box := self._bounds(item, transform)):
                    self.strokes.append(box)
                elif segments <= _MOST_SEGMENTS:
                    self.strokes += filter(_is_thin, self._sides(item, segments, transform))

    def _sides(self, path: Any, segments: int, outer: Any) -> Iterator[Box]:
        """Each line of a stroked path, or each part of a filled one. Curves have none."""
        raw, filled, stroked = self._raw, ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(path, filled, stroked)
        if not stroked.value and segments <= _RECTANGLE:
            return
        transform, x, y = self._transform(path, outer), ctypes.c_float(), ctypes.c_float()
        parts: list[list[tuple[float, float]]] = []
        for index in range(segments):
            segment = raw.FPDFPath_GetPathSegment(path, index)
            kind = raw.FPDFPathSegment_GetType(segment)
            if kind == raw.FPDF_SEGMENT_BEZIERTO:
                return
            if kind == raw.FPDF_SEGMENT_MOVETO or not parts:
                parts.append([])
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            parts[-1].append(transform.on_point(x.value, y.value))
        for part in parts:
            for points in pairwise(part) if stroked.value else [part]:
                across, up = zip(*points, strict=True)
                yield self._box(min(across), min(up), max(across), max(up))

    def _transform(self, form: Any, outer: Any) -> Any:
        from pypdfium2 import PdfMatrix

        matrix = self._raw.FS_MATRIX()
        self._raw.FPDFPageObj_GetMatrix(form, matrix)
        own = PdfMatrix.from_raw(matrix)
        return own if outer is None else own.multiply(outer)

    def _bounds(self, item: Any, transform: Any) -> Box:
        edges = [ctypes.c_float() for _ in range(4)]
        self._raw.FPDFPageObj_GetBounds(item, *edges)
        values = [edge.value for edge in edges]
        return self._box(*(values if transform is None else transform.on_rect(*values)))


def _is_thin(box: Box) -> bool:
    left, top, right, bottom = box
    return min(right - left, bottom - top) <= THICKEST_LINE
