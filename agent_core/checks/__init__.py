"""Holding a text against its evidence. Start at `pipeline.py`. Nothing here calls a chat model."""
