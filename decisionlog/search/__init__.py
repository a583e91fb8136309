"""Finding past decisions, by keyword or by likeness."""
