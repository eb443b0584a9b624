"""Comparing models on tests, and saving an answer as one."""
