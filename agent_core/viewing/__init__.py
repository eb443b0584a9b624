"""What the source viewer shows: a cited source as it was read, and where the quote is in it."""
