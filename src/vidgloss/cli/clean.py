"""`vidgloss clean`: the results that no study uses."""

import argparse
import shutil
import sys

from vidgloss.errors import UserError


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "clean",
        help="list what no study uses, and delete it if asked",
        description="List what lies under results/ in this folder that no study's last run asked for, with its size.",
    )
    parser.add_argument("--delete", action="store_true", help="delete it")
    parser.set_defaults(action=clean)


def clean(arguments: argparse.Namespace) -> None:
    from humanfriendly import format_size

    from vidgloss.engine.claims import end_dead_runs
    from vidgloss.inspection.layout import grid
    from vidgloss.inspection.unused import RESULTS, find_unused, sizes

    if not RESULTS.is_dir():
        raise UserError(f"There is no {RESULTS.absolute()}. Go to the folder where your studies were run.")
    if arguments.delete and end_dead_runs(lambda news: print(news, file=sys.stderr)):
        raise UserError("A run is at work in this folder. Wait for it to end, or stop it.")
    if not (items := find_unused()):
        print("Nothing is unused.")
        return
    freed = sizes(items)
    rows = [(format_size(size), item.place, item.what) for size, item in zip(freed, items, strict=True)]
    print(grid(None, [], rows, right=[True, False, False]), flush=True)
    if not arguments.delete:
        print(f"No study uses these {format_size(sum(freed))}. To delete them: vidgloss clean --delete")
        return
    for path in (path for item in items for path in item.paths):
        shutil.rmtree(path) if path.is_dir(follow_symlinks=False) else path.unlink()
    print(f"Deleted {format_size(sum(freed))}.")
