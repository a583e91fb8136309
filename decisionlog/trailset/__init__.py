"""Trails loaded together: their links, runs, marks and filters."""
