# One machine. `vidgloss run` uses this profile unless it is given another.
cores: all
rerun-incomplete: true
