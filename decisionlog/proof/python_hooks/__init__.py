"""Runs inside the user's Python, where it picks the tests of pytest or unittest and reports on them.

The folder is copied beside a scratch copy. It must work on Python 3.8, with only the standard library.
"""
