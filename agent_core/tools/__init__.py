"""What a model can do, one family of tools per file."""
