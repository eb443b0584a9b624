"""The same questions of many files."""
