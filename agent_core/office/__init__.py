"""Making and changing Office files. This runs in helper processes and in the sandbox only."""
