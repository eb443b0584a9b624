"""What the core says happened. Chat, trace and the model's context are all views of these.

Events are stored as JSON, for good: a field may be added with a default, and is never renamed.
"""

from pathlib import PurePath
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from agent_core.config.models import Tier
from agent_core.config.settings import Grant

Message = dict[str, Any]
"""One message of a conversation, in OpenAI's format."""

RunStatus = Literal["completed", "partial", "needs_input", "failed", "cancelled"]
Choice = Literal["once", "chat", "always", "deny"]
ApprovalKind = Literal[
    "read", "change", "address", "host", "search", "mcp", "unisolated", "password", "extraction",
    "form", "job", "other",
]  # fmt: skip
ValueType = Literal["text", "number", "date", "yesno", "list"]
Verdict = Literal["supported", "contradicted", "unsupported", "unchecked"]
Origin = Literal["source", "computed", "model"]
"""Where a result's words come from: a file or a page, a program, or a model.

What is `computed` may repeat its arguments, so the numbers that the model typed don't count in it.
What a `model` wrote is never evidence.
"""
Verb = Literal[
    "answer",
    "ask",
    "count",
    "delete",
    "edit",
    "filter",
    "list",
    "look",
    "move",
    "open",
    "read",
    "recall",
    "run",
    "search",
    "take",
    "transcribe",
    "use",
    "write",
]

EVENT_TYPES: dict[str, type["Event"]] = {}


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Event(Record):
    """The log fills in these fields; whoever emits an event gives only its own."""

    on_branch: ClassVar[bool] = True
    """False for a passing event, which a later one sums up. It is never anyone's parent."""

    type: str
    chat: str = ""
    seq: int = 0
    """Counts from 1 in each chat."""
    parent: int | None = None
    """The event before this one on its branch. Two events with one parent make a fork."""
    run: str = ""
    parent_run: str | None = None
    """Set on the events of a child run, which form a chain of their own beside the chat's tree."""
    span: str = ""
    """The run, model call or tool call that this event is part of."""
    within: str | None = None
    """The span around `span`."""
    at: float = 0.0

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        EVENT_TYPES[cls.model_fields["type"].default] = cls


class Usage(Record):
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost_usd: float | None = 0.0
    """None where a price is unknown."""

    def __add__(self, other: "Usage") -> "Usage":
        cost = None
        if self.cost_usd is not None and other.cost_usd is not None:
            cost = self.cost_usd + other.cost_usd
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            cost_usd=cost,
        )


class Effects(Record):
    """What a tool declares of itself. The privacy rules and the checks go by nothing else."""

    reads: bool = False
    """It may show the model something of this computer's files, if only a name."""
    writes: bool = False
    """It may put the model's words into a file."""
    sends: bool = False
    """It sends something off this computer."""
    origin: Origin = "computed"


class ResultContent(Record):
    """What a result says, apart from its wording and from the blocks that `SourceShown` has."""

    origin: Origin | None
    """None from a tool that declares nothing."""
    quoted: str = ""
    """Others' words that are in no stored document: search hits, file names."""
    stated: str = ""
    """The tool's own findings, such as a count."""
    pictures: tuple[str, ...] = ()


class Column(Record):
    """A question for every file."""

    name: str
    type: ValueType = "text"
    question: str


class Extraction(Record):
    """It can be stored and run again. A run asks only for the cells that are not kept yet."""

    paths: tuple[str, ...]
    """Files and folders."""
    columns: tuple[Column, ...]
    row_per: str = ""
    """What each row is, where a file gives several: "invoice line"."""
    left_out: tuple[str, ...] = ()
    """Files that are not asked, such as the table's own."""

    @property
    def title(self) -> str:
        where = f"in {PurePath(self.paths[0]).name}" if len(self.paths) == 1 else "named"
        return f"Ask every file {where}: {', '.join(column.name for column in self.columns)}"


class RunStarted(Event):
    """The user's turn, or a child's task. With no text and no files, the run carries on."""

    type: Literal["run_started"] = "run_started"
    text: str
    files: tuple[str, ...] = ()
    agent: str | None = None
    instructions: str = ""
    draft: str | None = None
    """The one of `files` that this run checks against the others."""
    extraction: Extraction | None = None


class Steered(Event):
    """What the user added while the run was under way."""

    type: Literal["steered"] = "steered"
    text: str


class Instructed(Event):
    """The user's standing instructions and the project's, which the system prompt carries."""

    type: Literal["instructed"] = "instructed"
    text: str


class RunFinished(Event):
    """Exactly one closes each run."""

    type: Literal["run_finished"] = "run_finished"
    status: RunStatus
    answer: str = ""
    error: str | None = None
    error_code: str | None = None
    unsolvable_reason: str | None = None


