"""From a grid of cells to its tables: their headers, their rows' roles and their values."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from agent_core.documents.tables import roles
from agent_core.documents.tables.columns import (
    ColumnFormat,
    Conventions,
    decimal_marks,
    judge,
    judge_stored,
)
from agent_core.documents.tables.header import SEARCHED_ROWS, column_tiers, find_header, gives_units
from agent_core.documents.tables.measuring import column_measures
from agent_core.documents.tables.model import Column, Correction, Remark, Role, Table
from agent_core.documents.tables.notation import figure
from agent_core.documents.tables.regions import Region, find_regions, whole
from agent_core.documents.tables.remarks import Remarks
from agent_core.documents.tables.rows import RowData, Rows
from agent_core.documents.tables.scales import Measure, is_measure, measure_in
from agent_core.documents.tables.shapes import (
    Cells,
    figure_columns,
    filled,
    names_a_period,
)
from agent_core.documents.tables.sheet import Sheet, Span, Value, address, letters, plain, texts_of
from agent_core.documents.tables.styles import colour_name
from agent_core.documents.tables.totals import SMALL_TABLE

_LONGEST_TITLE = 300


def find_tables(
    sheet: Sheet, corrections: Mapping[int, Correction] | None = None, first: int = 0
) -> list[Table]:
    """The sheet's tables, numbered from `first`. `corrections` go by those numbers."""
    everything = whole(_stripped(sheet))
    if not everything.rows:
        return []
    regions = [everything] if sheet.places or sheet.records else find_regions(everything)
    tables = []
    for count, region in enumerate(regions):
        number = first + count
        name = f"{sheet.name} ({count + 1})" if count else sheet.name
        correction = (corrections or {}).get(number, Correction())
        table = _Analysis(sheet, region, correction).table()
        if len(regions) > 1:
            said = f"{table.span} was taken for a table of its own, one of {len(regions)}."
            remark = Remark(said, f"read {table.span} as one of {len(regions)} tables on its sheet")
            table = replace(table, remarks=(remark, *table.remarks))
        tables.append(replace(table, name=name or f"Table {number + 1}", number=number))
    return tables


def _stripped(sheet: Sheet) -> list[Cells]:
    if not sheet.typed:
        return [list(map(str.strip, row)) for row in sheet.rows]  # type: ignore[arg-type]
    return [
        ["" if type(c) is str and c.isspace() else c for c in row] if row else row
        for row in sheet.rows
    ]


