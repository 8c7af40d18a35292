"""The commands, one module for each group in the help."""
