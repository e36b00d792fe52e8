"""Snakemake, as `vidgloss run` starts it."""

from vidgloss.cli.collector import collect_less_garbage

if __name__ == "__main__":
    collect_less_garbage()

    from snakemake.cli import main

    main()
