"""One piece of work on a table, in a fresh process. It prints its CPU time and peak memory."""

import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

GROUPED = "SELECT {0}, sum(amount) FROM sales GROUP BY {0} ORDER BY 2 DESC LIMIT 10"


def prepared(job: str, file: Path, folder: Path, key: str) -> Callable[[], object]:
    """Imports are not timed: a helper makes them once."""
    import duckdb

    if job == "attach":
        from agent_core.documents.helper import ingest

        return lambda: ingest(str(file), "", str(folder), str(folder), {})
    if job == "query":
        from agent_core.queries.engine import run_query
        from agent_core.tools.query import MEMORY_MB

        [store] = folder.glob("*.sqlite")
        tables = {"sales": {"parts": [(store.name, 0, "")], "all_rows": False}}
        return lambda: run_query(GROUPED.format(key), tables, folder, folder, MEMORY_MB)["rows"]
    if job == "duckdb-read":
        return lambda: duckdb.execute(f"CREATE TABLE sales AS FROM '{file}'")
    if job == "duckdb-query":
        return lambda: (
            duckdb.connect().sql(GROUPED.format(key).replace("sales", f"'{file}'")).fetchall()
        )
    import pandas

    from agent_core.sandbox.notebook.loading import TableLoader

    load = TableLoader().load_table
    (small := folder / "small.csv").write_text("a,b\nx,1\n")
    load(str(small))
    if job == "sheets":
        return lambda: [load(str(file), sheet) for sheet in range(int(key))]
    return lambda: (pandas.read_csv if job == "pandas" else load)(str(file))


if __name__ == "__main__":
    work = prepared(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4])
    started = time.process_time()
    work()
    seconds, peak = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF)
    print(json.dumps([seconds, peak.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)]))
