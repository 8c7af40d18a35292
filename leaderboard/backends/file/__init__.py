"""Boards in a file: the memory engine with a SQLite journal."""
