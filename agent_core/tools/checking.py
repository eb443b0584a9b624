"""The check pipeline as a run uses it: on answers, on reports, and on the documents it makes."""

import logging
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from agent_core.checks.drafts import as_markdown
from agent_core.checks.entailment.checker import HELPER, judge_sentences
from agent_core.checks.evidence import Evidence
from agent_core.checks.footnotes import split_footnotes
from agent_core.checks.marks import as_event
from agent_core.checks.pipeline import check_text
from agent_core.checks.wording import in_context
from agent_core.errors import DeskhandError, explain
from agent_core.events import Checked, FileChecked, Findings
from agent_core.models.addons import CHECKER, Addons
from agent_core.safety.path_rules import real_path
from agent_core.tools.context import AgentContext
from agent_core.workers.threads import in_thread
from agent_core.workers.worker import Worker

DOUBTS_NAMED = 20
WRITTEN_FOR_READERS = (".docx", ".pptx", ".pdf", ".odt", ".md", ".html", ".rtf")
LONGEST_TEXT = 200_000


async def evidence_for(context: AgentContext, text: str) -> Evidence:
    """With the files that only Python has read, as far as the footnotes of `text` name them."""
    library = context.services.library
    evidence = await in_thread(Evidence, context.log.with_sub_agents(), library.stored)
    for note in split_footnotes(text)[1].values():
        path = evidence.read_only_by_code(note.source)
        if path and context.paths.rules.judge(real_path(path)) == "allow":
            with suppress(DeskhandError):  # its quotes then count as not found
                document = await library.open(path, context.paths.name_of(path), effort="full")
                evidence.add_document(document, read_by_code=True)
    return evidence


async def safely(
    check: Callable[[str, Evidence], Findings], text: str, evidence: Evidence
) -> Findings:
    """A fault in the checks must not cost the user the text, nor pass for a clean result."""
    try:
        return await in_thread(check, text, evidence)
    except Exception as error:
        logging.getLogger(__name__).exception("The checks failed")
        return Findings(text=text, warnings=(f"This could not be checked. {explain(error)}",))


async def check(context: AgentContext, text: str) -> Findings:
    """`text` is Markdown, and may have footnotes."""
    return await safely(check_text, text, await evidence_for(context, text))


async def check_made_file(context: AgentContext, path: Path) -> str:
    """Check the text of a document that was made for the user. Returns what the model is told."""
    if path.suffix.lower() not in WRITTEN_FOR_READERS:
        return ""
    try:
        document = await context.services.library.open(path, effort="quick")
    except DeskhandError as error:
        return str(error)
    if document.characters > LONGEST_TEXT:
        return record(context, path, Findings(warnings=("It is too long to be checked.",)))
    return record(context, path, await check(context, await in_thread(as_markdown, document)))


async def with_local_checker(
    context: AgentContext, findings: Findings, evidence: Evidence
) -> Findings:
    """Unchanged unless the user has downloaded the checker."""
    if not (model := _checker(context)):
        return findings
    try:
        with closing(Worker(HELPER)) as helper:
            return await judge_sentences(findings, evidence, model, helper, context.log.progress)
    except DeskhandError as error:
        warnings = (*findings.warnings, f"The sentence checker failed. {error}")
        return findings.model_copy(update={"warnings": warnings})


async def follow_up(context: AgentContext) -> None:
    """After the run: the local checker's findings replace those of its answer and its files."""
    own = context.log.own_events
    latest = {
        getattr(event, "path", ""): event
        for event in own
        if isinstance(event, Checked | FileChecked)
    }
    if not (latest and _checker(context)):
        return
    evidence = await evidence_for(context, "")
    for path, event in latest.items():
        before = Findings(**{name: getattr(event, name) for name in Findings.model_fields})
        if (after := await with_local_checker(context, before, evidence)) != before:
            context.log.emit(FileChecked(path=path, **dict(after)) if path else as_event(after))


def record(context: AgentContext, path: Path, findings: Findings) -> str:
    """Log a made file's findings, for its card. Returns what the model is told of them."""
    if findings.claims or findings.warnings:
        context.log.emit(FileChecked(path=str(path), **dict(findings)))
    if not findings.doubts:
        return ""
    return (
        f"These claims in {path.name} are doubted, and the user is shown that. Mend them and save "
        f"it again, or say in your answer why they stand.\n{doubts_in(findings)}"
    )


def doubts_in(findings: Findings) -> str:
    lines = (f"- {in_context(claim)}" for claim in findings.doubts[:DOUBTS_NAMED])
    return "\n".join(dict.fromkeys(lines))


def _checker(context: AgentContext) -> Path | None:
    return Addons(context.services.profile.models).installed(CHECKER)
