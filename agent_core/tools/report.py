"""Writing a report or a deck for the user to keep."""

from collections.abc import Sequence
from typing import Any, Literal
from urllib.parse import quote

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from agent_core.checks.footnotes import split_footnotes, without_marks
from agent_core.checks.marks import listed, with_marks
from agent_core.checks.statements import is_row
from agent_core.checks.wording import verdict
from agent_core.config.agent import AgentConfig
from agent_core.config.atomic import replacing
from agent_core.errors import DeskhandError
from agent_core.events import Claim, Effects, Findings, SourceFetched, ToolFinished
from agent_core.markdown import DOUBTED, inert, literal
from agent_core.schemas import Schema
from agent_core.tools.answers import finish
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.checking import check, doubts_in, record
from agent_core.tools.context import AgentContext
from agent_core.tools.document_forms import CHART, SLIDES, TEXT, Chart, DeckContent, with_chart
from agent_core.tools.made_files import plots_of, under_its_name
from agent_core.tools.sources import fetched_on

PLACES_NAMED = 6


class CreateReportTool(BaseTool):
    """Save Markdown with footnotes as a report, if wanted. "Chart: bar" above a table draws it."""

    tool_effects = Effects(writes=True, origin="model")

    title: str = Field(pattern=r"\S")
    content: str = Field(pattern=r"\S")
    format: Literal["md", "docx", "pdf"] = "md"
    chart: SkipJsonSchema[Chart | None] = None

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @classmethod
    async def choices(cls, context: AgentContext, config: AgentConfig) -> dict[str, Schema]:
        return {"content": TEXT, "chart": CHART, "format": {"enum": ["docx", "pdf", "md"]}}

    @property
    def call_step(self) -> Step:
        return "write", f"the report “{self.title}”"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        return await _create(context, self.title, with_chart(self.content, self.chart), self.format)


class CreateDeckTool(BaseTool):
    """Save Markdown as PowerPoint slides. Text before the first heading is the cover's subtitle.
    Each ## heading is a slide, with a few short bullets, a table, or both. A line "Chart: column"
    (or bar, line, pie) above a table of plain numbers draws it as a chart. A line
    ![Caption](scratch/plot.png) shows a plot. Cite with footnotes, as in answers."""

    tool_family = "office"
    tool_effects = Effects(writes=True, origin="model")

    title: str = Field(pattern=r"\S")
    content: DeckContent = Field(pattern=r"\S")
    chart: SkipJsonSchema[Chart | None] = None

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @classmethod
    async def choices(cls, context: AgentContext, config: AgentConfig) -> dict[str, Schema]:
        return {"content": SLIDES, "chart": CHART}

    @property
    def call_step(self) -> Step:
        return "write", f"the deck “{self.title}”"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        return await _create(context, self.title, with_chart(self.content, self.chart), "pptx")


async def _create(context: AgentContext, title: str, content: str, form: str) -> str:
    _require_definitions(content)
    title, findings = " ".join(title.split()), await check(context, content)
    is_guided = (await context.models.capabilities()).guided
    if is_guided and findings.doubts and not _was_sent_back(context):
        raise DeskhandError(
            "Nothing was saved. Call again, with these facts put right or left out:\n"
            + doubts_in(findings),
            "doubted",
        )
    fetched = context.log.of_type(SourceFetched)
    path = context.paths.new_scratch_file(name := f"{title}.{form}")
    if form == "md":
        with replacing(path) as draft:
            draft.write_text(_as_markdown(title, findings, fetched), encoding="utf-8")
    else:
        plots, own = plots_of(context.log.events), plots_of(context.log.own_events)
        await context.services.office.call(
            "write_report",
            target=str(path),
            title=title,
            plots=plots,
            appended=[] if form == "pptx" else own,
            **footnoted(findings, fetched),
        )
    path = under_its_name(context, path, name)
    saved = f"Saved {context.offer_file(path)}. The user has a card for it."
    doubts = record(context, path, findings)
    if is_guided:  # left to sum up, it would only repeat the doubts
        finish(context, "I saved it." + " Please check what is marked in it." * bool(doubts))
    return f"{saved} {doubts or 'Answer with a short summary.'}"


