"""The built-in translation models."""

BUILT_IN: list = []