class ChildStarted(Event):
    type: Literal["child_started"] = "child_started"
    child: str
    """The id of its run."""
    is_agent: bool = True
    """False for a file of an extraction, which is no evidence for the parent's answer."""


class ChildFinished(Event):
    """What a parent takes on from its child, whose own events it never sees."""

    type: Literal["child_finished"] = "child_finished"
    child: str
    status: RunStatus
    usage: Usage
    holds_local_content: bool


class FileAttached(Event):
    """An attachment was opened. `text` is what the model is given of it."""

    type: Literal["file_attached"] = "file_attached"
    path: str
    name: str
    summary: str
    text: str
    readable: bool = True
    kind: str = ""
    notices: tuple[str, ...] = ()
    whole: bool = True
    """False where `text` is an overview, and the rest takes a tool."""
    picture: str | None = None
    """For an image: the path of the copy that goes to a model that can see."""
    content: ResultContent | None = None


class SourceShown(Event):
    """The model was shown these blocks of a stored document."""

    type: Literal["source_shown"] = "source_shown"
    name: str
    origin: str
    """A path, or the address that it was fetched from."""
    document: str
    blocks: tuple[tuple[int, int], ...]
    """Half-open ranges of block numbers."""
    notes: tuple[str, ...] = ()
    """What the reader said about the document, as far as that was shown too."""
    clipped: bool = False
    """Only a part of each block was shown, so none counts as read."""


class FileUnreadable(Event):
    type: Literal["file_unreadable"] = "file_unreadable"
    path: str
    cause: str


class FolderSeen(Event):
    """A folder's files were counted, and perhaps searched."""

    type: Literal["folder_seen"] = "folder_seen"
    path: str
    files: int
    searched: int = 0
    unread: tuple[str, ...] = ()
    """The files that the search could not read in full."""


class FileProduced(Event):
    """A file was made for the user, and is there. The chat shows it as a card or a picture."""

    type: Literal["file_produced"] = "file_produced"
    path: str
    size: int
    warnings: tuple[str, ...] = ()
    """What is wrong with it, such as the parts that it has lost."""
    original: str = ""
    """The SHA-256 of the user's file that it is an edit of, if that is known."""
    document: str | None = None
    """How the ids of its readings start. This ties any that is stored, to view it, to the chat."""


class SourceFetched(Event):
    """Something from the web was kept, as it stood at this event's time."""

    type: Literal["source_fetched"] = "source_fetched"
    address: str
    """As it was asked for."""
    as_of: str | None = None
    """The past date that was asked for."""
    origin: str
    """Where it came from in the end, after redirects or from an archive."""
    title: str = ""
    document: str | None = None
    file: str | None = None
    """The copy in the chat's scratch folder, of what is not a page."""
    notices: tuple[str, ...] = ()
    """What there is to say of `file`, such as which archived copy it is."""
    aside: str | None = None
    """The place in `document` where a page's main text has ended, and its menus begin."""


class RequestSent(Event):
    """Something other than a model call is leaving this computer."""

    type: Literal["request_sent"] = "request_sent"
    host: str
    purpose: str
    address: str = ""
    content: str = ""
    """What went along besides the address, such as a query."""
    proxy: str | None = None


class PythonRan(Event):
    """`printed` is what the model was shown of the code's output, with none of our own notes."""

    type: Literal["python_ran"] = "python_ran"
    code: str
    printed: str
    backend: str
    files: tuple[str, ...] = ()
    """Those that this call brought in, besides the attachments."""
    opened: tuple[str, ...] = ()
    """The user's files that the code was seen to open."""
    guesses: tuple[str, ...] = ()
    """What the tables that it loaded rest on, in short phrases."""


QueryValue = bool | int | float | str | None
"""A cell of a query's result. A date is text in ISO form."""


class DocumentOpened(Event):
    """A file was read for its tables, and not shown. This ties the stored copy to the chat."""

    type: Literal["document_opened"] = "document_opened"
    document: str


class QueriedTable(Record):
    name: str
    """As SQL knows it. The like files of a folder share one."""
    file: str
    origin: str
    document: str
    number: int
    """Among the tables of that stored document."""
    rows: int


class QueryRan(Event):
    """A query gave a result. One that fails logs none.

    `Runtime.queries` pages, sorts and saves the whole result, and `queries.results.table_of` makes
    a `Table` of the rows that were shown.
    """

    type: Literal["query_ran"] = "query_ran"
    sql: str
    printed: str
    """What the model was shown of the result: the header and `rows`, a line each."""
    columns: tuple[str, ...]
    kinds: tuple[Literal["text", "number", "date", "boolean"], ...]
    rows: tuple[tuple[QueryValue, ...], ...]
    """The first rows, as many as the model was shown."""
    row_count: int
    result: str
    """The path of a Parquet file with all the rows, in the chat's scratch folder."""
    tables: tuple[QueriedTable, ...] = ()
    guesses: tuple[str, ...] = ()
    """What the result rests on, in short phrases: "left out 2 total rows"."""
    constants: tuple[float, ...] = ()
    """Numbers that the model typed where they could reach the result. They are not computed."""
    caveats: tuple[str, ...] = ()
    """The guesses about values that a model wrote. With any, the result supports no claim."""
    backend: str = ""


