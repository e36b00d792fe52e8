"""`vidgloss run`: the workflow, from any folder."""

import argparse
import os
import re
import sys
from pathlib import Path

from vidgloss.locations import BUNDLE

PRESETS = ("paper", "demo", "vatex-small", "multi30k", "own")
BRIEF = "VIDGLOSS_BRIEF"  # asks the workflow for a short display in place of Snakemake's output


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "run",
        help="run a study in the current folder",
        description="Run a study in the current folder. Other arguments, such as targets, go to Snakemake.",
        allow_abbrev=False,
    )
    add_study_options(parser)
    parser.add_argument("--workflow-profile", help="slurm, local (the default), or the folder of a profile of your own")
    parser.add_argument("--verbose", action="store_true", help="show all of Snakemake's output, not a short display")
    parser.set_defaults(action=run_workflow)


def add_study_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--preset", choices=PRESETS, default="paper", help="the study to start from (default: paper)")
    parser.add_argument(
        "--configfile", "--configfiles", nargs="+", action="extend", default=[], help="settings on top of the preset's"
    )


def run_workflow(arguments: argparse.Namespace) -> None:
    from vidgloss.settings.files import read_places

    for path in map(Path, arguments.configfile):
        if not path.is_fifo():  # which can be read only once
            read_places(path)
    # The Snakefile itself begins with the paper's settings.
    configs = [BUNDLE / f"workflow/config/{arguments.preset}.yaml"] * (
        arguments.preset != "paper"
    ) + arguments.configfile
    # Options later on the line win, so the user's replace these. The last must take one value: a target may follow.
    defaults = [*(["--configfile", *configs] if configs else []), *([] if arguments.verbose else ["--quiet", "host"])]
    defaults += ["--snakefile", BUNDLE / "Snakefile"]
    os.environ[BRIEF] = "" if arguments.verbose else "1"
    if profile := arguments.workflow_profile or _default_profile(arguments.snakemake):
        bundled = BUNDLE / "workflow/profiles" / profile
        defaults += ["--workflow-profile", bundled if bundled.is_dir() and not Path(profile).exists() else profile]
    os.execv(
        sys.executable, [sys.executable, BUNDLE / "workflow/bin/run_snakemake.py", *defaults, *arguments.snakemake]
    )


def _default_profile(options: list[str]) -> str | None:
    """`local` gives a run this machine's cores, which on a cluster would also limit the threads of every job."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--executor", "-e")
    parser.add_argument("--profile", default=os.environ.get("SNAKEMAKE_PROFILE"))
    chosen = parser.parse_known_args(options)[0]
    executor = chosen.executor or (_executor_of(chosen.profile) if chosen.profile else None)
    return "local" if executor in (None, "local", "touch", "dryrun") else None


def _executor_of(profile: str) -> str | None:
    places = [Path(profile), Path(os.environ.get("XDG_CONFIG_HOME", "~/.config"), "snakemake", profile).expanduser()]
    for place in [*places, Path("/etc/xdg/snakemake", profile)]:
        for file in [place] if place.is_file() else place.glob("*.yaml"):
            if match := re.search(r"^executor:\W*([\w-]+)", file.read_text(), re.MULTILINE):
                return match[1]
    return None
