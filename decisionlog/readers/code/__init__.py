"""Source code: what a diff changed in it, and edits that put those changes to the test."""
