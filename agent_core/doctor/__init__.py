"""`deskhand doctor`: using each part for real, offline, on samples of our own."""
