"""The source viewer: what a citation points at, beside the chat."""
