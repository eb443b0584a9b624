"""The real window, kept busy until it is killed. It prints each run that it has seen finish."""

import itertools
import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from agent_core.commands import RunOptions, Send
from agent_core.config.settings import Grant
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


if __name__ == "__main__":
    application = QApplication([])
    window = open_window(application, Launch([]))
    show = window.bridge.relay(window, window.show_chat)
    window.bridge.call(
        lambda runtime: keep_busy(runtime, show, Path(sys.argv[1])), window, on_error=sys.exit
    )
    application.exec()
