"""The emission policies."""

BUILT_IN: list = []
