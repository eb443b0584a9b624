"""In a helper process: one answer as a Word file or a PDF, with its findings and its plots."""

from contextlib import closing
from pathlib import Path

from agent_core.config.profile import Profile
from agent_core.errors import DeskhandError
from agent_core.events import Findings, RunFinished, SourceFetched
from agent_core.office.helper import write_report
from agent_core.results import checks_of
from agent_core.storage.chats import ChatStore
from agent_core.storage.database import Database
from agent_core.tools.made_files import plots_of
from agent_core.tools.report import footnoted


def write_answer(folders: list[str], chat: str, run: str, path: str) -> None:
    target = Path(path)
    if target.suffix.lower() not in (".docx", ".pdf"):
        raise DeskhandError("End the name in .docx or .pdf.", "usage")
    with closing(Database(Profile(*map(Path, folders)).database)) as database:
        events = ChatStore(database, str).events(chat, passing=False)
    own = [event for event in events if event.run == run]
    closing_event = next((one for one in own if isinstance(one, RunFinished)), None)
    if not (closing_event and closing_event.answer):
        raise DeskhandError("That run has no answer to save.")
    findings = checks_of(own) or Findings(text=closing_event.answer)
    if closing_event.status != "completed":
        warnings = ("This answer is not complete.", *findings.warnings)
        findings = findings.model_copy(update={"warnings": warnings})
    text = footnoted(findings, [event for event in events if isinstance(event, SourceFetched)])
    write_report(path, target.stem, plots=plots_of(events), appended=plots_of(own), **text)
