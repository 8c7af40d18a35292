"""Boards in this process: a dict beside a SortedList, one writer, concurrent readers."""
