"""What a row points at, and whether it is there."""
