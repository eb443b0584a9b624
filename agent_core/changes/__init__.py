"""Changing the user's files: the plan, its preview, the journal and undo."""
