"""One file for each metric, on plain arrays."""
