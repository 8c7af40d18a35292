"""Score sheets as people save them, read into checked rows."""
