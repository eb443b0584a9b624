"""Settings, profile folders and keys."""
