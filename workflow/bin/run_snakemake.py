"""Snakemake as `vidgloss run` starts it: without collecting garbage all through its imports, and again as it ends."""

import atexit
import gc

if __name__ == "__main__":
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)

    from snakemake.cli import main

    main()
