"""Measuring agents on tasks with known answers."""