class TableOffered(Event):
    """A tool made a table, which queries can name from now on. Its fields are as `QueryRan`'s."""

    type: Literal["table_offered"] = "table_offered"
    name: str
    store: str
    """The path of a stored document that has only this table, in the chat's scratch folder."""
    columns: tuple[str, ...]
    kinds: tuple[Literal["text", "number", "date", "boolean"], ...]
    rows: tuple[tuple[QueryValue, ...], ...] = ()
    row_count: int
    result: str
    version: str = ""
    """Of an extraction's rows. Those have a card of their own."""


StoredResult = QueryRan | TableOffered


class ListedFile(Record):
    name: str
    path: str
    content: str
    """How the ids of its readings start. Empty if that is not known yet."""


class ExtractionStarted(Event):
    """It takes the place of an earlier one of its name. `extraction.rows` makes the table."""

    type: Literal["extraction_started"] = "extraction_started"
    name: str
    extraction: Extraction
    listed: tuple[ListedFile, ...]


class FileExtracted(Event):
    """One of the listed files has all its cells, or has failed."""

    type: Literal["file_extracted"] = "file_extracted"
    name: str
    """The extraction's."""
    number: int
    document: str | None = None
    """How the ids of its readings start. This ties those, and its cells, to the chat."""
    error: str | None = None


class FileChange(Record):
    step: int
    """Its number in the run's journal."""
    action: Literal["created", "edited", "moved", "deleted"]
    path: str
    to: str | None = None


class FilesChanged(Event):
    """More of the run's changes, as its journal has them."""

    type: Literal["files_changed"] = "files_changed"
    changes: tuple[FileChange, ...]
    detail: str = ""
    """For an Office file: the cells or paragraphs that differ."""


class ChangesUndone(Event):
    """The user took back the changes of `run`. It hangs off that run's closing event."""

    type: Literal["changes_undone"] = "changes_undone"
    changes: tuple[FileChange, ...]
    notes: tuple[str, ...] = ()
    """What was kept as it is, and why."""
    complete: bool = True


class MessageAdded(Event):
    type: Literal["message_added"] = "message_added"
    message: Message


class ModelStarted(Event):
    """One attempt at a model call.

    A request mostly repeats the one before it, so only the difference is stored: the first `kept`
    messages are those of the request numbered `base`, and so are the `parameters`, if None.
    """

    type: Literal["model_started"] = "model_started"
    tier: Tier
    model: str
    purpose: str
    host: str | None = None
    """Where the request went, unless it stayed on this computer."""
    base: int | None = None
    kept: int = 0
    messages: tuple[Message, ...] = ()
    parameters: dict[str, Any] | None = None


class TextDelta(Event):
    """More of the text that a model is writing for the user."""

    on_branch = False
    type: Literal["text_delta"] = "text_delta"
    text: str


class ReasoningDelta(Event):
    """More of a model's reasoning, where its provider shows any."""

    on_branch = False
    type: Literal["reasoning_delta"] = "reasoning_delta"
    text: str


class ModelFinished(Event):
    type: Literal["model_finished"] = "model_finished"
    message: Message | None = None
    finish_reason: str | None = None
    usage: Usage | None = None
    error: str | None = None


class Waiting(Event):
    """A model call is held back for a provider's cooldown."""

    type: Literal["waiting"] = "waiting"
    seconds: float
    reason: str


class ToolStarted(Event):
    type: Literal["tool_started"] = "tool_started"
    call_id: str
    name: str
    arguments: dict[str, Any]
    label: str
    """The step once it is done: "Read lease.pdf". `steps.py` words it for other outcomes."""
    verb: Verb = "use"
    subject: str = ""
    effects: Effects | None = None
    """None if the tool declares none, and so may do anything."""
    paths: tuple[str, ...] | None = None
    """The only files that it reads, as the model named them. None if it may read any."""

    @property
    def is_step(self) -> bool:
        """Delivering the answer is none."""
        return self.verb != "answer"


class ToolFinished(Event):
    type: Literal["tool_finished"] = "tool_finished"
    call_id: str
    name: str
    status: Literal["ok", "error"]
    output: str
    """What the model is told."""
    error_code: str | None = None
    content: ResultContent | None = None
    """None if the call failed."""


class Progress(Event):
    on_branch = False
    type: Literal["progress"] = "progress"
    label: str
    fraction: float | None = None


