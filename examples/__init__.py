"""Programs built on the library. Run them from a checkout with `python -m examples.NAME`."""