def _was_sent_back(context: AgentContext) -> bool:
    events = context.log.own_events
    return any(isinstance(e, ToolFinished) and e.error_code == "doubted" for e in events)


def footnoted(findings: Findings, fetched: Sequence[SourceFetched]) -> dict[str, Any]:
    """The text and its notes, as the writers of documents take them."""
    claims = dict(enumerate(listed(findings), 1))
    notes = {n: (_source(fetched, claim), claim.is_doubted) for n, claim in claims.items()}
    for first, *others in _cells_by_source(findings.text, claims):
        places = [claims[n].place.partition("=")[2] for n in (first, *others)]
        source = _source(fetched, claims[first].model_copy(update={"place": "", "quote": ""}))
        unit, where = claims[first].place.partition("=")[0], [*dict.fromkeys(filter(None, places))]
        more = " and others" * (len(where) > PLACES_NAMED)
        at = f" ({literal(unit)} {literal(', '.join(where[:PLACES_NAMED]))}{more})" * bool(where)
        notes[first] = f"{len(places):,} of this table's figures: {source}{at}", False
        for number in others:
            del notes[number]
    text = with_marks(findings, lambda number: f"[^{number}]" * (number in notes))
    # A text whose check failed must not look as if it had passed.
    warnings = (f"> {literal(warning)}" for warning in findings.warnings)
    return {
        "markdown": "\n\n".join([text, *warnings]),
        "notes": {str(n): one for n, one in notes.items()},
    }


def _cells_by_source(text: str, claims: dict[int, Claim]) -> list[list[int]]:
    """Cells that stood, and share a table and a source. A footnote each would fill the page."""
    groups: dict[tuple[int, str], list[int]] = {}
    for number, claim in claims.items():
        if claim.verdict == "supported" and claim.evidence and is_row(claim.text):
            table = text.rfind("\n\n", 0, claim.start)
            groups.setdefault((table, claim.source), []).append(number)
    return [numbers for numbers in groups.values() if len(numbers) > 1]


def _as_markdown(title: str, findings: Findings, fetched: Sequence[SourceFetched]) -> str:
    claims = listed(findings)
    body = with_marks(findings, lambda n: f"\\[{n}{DOUBTED * claims[n - 1].is_doubted}\\]")
    parts = [body if body.startswith("# ") else f"# {literal(title)}\n\n{body}"]
    if claims:
        lines = (f"{number}. {_source(fetched, one)}" for number, one in enumerate(claims, 1))
        parts += ["## Sources", "\n".join(lines)]
    return inert("\n\n".join(parts)) + "\n"


def _require_definitions(content: str) -> None:
    body, defined = split_footnotes(content)
    for _, label in without_marks(body)[1]:
        if not any(defined.get(label, ())):
            raise DeskhandError(f"The footnote [^{label}] is not defined. Add it, and call again.")


def _source(fetches: Sequence[SourceFetched], claim: Claim) -> str:
    """A line of the list. It has the verdict where that is a doubt, or the working."""
    is_told = claim.is_doubted or not claim.evidence
    found = f"*({literal(verdict(claim))})*" if is_told else ""
    if not claim.evidence:
        return found
    name, place, words = claim.source, claim.place, claim.quote
    fetched = {
        address.rstrip("/"): source
        for source in fetches
        for address in (source.address, source.origin)
    }.get(name.rstrip("/"))
    parts = [literal(name)]
    if name.startswith(("http://", "https://")):
        address = quote(fetched.origin if fetched else name, safe="%/:?#=&@+,;~!$*")
        parts = [
            f"[{literal(fetched.title)}]({address})"
            if fetched and fetched.title
            else f"<{address}>"
        ]
    parts += [literal(place.replace("=", " ", 1))] if place else []
    parts += [f"fetched {fetched_on(fetched)}"] if fetched else []
    return f"{', '.join(parts)}{f': “{literal(words)}”' * bool(words)} {found}".rstrip()
