"""The `vidgloss` command, and the runner of the workflow's stages."""
