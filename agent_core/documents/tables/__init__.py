"""Spreadsheets and CSV files as cells, and as tables with a header and typed rows.

The readers and the sandbox share this, so it needs no profile, database or network. Start at
`load.load_table`.
"""
