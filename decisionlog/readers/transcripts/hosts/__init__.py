"""One reader for each format in which a host records a session."""
