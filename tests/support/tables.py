"""Looking into tables."""


def values(table):
    """Its rows of data, as SQL and Python get them."""
    return [
        [
            cell.text if column.kind == "text" and cell.amount is not None else cell.value
            for column, cell in zip(table.columns, row.cells, strict=True)
        ]
        for row in table.rows
        if row.role == "data"
    ]


def total(table, name):
    column = table.header.index(name)
    return round(sum(row[column] or 0 for row in values(table)), 6)
