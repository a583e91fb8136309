"""The trails' past in git: who added each row, and what was edited or removed."""
