"""What vidgloss adds to Snakemake: where results came from, which are kept, which runs are alive, what jobs need."""
