"""A chat as Markdown, HTML or JSON. What people and documents said stays text in each."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from agent_core.checks.footnotes import split_footnotes
from agent_core.checks.marks import listed, with_marks
from agent_core.checks.wording import note
from agent_core.config.atomic import replacing
from agent_core.config.profile import Profile
from agent_core.markdown import inert, literal
from agent_core.storage.branches import branch_in_view
from agent_core.storage.chats import ChatStore
from agent_core.storage.database import Database
from agent_core.transfer.page import as_html
from agent_core.transfer.plots import embedded
from agent_core.transfer.transcript import Answered, Asked, Transcript

_BLOCK_START = re.compile(r"^(\s*\d*)([#+=|~-]|(?<=\d)[.)])")


def as_json(transcript: Transcript) -> str:
    local = {"origin", "document"}
    ours = {
        "checked": True,
        "plots": True,
        "citations": {"__all__": local},
        "claims": {"__all__": {"evidence": local}},
    }
    return transcript.model_dump_json(indent=2, exclude={"messages": {"__all__": ours}}) + "\n"  # type: ignore[arg-type]


def as_markdown(transcript: Transcript) -> str:
    parts, cited = [f"# {literal(transcript.title)}"], 0
    for number, message in enumerate(transcript.messages):
        if isinstance(message, Asked):
            parts += _question(message)
        else:
            parts += _answer(message, cited, number)
            cited += len(listed(message.checked))
    return "\n\n".join(filter(None, parts)) + "\n"


FORMATS: dict[str, Callable[[Transcript], str]] = {
    "md": as_markdown,
    "html": as_html,
    "json": as_json,
}


def load(profile: Profile, chat: str) -> Transcript:
    """For a helper process, which has no runtime."""
    with closing(Database(profile.database)) as database:
        return Transcript.of(branch_in_view(ChatStore(database, str), chat))


def write_export(folders: list[str], chat: str, form: str, path: str) -> None:
    text = FORMATS[form](load(Profile(*map(Path, folders)), chat))
    with replacing(Path(path)) as draft:
        draft.write_text(text, encoding="utf-8")


def _question(message: Asked) -> Iterator[str]:
    yield "## You"
    if message.files:
        yield f"Attached: {literal(', '.join(message.files))}"
    lines = (_BLOCK_START.sub(r"\1\\\2", literal(line)) for line in message.text.splitlines())
    yield "  \n".join(f"> {line}" for line in lines)


def _answer(message: Answered, cited_before: int, number: int) -> Iterator[str]:
    """Footnotes are the whole file's, so each answer's go on from those before it."""
    body = with_marks(message.checked, lambda at: f"[^{cited_before + at}]")
    if split_footnotes(body)[1]:  # it was never checked, and still defines its own
        body = re.sub(r"\[\^(\w+)\]", rf"[^m{number}-\1]", body)
    yield "## Deskhand"
    yield inert(_fence_closed(body))
    yield from (f"![{literal(plot.name)}]({plot.address})" for plot in embedded(message.plots))
    claims = enumerate(listed(message.checked), cited_before + 1)
    yield "\n".join(f"[^{at}]: {literal(note(claim))}" for at, claim in claims)
    made = [f"Made: {', '.join(message.files)}"] if message.files else []
    lines = filter(None, [message.caveat, *message.warnings, *message.remarks, *made])
    yield "\n".join(f"- {literal(' '.join(line.split()))}" for line in lines)


def _fence_closed(markdown: str) -> str:
    """An answer that was stopped inside code would take the rest of the chat in with it."""
    fence = ""
    for mark, rest in re.findall(r"^ {0,3}(`{3,}|~{3,})(.*)", markdown, re.MULTILINE):
        if not fence:
            fence = "" if "`" in rest else mark
        elif mark.startswith(fence) and not rest.strip():
            fence = ""
    return f"{markdown}\n{fence}" if fence else markdown
