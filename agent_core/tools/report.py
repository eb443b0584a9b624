"""Writing a report for the user to keep."""

from urllib.parse import quote

from pydantic import Field

from agent_core.checks.footnotes import split_footnotes, without_marks
from agent_core.checks.marks import listed, with_marks
from agent_core.checks.wording import verdict
from agent_core.config.agent import AgentConfig
from agent_core.config.atomic import replacing
from agent_core.errors import DeskhandError
from agent_core.events import Claim, Effects, SourceFetched
from agent_core.markdown import DOUBTED, inert, literal
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.checking import check, record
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
        _require_definitions(self.content)
        findings = await check(context, self.content)
        claims = listed(findings)
        body = with_marks(findings, lambda n: f"\\[{n}{DOUBTED * claims[n - 1].is_doubted}\\]")
        parts = [body if body.startswith("# ") else f"# {literal(title)}\n\n{body}"]
        if claims:
            lines = (f"{number}. {_source(context, one)}" for number, one in enumerate(claims, 1))
            parts += ["## Sources", "\n".join(lines)]
        path = context.paths.new_scratch_file(f"{title}.md")
        with replacing(path) as draft:
            draft.write_text(inert("\n\n".join(parts)) + "\n", encoding="utf-8")
        saved = f"Saved {context.offer_file(path)}. The user has a card for it."
        return f"{saved} {record(context, path, findings) or 'Answer with a short summary.'}"


def _require_definitions(content: str) -> None:
    body, defined = split_footnotes(content)
    for _, label in without_marks(body)[1]:
        if not any(defined.get(label, ())):
            raise DeskhandError(f"The footnote [^{label}] is not defined. Add it, and call again.")


def _source(context: AgentContext, claim: Claim) -> str:
    """A line of the list. It has the verdict where that is a doubt, or the working."""
    is_told = claim.is_doubted or not claim.evidence
    found = f"*({literal(verdict(claim))})*" if is_told else ""
    if not claim.evidence:
        return found
    name, place, words = claim.source, claim.place, claim.quote
    fetched = {
        address.rstrip("/"): source
        for source in context.log.of_type(SourceFetched)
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
