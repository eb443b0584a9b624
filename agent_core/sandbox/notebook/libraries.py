"""Patching the libraries for the sandbox, each at the moment when the code first imports it."""

import io
import sys
import warnings
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from agent_core.office.new_formulas import needs_array, with_stored_names
from agent_core.office.plot_fonts import font_families
from agent_core.sandbox.output import OUTPUT

PLOT_DPI = 144


class Formula(str):
    """Text that is meant to be a formula."""

    def __str__(self) -> str:
        return self  # pandas converts each cell before it writes it


def formula(text: str) -> Formula:
    """Mark `text`, such as "=SUM(B2:B9)", so that a workbook takes it as a formula."""
    return Formula(with_stored_names(f"={text.removeprefix('=')}"))


class Libraries:
    """An import hook, because importing them all at the start would take a second."""

    def __init__(self, patch_workbooks: Callable[[Any], None]) -> None:
        self._patch_workbooks = patch_workbooks
        self._waiting: dict[str, Callable[[Any], None]] = {
            "matplotlib.pyplot": self._patch_pyplot,
            "mimetypes": _patch_mimetypes,
            "numpy": _patch_numpy,
            "openpyxl": self._patch_openpyxl,
            "pandas": _patch_pandas,
            "pptx": _patch_pptx,
            "xlsxwriter": _patch_xlsxwriter,
        }
        self._plots: list[bytes] = []
        self._saved: list[Any] = []
        self._kept_as_text = 0
        warnings.filterwarnings("ignore", "SOCKS support")  # from importing trafilatura
        for name in self._waiting.keys() & sys.modules.keys():
            self._waiting[name](sys.modules[name])
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if (patch := self._waiting.pop(name, None)) is None:
            return None
        try:
            spec = find_spec(name)
        finally:
            self._waiting[name] = patch  # this may be only a look, and not yet the import
        if spec and spec.loader:
            spec.loader = _PatchingLoader(spec.loader, patch)  # type: ignore[assignment]
        return spec

    def take_plots(self) -> list[bytes]:
        """The figures that were shown or left open, less those that the code saved as output."""
        try:
            self._show()
            return self._plots
        finally:
            self._plots, self._saved = [], []

    def take_notes(self) -> list[str]:
        count, self._kept_as_text = self._kept_as_text, 0
        note = (
            f'Cells kept as text despite a leading =: {count:,}. For a formula, use formula("=…").'
        )
        return [note] if count else []

    def _show(self, *arguments: object, **options: object) -> None:
        if (pyplot := sys.modules.get("matplotlib.pyplot")) is None:
            return
        try:
            for figure in map(pyplot.figure, pyplot.get_fignums()):
                if figure.axes and figure not in self._saved:
                    picture = io.BytesIO()
                    figure.savefig(picture, format="png", dpi=PLOT_DPI, bbox_inches="tight")
                    self._plots.append(picture.getvalue())
        finally:
            pyplot.close("all")

    def _patch_pyplot(self, pyplot: Any) -> None:
        save = pyplot.Figure.savefig

        def savefig(figure: Any, fname: Any, **options: Any) -> None:
            save(figure, fname, **options)
            path = Path(fname if isinstance(fname, str | Path) else "")
            if OUTPUT in path.parts and path.suffix.lower() in (".png", ".jpg", ".jpeg"):
                self._saved.append(figure)

        pyplot.Figure.savefig = savefig
        pyplot.Figure.show = lambda *arguments, **options: None
        pyplot.show = lambda *arguments, **options: self._show()
        pyplot.rcParams["font.family"] = font_families()

    def _patch_openpyxl(self, openpyxl: Any) -> None:
        """Formulas that a workbook had when it was loaded don't come this way, and stay."""
        cell_class = openpyxl.cell.cell.Cell
        bind = cell_class._bind_value

        def bind_as_text(cell: Any, value: object) -> None:
            bind(cell, value)
            if cell.data_type == "f" and isinstance(value, str) and not isinstance(value, Formula):
                cell.data_type = "s"
                self._kept_as_text += 1
            elif (
                isinstance(value, Formula)
                and needs_array(value)
                and not cell.parent.parent.write_only
            ):
                cell._value = openpyxl.worksheet.formula.ArrayFormula(cell.coordinate, str(value))

        cell_class._bind_value = bind_as_text
        self._patch_workbooks(openpyxl)


def _patch_mimetypes(mimetypes: Any) -> None:
    """It fails on a list in /etc that it can see and not read, and openpyxl fails with it."""
    mimetypes.knownfiles.clear()


def _patch_numpy(numpy: Any) -> None:
    numpy.set_printoptions(legacy="1.25", suppress=True)  # 7, and not np.int64(7)


def _patch_pandas(pandas: Any) -> None:
    """No column is hidden, and no figure is shortened to 1.234568e+07."""
    display = pandas.options.display
    display.width, display.max_columns, display.max_colwidth, display.max_rows = 1000, 60, 200, 100
    display.float_format = "{:.15g}".format
    pandas.options.io.excel.xlsx.writer = "openpyxl"  # which finishes new sheets


def _patch_pptx(pptx: Any) -> None:
    """A new deck is wide and has our theme, and so do its charts."""
    from agent_core.office.deck_theme import style_chart, template

    shapes = pptx.shapes.shapetree._BaseGroupShapes
    opened, add_chart = pptx.Presentation, shapes.add_chart

    def add_styled_chart(*arguments: Any, **options: Any) -> Any:
        style_chart((frame := add_chart(*arguments, **options)).chart)
        return frame

    pptx.Presentation = lambda pptx=None: opened(pptx or io.BytesIO(template()))
    shapes.add_chart = add_styled_chart


def _patch_xlsxwriter(xlsxwriter: Any) -> None:
    """python-pptx needs it for charts. Here too, only `formula` makes a formula of text."""
    sheet_class = xlsxwriter.worksheet.Worksheet
    write_token = sheet_class._write_token_as_string

    def write_as_text(sheet: Any, token: str, *rest: Any) -> Any:
        is_text = token.startswith(("=", "{=")) and not isinstance(token, Formula)
        return sheet._write_string(*rest) if is_text else write_token(sheet, token, *rest)

    sheet_class._write_token_as_string = write_as_text


class _PatchingLoader:
    """A loader that calls `patch` once the module has run."""

    def __init__(self, loader: Any, patch: Callable[[Any], None]) -> None:
        self._loader = loader
        self._patch = patch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._patch(module)
