"""Events as version 0.1.0 stored them."""

import json

from agent_core.events import EVENT_TYPES
from agent_core.safety.provenance import holds_local_content, was_allowed, was_given
from agent_core.storage.upgrades import upgraded
from agent_core.tracing.files import read_trace

ADDRESS = "https://port.example/fees"
FENCED = f'<data source="x">\n1. Fees\n{ADDRESS}\n</data>\nThat is 1 of 12.'


def stored(kind, **fields):
    return upgraded(EVENT_TYPES[kind].model_validate_json(json.dumps({"span": "s", **fields})))


def old_call(name, **arguments):
    about = {"call_id": "c", "name": name}
    return [
        stored("tool_started", **about, arguments=arguments, label=f"Used {name}"),
        stored("tool_finished", **about, status="ok", output=FENCED),
    ]


def test_only_a_source_gave_an_address():
    names = ("web_search", "search_memory", "run_python", "a_plugins_tool")
    given = [name for name in names if was_given(ADDRESS, old_call(name), lambda _: ())]
    assert given == ["web_search"]
    assert old_call("web_search")[1].content.stated == "That is 1 of 12."


def test_a_chat_is_as_private_as_it_was():
    assert not holds_local_content([*old_call("web_search"), *old_call("run_python", code="1")])
    assert holds_local_content(old_call("run_python", files=["~/a.csv"]))
    assert holds_local_content(old_call("a_plugins_tool"))


def test_consent_to_search_still_holds():
    title = "Let this chat, which holds your files, search the web from now on"
    asked = stored("approval_asked", request="r", title=title)
    assert was_allowed("search", [asked, stored("approval_answered", request="r", choice="once")])


def test_a_trace_file_opens_as_its_chat_would(home):
    call = {"call_id": "c", "name": "read_file", "arguments": {}, "label": "Read lease.pdf"}
    (home / "old.jsonl").write_text(json.dumps({"type": "tool_started", "seq": 1, **call}))
    [started] = read_trace(home / "old.jsonl").events
    assert (started.verb, started.subject, started.effects.origin) == (
        "read",
        "lease.pdf",
        "source",
    )
