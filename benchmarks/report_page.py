"""How long a report keeps its reader waiting, in the Chromium on PATH.

python benchmarks/report_page.py --page results/demo/report.html
"""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import sync_playwright

from vidgloss.cli.stage import run_stage

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"),
]


def main(page: Path) -> None:
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE).new_page()

        def timed(name: str, act: Callable[[], object], until: str = "#shown[aria-busy=false]") -> None:
            started = time.perf_counter()
            act()
            tab.wait_for_selector(until)
            print(f"{name}: {time.perf_counter() - started:.2f} s")

        print(f"Size: {page.stat().st_size / 1e6:.1f} MB")
        timed("The first screen", lambda: tab.goto(page.resolve().as_uri(), wait_until="commit"), until="h2")
        timed("Then the examples", lambda: None)
        timed("Another pair of systems", lambda: tab.locator("select[name=pair]").select_option(index=2))
        timed("Another order", lambda: tab.locator("select[name=order]").select_option("a"))
        timed("A search", lambda: tab.get_by_label("Search").fill("e"))


if __name__ == "__main__":
    run_stage(main)
