"""What the system prompt and the tools cost on every call, counted from the real request."""

import json
from dataclasses import replace
from functools import cache
from unittest.mock import patch

from agent_core.models.vocabularies import read_vocabularies_from, shipped_with_litellm
from tests.support.turns import say, step

QUESTION = "Please help:"

CHATS = {
    "no file": ("Who runs the port of Kiel?", ()),
    "a text": ("What is the rent?", ("lease.txt",)),
    "a table": ("What is the total?", ("sales.csv",)),
    "a folder to tidy": ("Rename these and write a list.", ("reports",)),
    "an address": ("Calculate the total at https://port.example/fees and save it.", ()),
    "a video": ("What is said in https://youtu.be/harbour_001?", ()),
    "a PDF, a table and an address": (
        "Do the totals match https://port.example/fees?",
        ("terms.pdf", "sales.csv"),
    ),
}


@cache
def _encoding():
    import tiktoken

    read_vocabularies_from(shipped_with_litellm())
    return tiktoken.get_encoding("cl100k_base")


def _write_files(folder):
    from reportlab.pdfgen.canvas import Canvas

    (folder / "lease.txt").write_text("The rent is 1,450 euros.")
    (folder / "sales.csv").write_text("region,sales\nWest,3\n")
    (folder / "reports").mkdir(exist_ok=True)
    canvas = Canvas(str(folder / "terms.pdf"))
    canvas.drawString(72, 720, "The total is 3.")
    canvas.save()


def weakened(desk, weak=True):
    """Within this, the fake provider's model counts as a small one."""
    gateway = desk.runtime._services.gateway
    connect = gateway.connect

    async def connect_as_asked(*arguments):
        return replace(await connect(*arguments), guided=weak, native_tools=not weak)

    return patch.object(gateway, "connect", connect_as_asked)


async def standing_tokens(desk, folder, chat, *, weak):
    """The tokens of the tools, and of the messages that come before the user's."""
    question, names = CHATS[chat]
    _write_files(folder)
    desk.new_chat()
    desk.provider.script(then=step("final_answer", answer="Done.") if weak else say("Done."))
    earlier = len(desk.provider.seen())
    with weakened(desk, weak):
        files = [folder / name for name in names]
        await desk.ask(f"{QUESTION} {question}", files=files, review=False)
    body = desk.provider.seen()[earlier].body
    *standing, asked = body["messages"]
    assert QUESTION in asked["content"]
    texts = [message["content"] for message in standing]
    texts += [json.dumps(tool, separators=(",", ":")) for tool in body.get("tools", ())]
    return sum(len(_encoding().encode(text)) + 4 for text in texts)  # 4 for each one's framing
