"""Projects, skills and saved jobs in the window."""
