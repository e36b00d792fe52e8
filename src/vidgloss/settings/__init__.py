"""Validated settings. Loads neither torch nor pandas, because the Snakefile imports it."""
