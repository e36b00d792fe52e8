"""The encoders."""

BUILT_IN: list = []
