"""Boards in a file: the memory engine following a log in SQLite."""
