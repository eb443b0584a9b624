"""Events of version 0.1.0, which declared nothing, get the fields that later ones are stored with.

Only here is a tool known by its name, or a result read from its text. These lists never change.
"""

import re
from collections.abc import Callable
from typing import Any

from agent_core.events import (
    ApprovalAsked,
    ApprovalKind,
    Checked,
    Claim,
    Effects,
    Event,
    FileAttached,
    ResultContent,
    ToolFinished,
    ToolStarted,
)
from agent_core.markdown import CODE
from agent_core.steps import VERBS

_SHOW_DOCUMENTS = "read_file grep search_files inspect_pdf transcribe_audio"
_EFFECTS = {
    name: effects
    for names, effects in (
        (_SHOW_DOCUMENTS, Effects(reads=True, origin="source")),
        ("ls glob_files find_files inspect_visual_content filter_entities", Effects(reads=True)),
        ("run_python move_file delete_file", Effects(reads=True, writes=True)),
        ("write_file edit_file", Effects(reads=True, writes=True, origin="model")),
        ("create_report", Effects(writes=True, origin="model")),
        (
            "web_search fetch_url youtube_transcript arxiv_search crossref_search",
            Effects(sends=True, origin="source"),
        ),
        ("youtube_frame_at count_journal_articles", Effects(sends=True)),
        ("final_answer ask_user recall_result search_memory reasoning", Effects(origin="model")),
    )
    for name in names.split()
}
_LOGGED_APART = (
    *_SHOW_DOCUMENTS.split(),
    "inspect_visual_content",
    "fetch_url",
    "youtube_transcript",
    "run_python",
)
_APPROVALS: dict[str, ApprovalKind] = {
    "Let this chat, which holds your files, search the web from now on": "search",
    "Run this code without isolation: it can reach your files and the network": "unisolated",
}
_FENCED = re.compile(r'<data source="[^"]*">\n(.*?)\n</data>|offset=\d+(?: \(of \d+\))?', re.S)
_MARK = re.compile(rf"{CODE}|\[\^(?P<mark>\d+|\?)\]", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?s:.*)(?:\n|[.!?] )(?=.)|")


def upgraded(event: Event) -> Event:
    """`event` has just been parsed, so the fields that were not stored are known."""
    if upgrade := _UPGRADES.get(event.type):
        field, fill = upgrade
        if field not in event.model_fields_set:
            return event.model_copy(update=fill(event))
    return event


def _tool_started(event: ToolStarted) -> dict[str, Any]:
    past, _, subject = event.label.partition(" ")
    verb = next((verb for verb, forms in VERBS.items() if forms[1] == past.lower()), None)
    path = event.arguments.get("path")
    paths: tuple[str, ...] | None = None if path is None else (str(path),)
    if event.name == "run_python":
        paths = tuple(map(str, event.arguments.get("files") or ()))
    elif event.name == "filter_entities":
        paths = paths or ()
    step = {"verb": verb, "subject": subject} if verb else {"subject": event.name}
    return {**step, "effects": _EFFECTS.get(event.name), "paths": paths}


def _tool_finished(event: ToolFinished) -> dict[str, Any]:
    if event.status == "error":
        return {}
    effects = _EFFECTS.get(event.name)
    # The blocks are in `SourceShown`, and what Python printed is in `PythonRan`.
    quoted = () if event.name in _LOGGED_APART else _FENCED.findall(event.output)
    content = ResultContent(
        origin=effects.origin if effects else None,
        quoted="\n".join(quoted),
        stated=_FENCED.sub("", event.output).strip(),
    )
    return {"content": content}


def _file_attached(event: FileAttached) -> dict[str, Any]:
    if not event.path:  # imported from another assistant, with its text alone
        return {"content": ResultContent(origin="source", quoted=event.text)}
    listing = _FENCED.findall(event.text) if event.kind == "folder" else ()
    return {"content": ResultContent(origin="computed", quoted="\n".join(listing))}


def _approval_asked(event: ApprovalAsked) -> dict[str, Any]:
    return {"kind": "password" if event.secret else _APPROVALS.get(event.title, "other")}


def _checked(event: Checked) -> dict[str, Any]:
    """Marks become claims. A quote had only been found, so its claim is unchecked."""
    text, taken, marks = "", 0, []
    for found in _MARK.finditer(event.marked) if event.citations or event.untraced else ():
        if found["mark"]:
            text, taken = text + event.marked[taken : found.start()], found.end()
            marks.append((len(text), found["mark"]))
    text += event.marked[taken:]
    numbered = {str(number): one for number, one in enumerate(event.citations, 1)}
    marks += [(len(text), mark) for mark in numbered if all(mark != one for _, one in marks)]
    claims = []
    for end, mark in marks:
        start = next(_SENTENCE_END.finditer(text, max(end - 400, 0), end)).end()
        claim: dict[str, Any] = {"text": text[start:end], "start": start, "end": end}
        if cited := numbered.get(mark):
            claim |= {"evidence": cited, **cited.model_dump(include={"source", "place", "quote"})}
            claim |= {"verdict": "unsupported", "by": "quote"} if cited.problem else {}
        else:
            claim |= {"verdict": "unsupported", "reason": "It is in no source or result."}
            at, figure = max(
                ((text.rfind(one, start, end), one) for one in event.untraced), default=(-1, "")
            )
            claim |= {"start": at, "figure": figure} if at >= 0 else {}
        claims.append(Claim(**claim))
    return {"text": text, "claims": tuple(claims)}


_UPGRADES: dict[str, tuple[str, Callable[[Any], dict[str, Any]]]] = {
    "tool_started": ("effects", _tool_started),
    "tool_finished": ("content", _tool_finished),
    "file_attached": ("content", _file_attached),
    "checked": ("claims", _checked),
    "approval_asked": ("kind", _approval_asked),
}
