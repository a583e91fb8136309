"""JSON, JSON Lines and CSV, for programs and spreadsheets."""
