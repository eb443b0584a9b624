"""A profile after years of use: 5,000 chats with 100,000 messages, one of them with 1,000."""

import random
import time
from contextlib import closing
from itertools import accumulate, product

from agent_core.config.profile import Profile
from agent_core.events import (
    Checked,
    Event,
    MessageAdded,
    ModelFinished,
    ModelStarted,
    RunFinished,
    RunStarted,
    Usage,
)
from agent_core.storage.chats import Chat
from agent_core.storage.database import Database
from agent_core.transfer.merge import Merger, WholeChat, chat_id_for

CHATS, MESSAGES, LONGEST = 5000, 100_000, 1000
LONG_CHAT = chat_id_for("0")
_SOUNDS = "con pro the in re de ter ex com an al ing ed er ly tion ment ous ate ive un at"
_SYLLABLES = _SOUNDS.split()
_MADE_UP = ["".join(parts) for count in (2, 3, 4) for parts in product(_SYLLABLES, repeat=count)]
_WORDS = ["the", "of", "and", "revenue", *random.Random(1).sample(_MADE_UP, 20_000)]
_WORDS[40:40] = ["Zürich", "東京の売上"]
# Each word of a search is a prefix, and "con" begins one word in 22.
SEARCHES = (
    "the",
    "con",
    "revenue",
    "the revenue",
    '"of the"',
    "zurich",
    "東京",
    _WORDS[4000],
    "zebra",
)
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def fill(profile: Profile) -> None:
    dice = random.Random(1)
    usual, spare = divmod((MESSAGES - LONGEST) // 2, CHATS - 1)
    turns = [LONGEST // 2, *(usual + (n < spare) for n in range(CHATS - 1))]
    profile.create()
    with closing(Database(profile.database)) as database:
        chats = (_chat(number, turns[number], dice) for number in reversed(range(CHATS)))
        Merger(database, str).merge(chats, CHATS)


def _chat(number: int, turns: int, dice: random.Random) -> WholeChat:
    def words(count: int) -> str:
        return " ".join(dice.choices(_WORDS, cum_weights=_ZIPF, k=count))

    chat, at = chat_id_for(str(number)), time.time() - number * 4 * 3600
    events: list[Event] = []
    for turn in range(turns):
        question = words(15)
        answer = f"**{words(6)}** {words(50)}\n\n- {words(12)}\n- {words(12)}\n\n{words(20)}"
        asked, reply = (
            {"role": "user", "content": question},
            {"role": "assistant", "content": answer},
        )
        run, call = f"run{turn}", {"span": f"call{turn}", "within": f"run{turn}"}
        usage = Usage(input_tokens=2000, output_tokens=150, cost_usd=0.006)
        for event in (  # what a run without tools logs
            RunStarted(text=question),
            ModelStarted(tier="strong", model="gpt-4o", purpose="step", messages=(asked,), **call),
            ModelFinished(message=reply, usage=usage, **call),
            MessageAdded(message=reply),
            Checked(text=answer, marked=answer),
            RunFinished(status="completed", answer=answer),
        ):
            place = {"chat": chat, "run": run, "span": event.span or run, "at": at + turn}
            numbers = {"seq": len(events) + 1, "parent": len(events) or None}
            events.append(event.model_copy(update=place | numbers))
    marks = {"open_run": None, "local_only": False, "incognito": False}
    about = Chat(id=chat, title=words(5), created=at, updated=at, head=len(events), **marks)
    return WholeChat(about, events)
