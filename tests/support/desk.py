"""Driving the core, and the command, as a front end or a script would."""

import asyncio
import json
import os
import subprocess
import sys

from pydantic import SecretStr

from agent_core.commands import Answer, RunOptions, Send
from agent_core.config.models import Tiers
from agent_core.config.settings import Grant
from agent_core.events import ApprovalAsked, ToolFinished
from tests.support.turns import say

COMMAND = (sys.executable, "-P", "-m", "desktop")


class Desk:
    """One chat on a real runtime, whose model is the fake provider."""

    def __init__(self, runtime, provider):
        self.runtime = runtime
        self.provider = provider
        self.chat = runtime.new_chat().id
        self.tiers = Tiers(strong=provider.spec())
        self.replies = None
        """Choices, or passwords, for the approvals to come. None means nobody is there."""
        runtime.subscribe(self._reply)

    def use(self, wire="openai", **fields):
        self.tiers = Tiers(strong=self.provider.spec(wire, **fields))

    def define(self, name, **fields):
        """Put an agent in the profile. JSON is YAML."""
        folder = self.runtime.profile.agents
        folder.mkdir(exist_ok=True)
        (folder / f"{name}.yaml").write_text(json.dumps({"agents": {name: fields}}))

    def new_chat(self, **marks):
        self.chat = self.runtime.new_chat(**marks).id

    async def ask(
        self, text="Go.", *, files=(), after="head", read=(), write=(), hosts=(), **options
    ):
        """Options that `RunOptions` does not have are fields of `ExecutionConfig`."""
        granted = {"read": read, "write": write, "host": hosts}
        grants = [
            Grant(kind=kind, target=str(one)) for kind, all_ in granted.items() for one in all_
        ]
        execution = {
            key: options.pop(key) for key in list(options) if key not in RunOptions.model_fields
        }
        options = RunOptions(
            tiers=self.tiers,
            grants=grants,
            execution=execution,
            interactive=self.replies is not None,
            **options,
        )
        files = tuple(map(str, files))
        command = Send(chat=self.chat, text=text, files=files, options=options, after=after)
        result = await self.runtime.send(command)
        await self.runtime.settle()
        return result

    async def tool(self, turn, **asking):
        """Have the model make one call, and return that call's `ToolFinished`."""
        self.provider.script(turn, say("Done."))
        result = await self.ask(**{"review": False, **asking})
        assert result.status == "completed", result.error
        return self.events(ToolFinished)[-1]

    def events(self, kind=object):
        return [event for event in self.runtime.chats.events(self.chat) if isinstance(event, kind)]

    def next_event(self, kind):
        """A future for the next event of this kind."""
        future = asyncio.get_running_loop().create_future()
        self.runtime.subscribe(
            lambda event: isinstance(event, kind) and not future.done() and future.set_result(event)
        )
        return future

    def _reply(self, event):
        if isinstance(event, ApprovalAsked) and self.replies:
            reply = self.replies.pop(0)
            if event.secret and reply != "deny":
                answer = Answer(request=event.request, choice="once", secret=SecretStr(reply))
            else:
                answer = Answer(request=event.request, choice=reply)
            self.runtime.answer(answer)


def deskhand(*words, stdin="", env=None, timeout=170):
    """Run the real command to its end."""
    return subprocess.run(
        [*COMMAND, *map(str, words)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **(env or {})},
        timeout=timeout,
    )


def stored_trace(chat):
    return [json.loads(line) for line in deskhand("trace", chat).stdout.splitlines()]
