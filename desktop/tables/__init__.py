"""Tables in the window: a grid for results, its card, and the correcting of a file's tables."""
