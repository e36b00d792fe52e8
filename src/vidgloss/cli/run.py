"""`vidgloss run`: the workflow, from any folder."""

import argparse
import os
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the workflow inside the package; an editable install uses the checkout's.
BUNDLE = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
PRESETS = ("paper", "demo", "vatex-small", "own")


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "run",
        help="run a study in the current folder",
        description="Run a study in the current folder. Other arguments, such as targets, go to Snakemake.",
        allow_abbrev=False,
    )
    parser.add_argument("--preset", choices=PRESETS, default="paper", help="the study to start from (default: paper)")
    parser.add_argument(
        "--configfile", "--configfiles", nargs="+", action="extend", default=[], help="settings on top of the preset's"
    )
    parser.set_defaults(action=run_workflow)


def run_workflow(arguments: argparse.Namespace) -> None:
    configs = [BUNDLE / f"workflow/config/{arguments.preset}.yaml", *arguments.configfile]
    # Options later on the line win, so the user's replace these. The last must take one value: a target may follow.
    defaults = ["--configfile", *configs, "--rerun-incomplete", "--snakefile", BUNDLE / "Snakefile"]
    if not any(argument.startswith("--workflow-profile") for argument in arguments.snakemake):
        defaults += ["--workflow-profile", BUNDLE / "workflow/profiles/local"]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *defaults, *arguments.snakemake])
