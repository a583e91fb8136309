"""What the review screen shows, with no drawing in it."""
