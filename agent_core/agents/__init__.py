"""The loop and its strategies."""
