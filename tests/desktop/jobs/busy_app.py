"""The real window, kept busy until it is killed. It prints each run that it has seen finish."""

import itertools
import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from agent_core.commands import RunOptions, RunSpec, Send
from agent_core.config.settings import Grant
from agent_core.events import Extraction
from agent_core.extraction.columns import parse_column
from agent_core.projects.jobs import Job
from desktop.app import open_window
from desktop.instance import Launch


async def keep_busy(runtime, show, folder):
    options = RunOptions(grants=[Grant(kind="write", target=str(folder))])
    await runtime.warm_up()
    print("ready", flush=True)
    for number in itertools.count():
        show(chat := runtime.new_chat().id)
        files = (str(folder / "notes.txt"),)
        await runtime.send(Send(chat=chat, text="Tidy this folder.", files=files, options=options))
        print(chat, flush=True)
        await runtime.undo(chat)
        runtime.chats.rename(chat, f"Round {number}")
        runtime.settings.update(lambda _, number=number: {"daily_cap": 1000 + number})
        runtime.trash.put(unwanted := runtime.new_chat().id)
        runtime.trash.empty(unwanted)


async def keep_an_office_busy(runtime, show, folder):
    """An extraction, then a saved job that edits a workbook."""
    options = RunOptions(grants=[Grant(kind="write", target=str(folder))])
    spec = RunSpec(text="Edit the plan.", files=(str(folder / "plan.xlsx"),), options=options)
    job = runtime.jobs.save(Job(name="Plan", spec=spec))
    await runtime.warm_up()
    print("ready", flush=True)
    while True:
        show(chat := runtime.new_chat().id)
        column = parse_column(f"Rent:number=What is the rent? ({chat})")
        extraction = Extraction(paths=(str(folder / "leases"),), columns=(column,))
        await runtime.send(Send(chat=chat, extraction=extraction))
        print("ready", flush=True)
        edited = await runtime.job_runner.run(job.name)
        print(edited.chat, flush=True)
        await runtime.undo(edited.chat)


if __name__ == "__main__":
    application = QApplication([])
    window = open_window(application, Launch([]))
    show = window.bridge.relay(window, window.show_chat)
    folder = Path(sys.argv[1])
    work = keep_an_office_busy if (folder / "plan.xlsx").exists() else keep_busy
    window.bridge.call(lambda runtime: work(runtime, show, folder), window, on_error=sys.exit)
    application.exec()
