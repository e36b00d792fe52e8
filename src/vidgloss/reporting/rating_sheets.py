"""Blinded, shuffled sheets on which people rank translations."""

import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation

from vidgloss.artifacts.files import atomic_file, digest, write_text
from vidgloss.artifacts.ratings import LETTERS, Item
from vidgloss.artifacts.scores import clip_of
from vidgloss.runs import Run, languages_of
from vidgloss.settings.tables import RankingSettings

INSTRUCTIONS = (
    "In each row, read the reference and then the translations. Rank each translation by how well it conveys the "
    "meaning of the reference, from 1 (best) to {worst} (worst).",
    "Ties are allowed: give equally good translations the same rank. A row counts only if all its ranks are filled in.",
    "The order of the translations changes from row to row. Work alone, and leave the Item column as it is.",
)
TEXT_WIDTH, LINE_HEIGHT = 34, 15  # characters, points
NOT_IN_XML = re.compile(r"[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")

Shown = dict[str, tuple[Item, list[str]]]  # by code: an item, and its reference and translations


def draw_items(
    study: str,
    groups: Sequence[Sequence[str]],
    segments: Sequence[Mapping[str, Any]],
    translations: Mapping[str, Mapping[str, str]],
    settings: RankingSettings,
    seed: int,
) -> Shown:
    """Every rater's items. A group is the runs of one model under one mask, and `translations` is by run and id.

    All orders come from hashes, so adding raters or segments leaves the earlier items as they were.
    """
    language, shown = languages_of(settings.pair)[1], {}
    for runs, segment in _sample(groups, segments, settings.segments_per_model, seed):
        for rater in range(1, settings.raters + 1):
            order = sorted(runs, key=partial(digest, seed, rater, segment["id"]))
            texts = [segment[language], *(translations[run][segment["id"]] for run in order)]
            code = "item-" + digest(study, rater, segment["id"], order, texts)[:10]
            shown[code] = Item(rater, segment["id"], clip_of(segment), order), texts
    return dict(sorted(shown.items()))


def _sample(
    groups: Sequence[Sequence[str]], segments: Sequence[Mapping[str, Any]], count: int, seed: int
) -> Iterator[tuple[Sequence[str], Mapping[str, Any]]]:
    """Under each mask, the models share out a random order of the segments."""
    by_mask: dict[str, list[Sequence[str]]] = {}
    for runs in groups:
        by_mask.setdefault(Run.parse(runs[0]).mask, []).append(runs)
    for mask, models in by_mask.items():
        order = sorted(segments, key=lambda segment: digest(seed, mask, segment["id"]))
        for place, runs in enumerate(models):
            yield from ((runs, segment) for segment in order[place :: len(models)][:count])


def write_sheets(instructions: Path, shown: Shown) -> None:
    """Write the instructions, and a sheet for each rater beside them."""
    folder = instructions.parent
    if any(folder.glob("*")):  # someone may have filled in a sheet where it lay
        folder.rename(folder.with_name(f"earlier-{folder.name}-{time.time_ns()}"))
    worst = len(next(iter(shown.values()))[0].runs)
    lines = [line.format(worst=worst) for line in INSTRUCTIONS]
    for rater in {item.rater for item, _ in shown.values()}:
        rows = {code: texts for code, (item, texts) in shown.items() if item.rater == rater}
        with atomic_file(folder / f"rater-{rater}.xlsx") as temporary:
            _workbook(lines, rows, LETTERS[:worst]).save(temporary)
    write_text(instructions, "\n".join([*lines, ""]))


def _workbook(instructions: list[str], rows: Mapping[str, list[str]], letters: str) -> Workbook:
    """One worksheet, instructions and all, because saving as CSV keeps only one."""
    workbook = Workbook()
    sheet = workbook.active
    sheet.title = "Ranking"
    for instruction in instructions:
        sheet.append([instruction])
    sheet.append(["Item", "Reference", *(f"{kind} {letter}" for letter in letters for kind in ("Translation", "Rank"))])
    header = len(instructions) + 1
    for line, (code, (reference, *translations)) in enumerate(rows.items(), header + 1):
        texts = [code, reference, *(cell for text in translations for cell in (text, None))]
        for column, text in enumerate(texts, 1):
            cell = sheet.cell(line, column)
            if text is None:
                cell.fill, cell.alignment = PatternFill("solid", "FFF2CC"), Alignment("center", "top")
            else:
                cell.value = NOT_IN_XML.sub(" ", text) or "(no translation)"
                cell.data_type, cell.quotePrefix = "s", True  # text, even if it starts with "="
                cell.alignment = Alignment(vertical="top", wrap_text=True)
        longest = max(len(text.encode()) for text in (reference, *translations))  # bytes: Chinese is wide
        sheet.row_dimensions[line].height = min(409, LINE_HEIGHT * (1 + math.ceil(longest / TEXT_WIDTH)))
    message = f"A whole number from 1 (best) to {len(letters)} (worst)."
    ranks = DataValidation("whole", "1", str(len(letters)), allow_blank=True, showErrorMessage=True, error=message)
    for cell in sheet[header]:
        kind = cell.value.split()[0]
        cell.font = Font(name="Calibri", size=11, bold=True)
        sheet.column_dimensions[cell.column_letter].width = {"Item": 17, "Rank": 8}.get(kind, TEXT_WIDTH)
        if kind == "Rank":
            ranks.add(f"{cell.column_letter}{header + 1}:{cell.column_letter}{sheet.max_row}")
    sheet.add_data_validation(ranks)
    sheet.freeze_panes = f"C{header + 1}"
    return workbook
