"""The translators' architectures."""

BUILT_IN: list = []
