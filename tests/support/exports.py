"""Conversations as ChatGPT and Claude export them."""


def chatgpt(*messages, current=None, name="c1"):
    """Each message is its id, its parent's, a role, parts, and any further fields."""
    mapping = {"root": {"id": "root", "message": None, "parent": None}}
    for at, (key, parent, role, parts, *more) in enumerate(messages):
        message = {
            "author": {"role": role},
            "create_time": 1.7e9 + at,
            "content": {"content_type": "text", "parts": parts},
            "recipient": "all",
        }
        mapping[key] = {"id": key, "parent": parent, "message": message | dict(*more)}
    return {"id": name, "title": "Rent", "mapping": mapping, "current_node": current}


CITE = "\ue200cite\ue202turn0search1\ue201"
REFERENCES = {"content_references": [{"matched_text": CITE, "alt": "([law](https://a.example))"}]}
CHATGPT = chatgpt(
    ("system", "root", "system", ["Hidden rules"]),
    ("q1", "system", "user", [{"content_type": "image_asset_pointer"}, "Wie hoch?"]),
    ("code", "q1", "assistant", ["print(1)"], {"recipient": "python"}),
    ("result", "code", "tool", ["1"]),
    ("a1", "result", "assistant", [f"1,450 {CITE}"], {"metadata": REFERENCES}),
    ("q2", "a1", "user", ["Per year?"]),
    ("a2", "q2", "assistant", ["17,400"]),
    ("a2b", "q2", "assistant", ["It is 17,400. \ud83d"]),
    ("q2b", "a1", "user", ["Per week?"]),
    current="a2",
)
CLAUDE = {
    "uuid": "u1",
    "name": "",
    "chat_messages": [
        {
            "uuid": "m1",
            "sender": "human",
            "created_at": "2025-03-01T10:00:00.000000Z",
            "text": "Sum this",
            "attachments": [{"file_name": "/etc/a.csv", "extracted_content": "n\n4711"}],
        },
        {
            "uuid": "m2",
            "sender": "assistant",
            "created_at": "2025-03-01T10:00:00.000000Z",
            "text": "This block is not supported on your current device yet.",
            "content": [
                {"type": "thinking", "thinking": "Hm."},
                {"type": "text", "text": "Here:"},
                {"type": "tool_use", "name": "artifacts", "input": {"content": "sum(n)"}},
            ],
        },
    ],
}
