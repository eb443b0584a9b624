"""What the model had before it, gathered from a branch of the log."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import unquote

from agent_core.checks.numbers import Reading
from agent_core.checks.printed import printed_tables
from agent_core.checks.terms import Terms, terms_in
from agent_core.checks.typed import large, leaves, typed_in_arguments, typed_in_code
from agent_core.documents.blocks import Block
from agent_core.documents.document import Document
from agent_core.documents.tables.model import Row, Table
from agent_core.events import (
    ChildStarted,
    Event,
    FileAttached,
    FileProduced,
    FilesChanged,
    Instructed,
    ModelStarted,
    Origin,
    PythonRan,
    QueryRan,
    Recalled,
    ResultContent,
    RunStarted,
    SourceFetched,
    SourceShown,
    Steered,
    TableOffered,
    ToolFinished,
    ToolStarted,
)
from agent_core.queries.results import table_of

Stored = Callable[[str, str, str], Document | None]
"""A document by its id, name and origin, unless it has been deleted."""

OPENING_BLOCKS, OPENING_LENGTH = 40, 1000

_STEP = re.compile(
    r"(?:step|call|result)\W*\d*|python|code|sql|query|comput\w+|calculat\w+", re.IGNORECASE
)


@dataclass(eq=False)
class Source:
    """A version of a document, a tool's result, or the user's words."""

    name: str
    origin: str | None = None
    document: Document | None = None
    ranges: list[tuple[int, int]] = field(default_factory=list)
    """The document's blocks that were shown."""
    read: set[int] = field(default_factory=set)
    """Those of them that were shown whole."""
    extra: list[Block] = field(default_factory=list)
    """What else was shown: a result's text, or what the reader said about the document."""
    results: Sequence[Table] = ()
    """Of a query, or as Python printed them."""
    step: int | None = None
    code: Sequence[str] = ()
    """What it is the output of. Python's variables last, so its earlier calls come first."""
    is_declared: bool = True
    """False for the result of a tool that does not say where its words come from."""
    is_read_by_code: bool = False
    """Python opened it, and may have shown the model any part of it."""
    caveat: str = ""
    """As in `Citation`."""
    typed: list[float] = field(default_factory=list)
    runs: set[str] = field(default_factory=set)

    @property
    def computed(self) -> bool:
        return bool(self.code)

    @property
    def is_web(self) -> bool:
        return bool(self.origin and self.origin.startswith(("http://", "https://")))

    @cached_property
    def shown(self) -> dict[int, Block]:
        blocks: dict[int, Block] = {}
        for start, end in sorted(set(self.ranges)) if self.document else ():
            blocks.update(islice(self.document.blocks(start), end - start))  # type: ignore[union-attr]
        return blocks

    @cached_property
    def tables(self) -> list[tuple[Table, list[Row]]]:
        """With the rows that were shown."""
        if self.document:
            return self.document.table_rows(self.ranges)
        return [(table, list(table.rows)) for table in self.results]

    @cached_property
    def names(self) -> Terms:
        """The capitalised words with which it opens. They say whose figures these are."""
        blocks = islice(self.document.blocks(), OPENING_BLOCKS) if self.document else ()
        opening = " ".join(block.text for _, block in blocks)[:OPENING_LENGTH]
        return terms_in(" ".join(word for word in opening.split() if word != word.lower()))

    def echoes(self, reading: Reading) -> bool:
        """Whether this is, perhaps rounded, a number that the model had typed."""
        forms = (reading, reading.unscaled)
        return any(form.is_rounding_of(value) for value in self.typed for form in forms)


