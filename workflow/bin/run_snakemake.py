"""Snakemake, as `vidgloss run` starts it."""

import atexit
import gc

from vidgloss.cli.collector import collect_less_garbage

if __name__ == "__main__":
    collect_less_garbage()
    atexit.register(gc.freeze)  # which spares it a last collection

    from snakemake.cli import main

    main()
