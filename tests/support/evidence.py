"""A run's log, written directly, over real stored documents."""

from pathlib import Path

from agent_core.checks.evidence import Evidence
from agent_core.checks.pipeline import check_answer
from agent_core.documents.blocks import Block, Facts, counted
from agent_core.documents.document import Document, write_document
from agent_core.documents.helper import ingest
from agent_core.events import PythonRan, QueryRan, RunStarted, SourceShown
from agent_core.tools.result import advice
from tests.support.calls import call_events


class Trail:
    def __init__(self, folder, question="What does it say?"):
        self.folder = folder
        self.events = []
        self.add(RunStarted(text=question))

    def add(self, event, span="run"):
        place = {"seq": len(self.events) + 1, "run": "run", "span": span}
        self.events.append(event.model_copy(update=place))

    def pages(self, name, *pages, shown=None, via=""):
        blocks = [Block(f"page={number}", text, via) for number, text in enumerate(pages, 1)]
        facts = Facts("pdf", counted(len(pages), "page"), extent={"page": len(pages)})
        return self.document(name, blocks, facts, shown)

    def file(self, name, content):
        """Through the real readers, which find its tables."""
        (path := self.folder / name).write_text(content, encoding="utf-8")
        store = Path(ingest(str(path), "", str(self.folder), str(self.folder), {}))
        blocks = ((0, Document(store, name, str(path)).length),)
        seen = SourceShown(name=name, origin=str(path), document=store.stem, blocks=blocks)
        self.tool("read_file", "Read.", seen, path=name)

    def document(self, name, blocks, facts, shown=None):
        """`shown` are ranges of block numbers, and all of them by default."""
        store = self.folder / f"document{len(self.events)}.sqlite"
        write_document(store, blocks, facts)
        origin = name if "://" in name else f"/files/{name}"
        document = Document(store, name, origin)
        ranges = shown or ((0, document.length),)
        seen = SourceShown(name=name, origin=origin, document=document.id, blocks=ranges)
        self.tool("read_file", "Read.", seen, path=name)
        return document

    def python(self, code, printed):
        self.tool("run_python", advice(printed), PythonRan(code=code, printed=printed, backend=""))

    def query(self, sql, columns, *rows):
        printed = "\n".join(" | ".join(map(str, row)) for row in (columns, *rows))
        kinds = tuple("text" if isinstance(cell, str) else "number" for cell in rows[0])
        shape = {"columns": columns, "kinds": kinds, "rows": rows, "row_count": len(rows)}
        ran = QueryRan(sql=sql, printed=printed, result="result.parquet", **shape)
        self.tool("query_tables", advice(printed), ran)

    def tool(self, name, output, *within, **arguments):
        span = f"call{len(self.events)}"
        for event in call_events(name, output, *within, span=span, **arguments):
            self.add(event, span)

    def check(self, answer):
        return check_answer(answer, self.evidence)

    @property
    def evidence(self):
        return Evidence(self.events, self._stored)

    def _stored(self, document, name, origin):
        store = self.folder / f"{document}.sqlite"
        return Document(store, name, origin) if store.exists() else None
