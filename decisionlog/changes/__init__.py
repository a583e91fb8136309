"""What a diff does to tests, gates and code. Nothing here knows git or trails."""
