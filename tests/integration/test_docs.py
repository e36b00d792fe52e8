"""Runs each example in the docs that is marked for it, beside a finished demo."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from vidgloss.cli.main import build_parser

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = re.compile(r"<!-- runs on the demo -->\s*```(sh|python)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
PAGES = {page.name: EXAMPLE.findall(page.read_text()) for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


@pytest.mark.parametrize("page", [name for name, examples in PAGES.items() if examples])
def test_a_pages_examples_run(page, demo, tmp_path):
    # A copy, because examples write files. It keeps the times, so the workflow finds nothing to do.
    for folder in ("results/demo", "results/cache/features", ".snakemake"):
        shutil.copytree(demo.parents[1] / folder, tmp_path / folder, symlinks=True)
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in PAGES[page]:
        command = ["bash", "-euc", code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0 and "Traceback" not in done.stderr, f"{code}\n{done.stderr[-3000:]}"


def test_every_command_has_an_example():
    shown = "\n".join(code for examples in PAGES.values() for _, code in examples)
    (commands,) = build_parser()._subparsers._group_actions
    names = [*commands.choices, "score translations", "score captions"]
    assert [name for name in names if not re.search(rf"vidgloss {name}\s", shown)] == []


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("*/README.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors, f"{page.name} links to {path}#{anchor}"
