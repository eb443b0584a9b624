"""Runs with no agent loop: a whole extraction, and the child that asks one of its files."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_core.agents.calls import json_object
from agent_core.agents.conversation import Conversation
from agent_core.agents.side_calls import ask
from agent_core.checks.coverage import coverage
from agent_core.checks.evidence import Evidence
from agent_core.checks.values import ValueChecker
from agent_core.config.models import TIERS, Tier
from agent_core.documents.document import CONTENT_DIGITS, Document
from agent_core.documents.excerpts import Excerpt, excerpt, fits_whole, fitting
from agent_core.errors import DeskhandError
from agent_core.events import (
    Column,
    Extraction,
    FileAttached,
    Notice,
    RunFinished,
)
from agent_core.extraction.cells import Answers, Cell
from agent_core.extraction.questions import (
    checked_answers,
    reply_schema,
    request,
    second_request,
    with_second_reading,
)
from agent_core.extraction.rows import tally
from agent_core.models.failures import TRANSIENT, UNUSABLE
from agent_core.tools.context import AgentContext
from agent_core.tools.extraction import guided_summary
from agent_core.tools.extraction_job import Job, summary
from agent_core.workers.threads import in_thread

COLUMNS_IN_A_CALL = 12
SMALLEST_SHARE = 1200
"""Of a long file, the characters that each question gets at least."""
ROWS_IN_CHARACTERS = 8000
"""Several rows are asked of this much at a time, since each is quoted in the reply."""
GUIDED_TOKENS_PER_COLUMN, GUIDED_SHARE = 250, 0.7
DOUBTS_NAMED = 20

_NOT_THE_FILES_FAULT = {*UNUSABLE, *TRANSIENT, "over_budget", "daily_cap"} - {"empty"}


async def extract(context: AgentContext, extraction: Extraction) -> RunFinished:
    for path in extraction.paths:
        real = await context.paths.readable(path)
        name, kind = context.paths.name_of(real), "folder" if real.is_dir() else "file"
        about = {"summary": kind, "kind": kind, "text": f"Attached {kind} {name}."}
        context.log.emit(FileAttached(path=path, name=name, whole=False, **about))
    job = Job(context, extraction, context.scope.options.execution.get("max_seconds"))
    rows = await job.run()
    guided = not job.halted and (await context.models.capabilities()).guided
    # For the model, should the chat go on.
    told = await guided_summary(context, job, rows) if guided else summary(job, rows)
    Conversation(context.log).nudge(told)
    if job.halted:
        return RunFinished(status="partial", answer=tally(rows), error=job.halted)
    return RunFinished(status="completed", answer=tally(rows))


async def ask_file(context: AgentContext, extraction: Extraction) -> RunFinished:
    """Its answer is the id of the content. `partial` means that any other file would fail too."""
    document = await context.open_document(Path(extraction.paths[0]), "full")
    content, store = document.id[:CONTENT_DIGITS], context.services.cells
    if not any(block.via != "note" for _, block in document.blocks()):
        causes = " ".join(document.facts.notices)
        raise DeskhandError(f"{document.name} has no text to read. {causes}".strip(), "blank")
    questions = _Questions(context, document, extraction)
    try:
        while columns := await in_thread(store.missing, content, extraction):
            try:
                await questions.answer(columns)
            except DeskhandError as error:
                if error.code != "prepare_again":
                    raise
    except DeskhandError as error:
        if error.code not in _NOT_THE_FILES_FAULT:
            raise
        return RunFinished(status="partial", error=str(error), error_code=error.code)
    return RunFinished(status="completed", answer=content)


@dataclass
class _Questions:
    context: AgentContext
    document: Document
    extraction: Extraction

    async def answer(self, columns: Sequence[Column]) -> None:
        """Keep cells for as many of `columns` as one call can take."""
        tier = self.context.models.tier
        if not self.extraction.row_per:
            room = await self._room(tier)
            most = COLUMNS_IN_A_CALL
            if not fits_whole(self.document, room):
                most = min(most, max(room // SMALLEST_SHARE - 1, 1))
            columns = columns[:most]
        else:
            columns = self.extraction.columns
        first = await self._ask(columns, tier)
        await self._keep(first)  # before the second attempt, which Stop or a crash may cut off
        doubted = [column for column in columns if _doubts([first[column]])]
        # A guided model only repeats itself, and that takes as long again.
        if doubted and not (await self.context.models.capabilities(self._next_tier())).guided:
            await self._try_again(columns if self.extraction.row_per else doubted, first)

    async def _try_again(self, columns: Sequence[Column], first: Answers) -> None:
        doubts = [
            f"- {column.name}: {cell.value}. {cell.reason}"
            for column in columns
            for cell in first[column]
            if cell.is_doubted
        ]
        try:
            second = await self._ask(columns, self._next_tier(), "\n".join(doubts[:DOUBTS_NAMED]))
        except DeskhandError as error:
            self.context.log.emit(Notice(topic="extraction", text=f"No second attempt: {error}"))
            return
        if self.extraction.row_per:
            has_all_rows = len(second[columns[0]]) >= len(first[columns[0]])
            is_better = has_all_rows and _doubts([*second.values()]) < len(doubts)
            await self._keep(second if is_better else {})
        else:
            await self._keep({c: cells for c, cells in second.items() if not _doubts([cells])})

    def _next_tier(self) -> Tier:
        """The first one up that has another model, if there is any."""
        specs, tier = self.context.models.specs, self.context.models.tier
        return next((one for one in TIERS[TIERS.index(tier) :] if specs[one] != specs[tier]), tier)

    async def _ask(self, columns: Sequence[Column], tier: Tier, doubts: str = "") -> Answers:
        context, row_per = self.context, self.extraction.row_per
        guided = (await context.models.capabilities(tier)).guided
        limit = GUIDED_TOKENS_PER_COLUMN * len(columns) if guided and not row_per else None
        answers: Answers = {column: [] for column in columns}
        shown = []
        async for part in self._parts(columns, await self._room(tier)):
            shown.append(context.log.emit(part.shown))
            reply = await context.models.complete(
                [{"role": "user", "content": request(columns, row_per, part.text, doubts)}],
                purpose="extraction",
                tier=tier,
                schema=reply_schema(columns, row_per, part.text if guided else None),
                max_tokens=limit,
            )
            if reply.refused or reply.finish_reason == "length":
                what = "declined to read it" if reply.refused else "ran past its output limit"
                raise DeskhandError(f"The model {what}. Try another model.")
            checker = ValueChecker(Evidence(shown[-1:], lambda *_: self.document))
            given = json_object(context.services.redact(reply.text))
            found = await in_thread(checked_answers, given, columns, row_per, checker)
            if guided and not row_per:
                found |= await self._read_again(found, part.text, tier)
            for column, cells in found.items():
                answers[column] += cells
        return await in_thread(_with_coverage, answers, Evidence(shown, lambda *_: self.document))

    async def _read_again(self, found: Answers, text: str, tier: Tier) -> Answers:
        """The cells that a second reading puts in doubt."""
        standing = {
            column: cells
            for column, cells in found.items()
            if column.type != "list" and cells[0].value is not None and not cells[0].is_doubted
        }
        if not standing:
            return {}
        asked, schema = second_request([*standing], text)
        reply = await ask(self.context, asked, "extraction", tier, schema)
        again = json_object(self.context.services.redact(reply or ""))
        return with_second_reading(standing, again, self.document.name)

    async def _room(self, tier: Tier) -> int:
        """The file has the window to itself, so it gets twice what a tool's result would.

        A guided model reads slowly, and loses its way in a long text.
        """
        model = await self.context.models.capabilities(tier)
        return int(model.reading_budget * (GUIDED_SHARE if model.guided else 2))

    async def _parts(self, columns: Sequence[Column], room: int) -> AsyncIterator[Excerpt]:
        document = self.document
        if self.extraction.row_per:  # the best passages would miss rows
            start = 0
            while blocks := fitting(document.blocks(start), min(room, ROWS_IN_CHARACTERS)):
                yield excerpt(document, blocks)
                start = blocks[-1][0] + 1
        elif fits_whole(document, room):
            yield excerpt(document, list(document.blocks()))
        else:
            # Its start says what a file is, whom it concerns and when it was made.
            share = room // (len(columns) + 1)
            chosen = dict(fitting(document.blocks(), share))
            for column in columns:
                question = f"{column.name}: {column.question}"
                best = await self.context.services.finder.best_passages(document, question, share)
                chosen |= {n: next(document.blocks(n))[1] for n, _ in best.blocks}
            yield excerpt(document, sorted(chosen.items()))

    async def _keep(self, answers: Answers) -> None:
        content = self.document.id[:CONTENT_DIGITS]
        await in_thread(self.context.services.cells.keep, content, self.extraction, answers)


def _with_coverage(answers: Answers, evidence: Evidence) -> Answers:
    [source] = evidence.documents
    line = coverage([source], evidence.events, set())[0].removeprefix(f"{source.name}: ")
    is_whole = line.startswith("read in full") and not (
        source.document and source.document.facts.unread
    )
    absent = "Not in this file." if is_whole else "Not in the parts that were read."
    return {
        column: [
            cell.model_copy(
                update={"coverage": line} | ({"reason": absent} if cell == Cell() else {})
            )
            for cell in cells or [Cell()]
        ]
        for column, cells in answers.items()
    }


def _doubts(columns: Sequence[list[Cell]]) -> int:
    return sum(cell.is_doubted for cells in columns for cell in cells)