class ApprovalAsked(Event):
    type: Literal["approval_asked"] = "approval_asked"
    request: str
    kind: ApprovalKind = "other"
    title: str
    detail: str = ""
    grant: Grant | None = None
    """What "this chat" or "always" would allow. Without one, the choice is once or no."""
    secret: bool = False
    """The answer is a password, which is never stored."""
    extraction: Extraction | None = None
    """The answer may change its columns."""
    form: dict[str, Any] | None = None
    """The JSON schema of what an MCP server asks for. The values are not stored."""


class ApprovalAnswered(Event):
    type: Literal["approval_answered"] = "approval_answered"
    request: str
    choice: Choice | Literal["withdrawn"]
    grant: Grant | None = None


class Notice(Event):
    """Why the run took a turn. The trace shows all of these, the chat only those `for_user`."""

    type: Literal["notice"] = "notice"
    topic: str
    text: str
    for_user: bool = False


class Compacted(Event):
    """From here on the model sees `summary` in place of the messages that these events gave."""

    type: Literal["compacted"] = "compacted"
    replaces: tuple[int, ...]
    summary: str
    fold: bool = False
    """The messages go altogether. Otherwise each stays, as a stub that says how to recall it."""


class Reviewed(Event):
    """What the supervisor made of a candidate answer."""

    type: Literal["reviewed"] = "reviewed"
    verdict: Literal["accept", "tighten", "send_back"]
    before: str
    after: str
    reason: str = ""


class Citation(Record):
    """Where an answer took something from, and what a search of that source showed."""

    source: str
    place: str = ""
    """Where the quote really is, if it was found. Otherwise as the model gave it."""
    quote: str = ""
    verified: bool = False
    """The source says it, which does not make it true."""
    problem: Literal["not_opened", "not_found", "no_quote", "typed"] | None = None
    """`typed` is a figure that the model put into a call itself, and got back."""
    via: Literal["", "ocr", "speech", "vision", "note", "computed"] = ""
    """How the text was obtained, unless it is the source's own."""
    inferred: bool = False
    """The model gave no citation for a figure, and this is where that figure was found."""
    origin: str | None = None
    """The path or address of the source."""
    document: str | None = None
    """The id of the stored version that was read."""
    step: int | None = None
    """For a tool's result, the `seq` of its `PythonRan`, or else of its `ToolFinished`."""
    caveat: str = ""
    """Why a result can support no claim: it rests on a model's values that did not all stand."""


class Claim(Record):
    """One figure of a text, or one sentence, and what became of holding it against its source."""

    text: str
    """The sentence, or the table's row."""
    verdict: Verdict = "unchecked"
    by: Literal["", "table", "text", "computed", "arithmetic", "quote", "review", "entailment"] = ""
    """The check that decided."""
    source: str = ""
    place: str = ""
    quote: str = ""
    reason: str = ""
    """For a doubt, what the source says instead. For arithmetic, the working."""
    figure: str = ""
    """Empty if the claim is the whole sentence."""
    start: int = 0
    end: int = 0
    """Where the figure or the sentence is in `Findings.text`."""
    heading: str = ""
    """The row and the column of a cell: "Freight › 2023"."""
    evidence: Citation | None = None
    """What to open in the source viewer."""

    @property
    def is_doubted(self) -> bool:
        return self.verdict in ("contradicted", "unsupported")


class Findings(Record):
    """What the checks found in a text."""

    text: str = ""
    """Without its footnotes."""
    claims: tuple[Claim, ...] = ()
    """In the order of reading."""
    citations: tuple[Citation, ...] = ()
    untraced: tuple[str, ...] = ()
    """Figures and dates that are in neither the user's words, a source nor a result."""
    coverage: tuple[str, ...] = ()
    """How much of each source the model was shown."""
    warnings: tuple[str, ...] = ()

    @property
    def doubts(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.is_doubted]


class Checked(Event, Findings):
    """Of the answer. It comes just before `RunFinished`, and a later one replaces it."""

    type: Literal["checked"] = "checked"
    marked: str = ""
    """For programs that read traces: `text` with `[^2]` for the second of `citations`, and `[^?]`
    after each figure in `untraced`."""


class FileChecked(Event, Findings):
    """Of a report or a document that was made for the user."""

    type: Literal["file_checked"] = "file_checked"
    path: str


class Titled(Event):
    type: Literal["titled"] = "titled"
    title: str


class Recalled(Event):
    """The model was given memories, and so this chat takes on their marks."""

    type: Literal["recalled"] = "recalled"
    memories: tuple[int, ...]
    local_only: bool
    about_files: bool
    hint: str = ""
    """What is put before the question. Empty where a tool's result carries the memories."""
    said: str = ""
    """The user's own words that the memories rest on."""
    noted: str = ""
    """The memories as a model worded them."""
