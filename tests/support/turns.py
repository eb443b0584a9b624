"""What a fake model can be scripted to do."""

import json
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Turn:
    text: str = ""
    calls: tuple = ()
    """Pairs of a name and its arguments. Arguments given as a string are sent as they are."""
    thinking: bool = False
    """Sign the turn, in the way that the provider does."""
    finish: str = "stop"
    """stop, length or refusal."""
    error: str | None = None
    """A key of the wire format's `ERRORS`."""
    retry_after: float | None = None
    breaks: str | None = None
    """Halfway through, the stream is `cut`, `ended` early, goes `silent` or says `overloaded`."""
    delay: float = 0
    """Before the first byte."""
    pings: float = 0
    """Seconds for which the stream carries only signs of life, as while a model thinks."""
    pace: float = 0
    """Between pieces."""
    piece: int = 12
    """Characters in each piece."""
    tokens: tuple = (100, 20)
    own_key: bool = False
    """OpenRouter calls the provider with the user's own key, and charges only its fee."""

    def but(self, **changes):
        return replace(self, **changes)


def say(text, **changes):
    return Turn(text=text, **changes)


def call(tool, /, **arguments):
    return Turn(calls=((tool, arguments),))


def calls(*turns):
    """Several calls in one reply."""
    return Turn(calls=tuple(one for turn in turns for one in turn.calls))


def step(tool, /, **arguments):
    """A schema-guided step."""
    function = {"tool": tool, "arguments": arguments}
    return say(json.dumps({"current_situation": "Working on it.", "function": function}))


def fail(error, retry_after=None):
    return Turn(error=error, retry_after=retry_after)


def verdict(verdict, answer="", reason="Because.", claims=()):
    return say(
        json.dumps({"claims": claims, "verdict": verdict, "reason": reason, "answer": answer})
    )


def guided(facts, tool, /, **arguments):
    """A guided model's step."""
    return say(json.dumps({"facts": facts, "function": {"tool": tool, "arguments": arguments}}))


def offered(request):
    """The tools of a guided step, each with its arguments' schemas."""
    schema = request.body["response_format"]["json_schema"]["schema"]
    calls = (one["properties"] for one in schema["properties"]["function"]["anyOf"])
    return {call["tool"]["enum"][0]: call["arguments"]["properties"] for call in calls}


def second_query(sql):
    return say(json.dumps({"sql": sql}))