class Evidence:
    def __init__(self, events: Sequence[Event], stored: Stored) -> None:
        self.events = events
        self.documents: list[Source] = []
        self.steps: list[Source] = []
        self.said = Source("the user")
        self.noted = Source("memory")
        """What a model wrote in other chats. It is no evidence, though it may seem so."""
        self.question = ""
        self.used_sources = False
        self._stored = stored
        self._by_id: dict[tuple[str, str], Source] = {}
        self._asked_as: dict[str, str] = {}
        self._calls: dict[str, tuple[int, ToolStarted]] = {}
        self._ran: set[str] = set()
        self._asked_a_model: set[str | None] = set()
        self._typed: list[float] = []
        self._written: set[str] = set()
        self._opened: set[str] = set()
        self._caveats: dict[str, str] = {}
        """By the name of a table or a result that Python could load."""
        self._python: list[str] = []
        self._python_caveat = ""
        for event in events:
            self._apply(event)
        for source in self.documents:
            source.is_read_by_code = source.origin in self._opened

    def read_only_by_code(self, name: str) -> Path | None:
        """The file of this name, if Python opened it and no document stands for it."""
        paths = (
            path for path in sorted(self._opened) if f"/{_plain(path)}".endswith(f"/{_plain(name)}")
        )
        return None if self.named(name) else next(map(Path, paths), None)

    def add_document(self, document: Document, *, read_by_code: bool = False) -> None:
        """One that no model was shown: the source of a draft, or a file that Python opened."""
        facts = document.facts
        ranges = [] if read_by_code else [(0, document.length)]
        notes = [Block("", line, "note") for line in (facts.summary, *facts.outline)]
        source = Source(
            document.name, document.origin, document, ranges, extra=notes * (not read_by_code)
        )
        source.is_read_by_code = read_by_code
        if not read_by_code:
            source.read, source.runs = (
                set(range(document.length)),
                {event.run for event in self.events[-1:]},
            )
        source.typed = self._typed.copy() if document.origin in self._written else []
        self.documents.append(source)
        self.used_sources = True

    def named(self, name: str) -> list[Source]:
        """The sources that a citation may mean, the latest first."""
        wanted = {_plain(name), _plain(self._asked_as.get(_plain(name), name))}
        documents = self.documents[::-1]
        exact = [one for one in documents if {_plain(one.name), _plain(one.origin)} & wanted]
        files = (one for one in documents if not one.is_web)
        short = [one for one in files if _plain(one.origin).endswith(f"/{_plain(name)}")]
        steps = [one for one in self.steps if one.name == name or _STEP.fullmatch(name)]
        return exact or short or steps[::-1]

    def _apply(self, event: Event) -> None:
        match event:
            case RunStarted():
                self.question = event.text or self.question
                names = (PurePath(file).name for file in event.files)
                said = "" if event.parent_run else event.text  # a model wrote a child's task
                self._heard("\n".join([said, *names, str(date.fromtimestamp(event.at))]))
            case Steered() | Instructed():
                self._heard(event.text)
            case Recalled():
                self._heard(event.said)
                self.noted.extra.append(Block("", event.noted))
            case SourceFetched():
                self._asked_as[_plain(event.address)] = event.origin
            case SourceShown():
                self._was_shown(event)
            case FileAttached():
                self.used_sources = True
                self._add_step(event.name, "", event.content)
            case _:
                self._apply_to_call(event)

    def _apply_to_call(self, event: Event) -> None:
        match event:
            case ToolStarted():
                self._calls[event.span] = len(self._calls) + 1, event
            case ModelStarted():
                self._asked_a_model.add(event.within)
            case ChildStarted():
                self._asked_a_model.add(event.span)
            case PythonRan():
                self._python_ran(event)
            case TableOffered() if event.version:
                names = event.name, PurePath(event.result).name, PurePath(event.store).name
                self._caveats |= dict.fromkeys(names, "the values were extracted by a model")
            case QueryRan():
                self._query_ran(event)
            case ToolFinished() if event.span in self._calls:
                self._tool_finished(event)
            case FileProduced() | FilesChanged() if written := written_by(event):
                self._written.update(written)
                if event.span in self._calls and event.span not in self._ran:
                    self._typed += typed_in_arguments(self._calls[event.span][1].arguments)

    def _heard(self, text: str) -> None:
        self.said.extra.append(Block("", text))

    def _was_shown(self, event: SourceShown) -> None:
        key = event.document, event.origin
        if key not in self._by_id:
            document = self._stored(event.document, event.name, event.origin)
            typed = self._typed.copy() if event.origin in self._written else []
            self._by_id[key] = Source(event.name, event.origin, document, typed=typed)
            self.documents.append(self._by_id[key])
        source = self._by_id[key]
        source.ranges += event.blocks
        if not event.clipped:
            source.read.update(*(range(*span) for span in event.blocks))
        source.runs.add(event.run)
        source.extra += [Block("", line, "note") for line in event.notes]
        if (call := self._calls.get(event.span)) and _origin(call[1]) == "computed":
            source.typed += large(typed_in_arguments(call[1].arguments))

    def _python_ran(self, event: PythonRan) -> None:
        self._typed += typed_in_code(event.code)
        self._ran.add(event.span)
        self._opened.update(event.opened)
        self.used_sources = True
        number = self._calls[event.span][0] if event.span in self._calls else len(self._calls)
        printed = [Block(f"step={number}", event.printed)]
        self._python.append(event.code)
        step = Source("run_python", extra=printed, step=event.seq, code=self._python.copy())
        step.typed = self._typed.copy()
        # It holds for later calls too, since variables last.
        used = " ".join([event.code, *event.opened])
        loaded = (caveat for name, caveat in self._caveats.items() if caveat and name in used)
        step.caveat = self._python_caveat = next(loaded, self._python_caveat)
        step.results = list(printed_tables(event.printed, f"step={number}"))
        self.steps.append(step)

    def _query_ran(self, event: QueryRan) -> None:
        self.used_sources = True
        number = self._calls[event.span][0] if event.span in self._calls else len(self._calls)
        printed = [Block(f"step={number}", event.printed)]
        step = Source("query_tables", extra=printed, step=event.seq, code=[event.sql])
        step.results = [table_of(event, f"step={number}")]
        step.caveat = self._caveats[PurePath(event.result).name] = "; ".join(event.caveats)
        written = any(table.origin in self._written for table in event.tables)
        step.typed = [*event.constants, *(self._typed if written else ())]
        self._typed += event.constants
        self.steps.append(step)

    def _tool_finished(self, event: ToolFinished) -> None:
        number, call = self._calls[event.span]
        effects, content = call.effects, event.content
        looks_up = effects is None or ((effects.reads or effects.sends) and not effects.writes)
        self.used_sources |= looks_up
        if content is None or content.origin == "model":
            return
        self.used_sources = True
        if content.origin is None and event.span in self._asked_a_model:
            return
        if step := self._add_step(event.name, f"step={number}", content, call.arguments):
            step.step, step.is_declared = event.seq, content.origin is not None
            if content.origin != "source":
                step.typed = large(typed_in_arguments(call.arguments))

    def _add_step(
        self, name: str, place: str, content: ResultContent | None, arguments: Any = None
    ) -> Source | None:
        text = f"{content.quoted}\n{content.stated}".strip() if content else ""
        echoes = {
            one for one in leaves(arguments) if isinstance(one, str) and re.search(r"\d", one)
        }
        for echo in sorted(echoes, key=len, reverse=True):
            text = re.sub(rf"(?<![\w.,]){re.escape(echo)}(?![\w]|[.,]\d)", "…", text)
        if not text:
            return None
        self.steps.append(Source(name, extra=[Block(place, text)]))
        return self.steps[-1]


def _origin(call: ToolStarted) -> Origin | None:
    return call.effects.origin if call.effects else None


def written_by(event: FileProduced | FilesChanged) -> list[str]:
    if isinstance(event, FileProduced):
        return [event.path]
    return [change.path for change in event.changes if change.action in ("created", "edited")]


def _plain(name: str | None) -> str:
    """A name or an address without the differences that a model's copy of it may have."""
    name = unquote(name or "").replace("\\", "/").casefold()
    if bare := re.match(r"https?://(?:www\.)?([^#]*)", name):
        return bare[1].rstrip("/")
    return re.sub(r"^(?:file://|~/|\./|www\.)", "", name).rstrip("/")
