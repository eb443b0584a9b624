"""Prompts, icons and themes, installed as `deskhand_resources`."""
