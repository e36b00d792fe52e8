"""A table as text: TSV for programs, Markdown and LaTeX for people."""

import csv
import io
import re
from collections.abc import Iterator

from vidgloss.artifacts.tables import P_VALUE, Cell, Column, Estimate, Table, significant

GENERATED = "generated stand-ins, so these results say nothing about the real data sets"
LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        **{character: "{" + character + "}" for character in "[]*"},  # after a line break they would be arguments
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "Δ": r"$\Delta$",
        "−": "$-$",
    }
)


def full_title(table: Table) -> str:
    return f"{table.title} (generated data)" if table.generated else table.title


def full_notes(table: Table) -> list[str]:
    return [*(f"{topic}: {text}." for topic, text in _stamps(table).items()), *table.notes]


def printed_rows(table: Table) -> list[list[str]]:
    """The rows as plain text for a reader, without the labels that repeat the row above."""
    columns, printed = table.filled_columns, []
    for above, row in zip([{}, *table.rows], table.rows, strict=False):
        texts = [_printed_cell(row.get(column.key), column) for column in columns]
        for index, column in enumerate(columns):
            if not column.label or row.get(column.key) != above.get(column.key):
                break
            texts[index] = ""
        printed.append(texts)
    return printed


def as_tsv(table: Table) -> str:
    """A header and a line a row. Each number has a column of its own, and each stamp is a constant column."""
    fields = dict(field for column in table.filled_columns for field in tidy_fields(table, column))
    for topic, text in _stamps(table).items():
        fields["note_" + re.sub(r"\W+", "_", topic.lower())] = [text] * len(table.rows)
    buffer = io.StringIO()
    lines = [list(fields), *zip(*fields.values(), strict=True)]
    csv.writer(buffer, delimiter="\t", lineterminator="\n").writerows(map(_tidy_text, line) for line in lines)
    return buffer.getvalue()


def as_markdown(table: Table) -> str:
    columns = table.filled_columns
    lines = [list(map(_markdown, line)) for line in [[column.heading for column in columns], *printed_rows(table)]]
    widths = [max(3, *map(len, texts)) for texts in zip(*lines, strict=True)]
    rule = ["-" * (width - 1) + (":" if column.format else "-") for column, width in zip(columns, widths, strict=True)]
    pads = [str.rjust if column.format else str.ljust for column in columns]
    grid = [
        "| " + " | ".join(pad(text, width) for pad, text, width in zip(pads, line, widths, strict=True)) + " |"
        for line in [lines[0], rule, *lines[1:]]
    ]
    notes = [f"- {_markdown(note)}" for note in full_notes(table)]
    return "\n".join([f"# {_markdown(full_title(table))}", "", *grid, "", *notes]).rstrip() + "\n"


def as_latex(table: Table) -> str:
    columns = table.filled_columns
    lines = [[column.heading for column in columns], *printed_rows(table)]
    header, *body = (" & ".join(map(_latex, line)) + r" \\" for line in lines)
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{_latex(full_title(table))}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join('r' if column.format else 'l' for column in columns)}}}",
            *[r"\toprule", header, r"\midrule", *body, r"\bottomrule"],
            r"\end{tabular}}",
            r"\par\smallskip\raggedright\footnotesize",
            *(_latex(note) + r"\par" for note in full_notes(table)),
            "\\end{table*}\n",
        ]
    )


def _stamps(table: Table) -> dict[str, str]:
    return {"Data": GENERATED, **table.stamps} if table.generated else table.stamps


def _printed_cell(cell: Cell, column: Column) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    if not isinstance(cell, Estimate):
        return _printed_number(cell, column.format)
    text = _printed_number(cell.value, column.format) + ("*" if cell.significant else "")
    if cell.spread is not None:
        text += " ± " + _printed_number(cell.spread, column.format).removeprefix("+")
    if cell.interval:
        text += " [{}, {}]".format(*(_printed_number(end, column.format) for end in cell.interval))
    return text


def _printed_number(number: float, specification: str | None) -> str:
    if specification == P_VALUE:
        return "<0.001" if number < 0.001 else f"{number:.3f}"
    return re.sub("^-", "−", format(number, specification or ""))


def tidy_fields(table: Table, column: Column) -> Iterator[tuple[str, list[float | str | None]]]:
    """A column's values, and then those of its intervals, spreads and marks that it has."""
    cells = [row.get(column.key) for row in table.rows]
    yield column.key, [cell.value if isinstance(cell, Estimate) else cell for cell in cells]
    parts = [
        (*(cell.interval or (None, None)), cell.spread, cell.significant) if isinstance(cell, Estimate) else [None] * 4
        for cell in cells
    ]
    for suffix, values in zip(("low", "high", "sd", "significant"), zip(*parts, strict=True), strict=True):
        if any(value is not None for value in values):
            yield f"{column.key}_{suffix}", list(values)


def _tidy_text(value: float | str | None) -> str:
    if isinstance(value, str):
        return re.sub(r"^(?=[=+\-@])", "'", _one_line(value))  # or a spreadsheet would run it as a formula
    return "" if value is None else significant(value, 8) if isinstance(value, float) else str(int(value))


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _markdown(text: str) -> str:
    """Escapes what could be markup, and leaves intervals and "<0.001" readable as they stand."""
    return re.sub(
        r"[\\`*|~$]|(?<![^\W_])_|_(?![^\W_])|<(?=.*>|[A-Za-z/!?])|&(?=#?\w+;)|\](?=[(:])", r"\\\g<0>", _one_line(text)
    )


def _latex(text: str) -> str:
    return _one_line(text).translate(LATEX)
