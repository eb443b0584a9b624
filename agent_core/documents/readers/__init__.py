"""One reader per format. Readers run only in helper processes."""
