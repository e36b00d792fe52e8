"""The metrics."""

BUILT_IN: list = []
