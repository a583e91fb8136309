"""Pure functions on text: words, diffs, tests, gates, commands and transcripts."""
