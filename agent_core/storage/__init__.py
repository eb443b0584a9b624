"""What is kept in SQLite: the event log and its migrations."""
