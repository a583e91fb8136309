"""Work that is done off the screen's thread."""
