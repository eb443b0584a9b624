"""Work that comes back: projects, skills and saved jobs."""
