"""SQL on the tables of a chat's files, with DuckDB. Start at `tools/tables.py`."""
