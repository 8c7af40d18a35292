"""An ad listing service on a board that is ordered by end time."""