class _Analysis:
    def __init__(self, sheet: Sheet, region: Region, correction: Correction) -> None:
        self._sheet, self._region, self._correction = sheet, region, correction
        self._width = max(map(len, region.rows))
        self._start, self._header = self._find_header()
        rows = self._padded()
        self._above = rows[: self._start]
        self._tiers = self._column_tiers(rows)
        self._names = self._column_names()
        periods = sum(names_a_period(" ".join(tiers)) for tiers in self._tiers[1:])
        statement = len(rows) <= SMALL_TABLE and bool(periods or self._measure().scale)
        positions = region.positions[self._start :]
        self._body = roles.Body(sheet, positions, rows[self._start :], region.left, statement)

    def table(self) -> Table:
        body, sheet = self._body, self._sheet
        if not sheet.records:
            titles = [row for n, row in enumerate(self._above) if n not in self._header]
            roles.mark_text_rows(body, [self._region.rows[n] for n in self._header], titles)
        self._fill_merges()
        cells = list(zip(*body.rows, strict=True)) or [() for _ in range(self._width)]
        formats, values = self._read(cells)
        if not sheet.records and body.having("data"):
            roles.mark_totals(body, self._names, formats, values)
        self._apply_corrected_roles()
        if any(formats[n].kind != "number" or formats[n].remarks for n in self._under_totals()):
            formats, values = self._read(cells)  # "Total" is no stray text among dates or ids
        leading = self._leading(formats)
        grouped = [] if sheet.records else roles.fill_groups(body, values, leading)
        labels = self._labels(leading, cells, values)
        blank = [n for n, one in enumerate(formats) if one.kind == "empty"]
        for column in roles.fill_outline(body, values, blank):
            formats[column] = ColumnFormat("text")
            grouped.append(column)
        roles.name_sections(body, labels)
        used = [n for n in range(self._width) if self._is_used(n, cells[n])]
        data = self._row_data(body.positions, body.roles, [cells[n] for n in used], used)
        data.labels, data.sections, data.values = labels, body.sections, [values[n] for n in used]
        columns = [self._column(n, formats[n], data, place) for place, n in enumerate(used)]
        region, remarks = self._region, Remarks(self._region, body, self._header)
        if self._correction.header is None and not sheet.records:
            remarks.on_header(self._units_row())
        remarks.on_rows()
        if self._correction.by_user:
            remarks.found.append(
                Remark("The user corrected how it is read.", "used your corrections")
            )
        remarks.on_columns(columns, [formats[n] for n in used], data, grouped)
        right = region.left + max(used, default=0)
        return Table(
            name="",
            columns=tuple(columns),
            rows=Rows(columns, [data], len(body.rows)),
            title=self._title(),
            sheet="" if sheet.places else sheet.name,
            span=Span(region.positions[0], region.left, region.positions[-1], right),
            head=tuple(Rows(columns, [self._head(used)], self._start)),
            data_rows=body.roles.count("data"),
            remarks=tuple(remarks.found),
            hidden=sheet.hidden,
        )

    def _find_header(self) -> tuple[int, list[int]]:
        region, given = self._region, self._correction.header
        if self._sheet.records and given is None:
            return 1, [0]
        if given is not None:
            header = [n for n, position in enumerate(region.positions) if position in given]
            return sum(position <= max(given, default=-1) for position in region.positions), header
        across = {span.top for span in self._sheet.merges if span.right > span.left}
        start = region.positions[: 2 * SEARCHED_ROWS]
        merged = {n for n, position in enumerate(start) if position in across}
        return find_header(region.rows[: len(start)], region.gaps(), merged)

    def _padded(self) -> list[Cells]:
        width = self._width
        return [
            row if len(row) == width else [*row, *[""] * (width - len(row))]
            for row in self._region.rows
        ]

    def _column_tiers(self, rows: list[Cells]) -> list[tuple[str, ...]]:
        positions, left = [self._region.positions[n] for n in self._header], self._region.left
        merges = [
            Span(inside[0], span.left - left, inside[-1], span.right - left)
            for span in self._sheet.merges
            if span.top in positions and 0 <= span.left - left < self._width
            if (inside := [n for n, p in enumerate(positions) if span.top <= p <= span.bottom])
        ]
        figures = figure_columns(rows[self._start :][:50])
        return column_tiers([rows[n] for n in self._header], merges, figures, self._width)

    def _units_row(self) -> Cells:
        rows = self._region.rows
        if len(self._header) > 1 and gives_units(rows[self._start - 1], rows[self._start :]):
            return rows[self._start - 1]
        return ()

    def _column_names(self) -> list[str]:
        names: dict[str, str] = {}
        units = {plain(cell) for cell in self._units_row()}
        for column, tiers in enumerate(self._tiers):
            letter = letters(self._region.left + column)
            named = [tier for tier in tiers if tier not in units and not is_measure(tier)]
            name = " ".join(named or (tiers if column else ())) or letter
            while name.casefold() in names:
                name = f"{name} ({letter})"
            names[name.casefold()] = name
        return list(names.values())

    def _title(self) -> str:
        lines = (filled(row) for n, row in enumerate(self._above) if n not in self._header)
        texts = (self._sheet.caption, *(" ".join(map(plain, cells)) for cells in lines))
        return " · ".join(filter(None, texts))[:_LONGEST_TITLE]

    def _measure(self) -> Measure:
        """The first that states a scale: the corner, the titles, any header, the text around."""
        alone = [tier for tiers in self._tiers for tier in tiers if is_measure(tier)]
        notes = [
            plain(cells[0]) for row in self._region.rows[-3:] if len(cells := filled(row)) == 1
        ]
        corner = " ".join(self._tiers[0]) if self._is_label_column(0) else ""
        bracketed = [tier for tier in alone if tier.startswith("(") and len(set(alone)) == 1]
        texts = (corner, *self._title().split(" · ")[::-1], *bracketed, self._sheet.context)
        measures = [measure_in(text) for text in (*texts, *filter(is_measure, notes))]
        return next((one for one in measures if one.scale), Measure(measures[0].unit))

    def _is_label_column(self, column: int) -> bool:
        return column not in figure_columns(self._region.rows[self._start :][:50])

    def _fill_merges(self) -> None:
        """A merged label is repeated in each of its rows. A number stays in the first alone."""
        body, left = self._body, self._region.left
        tall = [span for span in self._sheet.merges if 0 <= span.left - left < self._width]
        numbers = {position: n for n, position in enumerate(body.positions)} if tall else {}
        for top, first, bottom, _ in tall:
            if top not in numbers or body.roles[numbers[top]] != "data":
                continue
            label = body.rows[numbers[top]][first - left]
            if isinstance(label, int | float) or (isinstance(label, str) and figure(label)):
                continue
            for position in range(top + 1, min(bottom, body.positions[-1]) + 1):
                if (row := numbers.get(position)) is not None:
                    cells = body.rows[row] = list(body.rows[row])
                    cells[first - left] = label

    def _under_totals(self) -> list[int]:
        body = self._body
        changed = body.having("total", "subtotal") if not self._correction.roles else None
        if changed is None:
            return list(range(self._width))
        return [n for n in range(self._width) if any(body.rows[row][n] != "" for row in changed)]

    def _read(self, cells: Sequence[Cells]) -> tuple[list[ColumnFormat], list[list[Value | None]]]:
        body = self._body
        data = body.having("data")
        counted_cells = (
            cells if len(data) == len(body.rows) else [[c[n] for n in data] for c in cells]
        )
        distinct = [[c for c in dict.fromkeys(one) if isinstance(c, str)] for one in counted_cells]
        conventions = self._conventions(cells)
        formats = [
            judge_stored(column, name, conventions)
            if self._sheet.typed
            else judge(texts, name, conventions)
            for column, texts, name in zip(counted_cells, distinct, self._names, strict=True)
        ]
        values = [one.values(column) for one, column in zip(formats, cells, strict=True)]
        if len(body.rows) <= SMALL_TABLE:
            self._read_lone_figures(formats, values, conventions)
        return formats, values

    def _conventions(self, cells: Sequence[Cells]) -> Conventions:
        given = self._correction
        texts = (c for column in cells for c in column[:500] if isinstance(c, str))
        marks = {given.decimal} if given.decimal else decimal_marks(texts)
        known = len(marks) == 1
        usual = marks.pop() if known else "," if self._sheet.separator in (";", "\x1f") else "."
        return Conventions(usual, known, bool(given.decimal), given.day_first, self._body.statement)

    def _read_lone_figures(
        self, formats: list[ColumnFormat], values: list[list[Value | None]], usual: Conventions
    ) -> None:
        """A figure in a column of text still has a value, which a claim may be held to."""
        number = ColumnFormat("number", usual.decimal)
        for column, one in enumerate(formats):
            if column and one.kind in ("text", "empty"):
                values[column] = [
                    number.convert(v) if isinstance(v, str) and _is_amount(v) else v
                    for v in values[column]
                ]

    def _apply_corrected_roles(self) -> None:
        body, given = self._body, self._correction.roles
        for row, position in enumerate(body.positions if given else ()):
            if position in given:
                body.roles[row] = given[position]
                if given[position] not in ("total", "subtotal"):
                    body.covered.pop(row, None)
        body.doubtful = [row for row in body.doubtful if body.positions[row] not in given]

    def _leading(self, formats: list[ColumnFormat]) -> list[int]:
        """The columns of text before the first of figures."""
        texts = [n for n, one in enumerate(formats) if one.kind == "text"]
        figures = (n for n, one in enumerate(formats) if one.kind == "number" and n > texts[0])
        end = next(figures, self._width) if texts else 0
        return [n for n in texts if n < end]

    def _labels(
        self, leading: list[int], cells: Sequence[Cells], values: list[list[Value | None]]
    ) -> list[str]:
        body = self._body
        chosen = [n for n in leading[:3] if n == 0 or not body.statement] or leading[:1]
        columns = [texts_of([v or "" for v in values[n]]) for n in chosen]
        if 0 not in chosen:
            columns.insert(0, texts_of(cells[0]))
        labels = [" · ".join(filter(None, row)).strip() for row in zip(*columns, strict=True)]
        for row in body.having("section", "note"):
            labels[row] = " ".join(map(plain, filled(body.rows[row]))).strip()
        return labels

    def _is_used(self, column: int, cells: Cells) -> bool:
        if cells.count("") < len(cells):
            return True
        return bool(self._header) and self._above[self._header[-1]][column] != ""

    def _row_data(
        self, positions: list[int], row_roles: list[Role], cells: list[Cells], used: list[int]
    ) -> RowData:
        sheet, left, count = self._sheet, self._region.left, len(positions)
        if sheet.places:
            places = [sheet.places[position] for position in positions]
        elif sheet.lines:
            places = [f"line={sheet.lines[position]}" for position in positions]
        else:
            places = [f"cell={sheet.name}!{address(position, left)}" for position in positions]
        texts, struck = list(map(texts_of, cells)), sheet.struck_rows()
        return RowData(
            positions=positions,
            places=places,
            roles=row_roles,
            labels=[""] * count,
            sections=[""] * count,
            hidden=[position in sheet.hidden_rows for position in positions],
            struck=[position in struck for position in positions],
            blocks=[None] * count,
            texts=texts,
            values=[],
            measures=[[] for _ in used],
            boxes=[
                [sheet.box(p, left + n) for p in positions] if sheet.boxes else [] for n in used
            ],
            fills=self._fills(positions, used),
        )

    def _fills(self, positions: list[int], used: list[int]) -> list[str]:
        """A colour that a whole column has marks no row."""
        columns = (self._sheet.fills.get(self._region.left + n) for n in used)
        codes = ([fills.get(p, "") for p in positions] for fills in columns if fills)
        rows = zip(*(column for column in codes if len(set(column)) > 1), strict=True)
        return [", ".join(sorted({*map(colour_name, filter(None, r))} - {"white"})) for r in rows]

    def _head(self, used: list[int]) -> RowData:
        kinds: list[Role] = ["header" if n in self._header else "note" for n in range(self._start)]
        cells: list[Cells] = [[row[n] for row in self._above] for n in used]
        data = self._row_data(self._region.positions[: self._start], kinds, cells, used)
        data.values = [[text or None for text in texts] for texts in data.texts]
        return data

    def _column(self, index: int, read: ColumnFormat, data: RowData, place: int) -> Column:
        position, tiers = self._region.left + index, self._tiers[index]
        unit, scale = "", 1.0
        if read.kind == "number" or len(data.positions) <= SMALL_TABLE:
            codes = self._sheet.formats.get(position, {})
            measures = column_measures(data, place, " ".join(tiers), self._measure(), codes)
            counts = Counter(filter(None, measures))
            unit, scale = counts.most_common(1)[0][0] if counts else (unit, scale)
            if len(counts) > 1:
                data.measures[place] = [one or ("", 1) for one in measures]
        hidden = position in self._sheet.hidden_columns
        name = self._names[index]
        return Column(
            position, name, tiers, read.kind, unit, scale, hidden, read.decimal, read.day_first
        )


def _is_amount(text: str) -> bool:
    return bool(figure(text)) and not re.fullmatch(r"0\d+|\+?[\d ]{12,}", text)
