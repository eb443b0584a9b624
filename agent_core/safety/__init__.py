"""The one gate for whatever a tool touches."""
