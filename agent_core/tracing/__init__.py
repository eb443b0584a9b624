"""Views of the event log as a trace: spans, forks, files and OpenTelemetry."""
