"""Reasoning that a server leaves in the reply's text, between <think> tags."""

OPENING, CLOSING = "<think>", "</think>"


def split_thinking(text: str) -> tuple[str, str]:
    """The reasoning and the rest, of a reply that may still be arriving."""
    start = text.lstrip()
    if start.startswith(OPENING):
        reasoning, closed, rest = start.removeprefix(OPENING).partition(CLOSING)
        arriving = (n for n in range(1, len(CLOSING)) if reasoning.endswith(CLOSING[:n]))
        return reasoning[
            : len(reasoning) - (0 if closed else max(arriving, default=0))
        ], rest.lstrip()
    return "", "" if OPENING.startswith(start) else text


def without_thinking(message: dict[str, object]) -> dict[str, object]:
    """A chat template may open the tag itself, so that the reply has only its end."""
    text = str(message.get("content") or "")
    if f"\n{CLOSING}\n" in text and OPENING not in text:
        text = OPENING + text
    if not text.lstrip().startswith(OPENING):
        return message
    reasoning, rest = split_thinking(text)
    return {**message, "content": rest, "reasoning_content": reasoning.strip()}
