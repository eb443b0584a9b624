"""Writing a report for the user to keep."""

from urllib.parse import quote

from pydantic import Field

from agent_core.checks.evidence import Evidence
from agent_core.checks.footnotes import Footnote, replace_marks, split_footnotes
from agent_core.config.agent import AgentConfig
from agent_core.config.atomic import replacing
from agent_core.documents.blocks import counted
from agent_core.errors import DeskhandError
from agent_core.events import Effects, SourceFetched, ToolFinished
from agent_core.markdown import inert, literal
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.context import AgentContext
from agent_core.tools.sources import fetched_on


class CreateReportTool(BaseTool):
    """Save a Markdown report for the user, if they want one. Cite with footnotes, as in answers."""

    tool_effects = Effects(writes=True, origin="model")

    title: str = Field(pattern=r"\S")
    content: str = Field(pattern=r"\S")

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @property
    def call_step(self) -> Step:
        return "write", f"the report “{self.title}”"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        title = " ".join(self.title.split())
        body, notes = _numbered(self.content)
        evidence = Evidence(context.log.events, context.services.library.stored)
        sources = [_source(context, evidence, note) for note in notes]
        parts = [body if body.startswith("# ") else f"# {literal(title)}\n\n{body}"]
        if sources:
            listed = (f"{number}. {line}" for number, (line, _) in enumerate(sources, 1))
            parts += ["## Sources", "\n".join(listed)]
        path = context.paths.new_scratch_file(f"{title}.md")
        with replacing(path) as draft:
            draft.write_text(inert("\n\n".join(parts)) + "\n", encoding="utf-8")
        result = f"Saved {context.offer_file(path)}, with {counted(len(sources), 'source')}."
        if unread := [str(n) for n, (_, was_read) in enumerate(sources, 1) if not was_read]:
            result += f" Marked as never opened in this chat: {', '.join(unread)}."
        return f"{result} The user has a card for it. Answer with a short summary."


def _numbered(content: str) -> tuple[str, list[Footnote]]:
    """The text with `[1]` for each footnote mark, and the notes in the order of first use."""
    body, defined = split_footnotes(content)
    numbers: dict[Footnote, int] = {}

    def number(label: str) -> str:
        if not any(note := defined.get(label, Footnote(""))):
            raise DeskhandError(f"The footnote [^{label}] is not defined. Add it, and call again.")
        return f"\\[{numbers.setdefault(note, len(numbers) + 1)}\\]"

    body = replace_marks(body, number)
    return body, list(dict.fromkeys([*numbers, *filter(any, defined.values())]))


def _source(context: AgentContext, evidence: Evidence, note: Footnote) -> tuple[str, bool]:
    """A line of the list, and whether the chat ever had that source before it."""
    name, place, words = note
    fetched = {
        address.rstrip("/"): source
        for source in context.log.of_type(SourceFetched)
        for address in (source.address, source.origin)
    }.get(name.rstrip("/"))
    contents = (e.content for e in context.log.of_type(ToolFinished))
    results = (one.quoted for one in contents if one and one.origin == "source")
    if name.startswith(("http://", "https://")):
        address = quote(fetched.origin if fetched else name, safe="%/:?#=&@+,;~!$*")
        parts = [
            f"[{literal(fetched.title)}]({address})"
            if fetched and fetched.title
            else f"<{address}>"
        ]
    else:
        parts = [literal(name)]
    parts += [literal(place.replace("=", " ", 1))] if place else []
    parts += [f"fetched {fetched_on(fetched)}"] if fetched else []
    line = ", ".join(parts) + (f": “{literal(words)}”" if words else "")
    if fetched or evidence.named(name):
        return line, True
    listed = any(name in result for result in results)
    return f"{line} *({'seen only in search results' if listed else 'not opened'})*", False
