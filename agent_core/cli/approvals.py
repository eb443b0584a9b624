"""Putting a run's questions to the user in the terminal: approvals, passwords and forms."""

import getpass
import sys

from pydantic import SecretStr

from agent_core.cli.terminal import printable, read_line, tell
from agent_core.commands import Answer
from agent_core.errors import DeskhandError
from agent_core.events import (
    ApprovalAsked,
    Choice,
)
from agent_core.forms import FormField, fields_of
from agent_core.runtime import Runtime

# Whole words only: by its first letter, "abort" would mean always.
_CHOICES: dict[str, Choice] = {
    **dict.fromkeys(("y", "yes", "o", "ok", "once"), "once"),
    **dict.fromkeys(("c", "chat"), "chat"),
    **dict.fromkeys(("a", "always"), "always"),
}


async def ask_approval(runtime: Runtime, question: ApprovalAsked) -> None:
    tell(f"{question.title}\n{question.detail}".strip())
    if question.form is not None:
        runtime.answer(await _fill_in(question.request, fields_of(question.form)))
        return
    if question.secret:
        secret = await read_line(lambda: getpass.getpass("Password: "))
        choice: Choice = "once" if secret else "deny"
        given = SecretStr(secret) if secret else None
        runtime.answer(Answer(request=question.request, choice=choice, secret=given))
        return
    wider = f", or {question.grant.target} for this [c]hat or [a]lways" if question.grant else ""
    typed = (await _typed(f"Allow [o]nce{wider}? [N]o: ") or "").strip().lower()
    runtime.answer(Answer(request=question.request, choice=_CHOICES.get(typed, "deny")))


async def _typed(prompt: str) -> str | None:
    print(printable(prompt), end="", file=sys.stderr, flush=True)
    return await read_line(input)


async def _fill_in(request: str, fields: list[FormField]) -> Answer:
    declined, values = Answer(request=request, choice="deny"), {}
    for field in fields:
        choices = f" ({', '.join(field.choices)})" if field.choices else ""
        default = f" [{', '.join(field.default)}]" if field.default else ""
        while field.name not in values:
            if (line := await _typed(f"{field.title}{choices}{default}: ")) is None:
                return declined
            texts = line.split(",") if field.takes_several else [line]
            try:
                values[field.name] = field.value_of(texts if line.strip() else field.default)
            except DeskhandError as error:
                tell(str(error))
    if not (await _typed("Send this? [y/N]: ") or "").strip().lower().startswith("y"):
        return declined
    given = {name: value for name, value in values.items() if value is not None}
    return Answer(request=request, choice="once", values=given)
