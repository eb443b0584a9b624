"""Killable helper processes, where everything slow or heavy runs."""
