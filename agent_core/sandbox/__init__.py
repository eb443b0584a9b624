"""Where a model's code runs: one confined Python for each chat."""
