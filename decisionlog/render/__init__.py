"""Turning rows and findings into text. Each format has one escaper."""
