"""Reads tests with a parser, and compares two versions of them."""
