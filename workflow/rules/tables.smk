"""What the table rules of both papers share."""

from vidgloss.experiments.tables import select_tables


def table_files(name, category):
    """The outputs of a rule that calls `publish_table`, which takes `output.table`. `name` may be a wildcard."""
    stem = f"{STUDY}/tables/{name}"
    formats = {"tsv": "TSV", "md": "Markdown", "tex": "LaTeX"}
    return {
        "table": f"{stem}.json",
        **{
            suffix: report(f"{stem}.{suffix}", category=category, labels={"table": name, "format": label})
            for suffix, label in formats.items()
        },
    }
