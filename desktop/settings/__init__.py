"""The settings dialog, a page per file."""
