"""Reads CI, test, lint, type, coverage and hook settings, and compares two versions of them."""
