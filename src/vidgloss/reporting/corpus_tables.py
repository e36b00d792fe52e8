"""Tables that describe corpora."""

from collections.abc import Iterator
from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.files import read_metadata
from vidgloss.artifacts.tables import Column, Row
from vidgloss.experiments.plans import Plan, corpus_paths, richness_path
from vidgloss.reporting.body import Body, label_columns, planned_cells

UNITS = ("clips", "texts")
RICHNESS = {"mtld": "MTLD", "msttr": "MSTTR"}


def sizes(study: Path, plan: Plan) -> Body:
    rows: list[Row] = []
    notes = ["Nominal counts are of the files as given, and used counts are of what is left after all drops."]
    for group in plan.groups:
        nominal, used = (Corpus(study / path) for path in corpus_paths(group[0].name))
        for entry in group:
            if entry.labels[-1] not in used.splits and not entry.paper:
                continue
            rows.append(row := planned_cells(plan, entry))
            for stage, splits in (("nominal", nominal.details.get("given", nominal.splits)), ("used", used.splits)):
                counts = splits.get(entry.labels[-1], {})
                row |= {f"{stage}_{unit}": counts.get(unit) or None for unit in UNITS}
        notes += _losses(used, group[0].labels[0])
    columns = [
        *label_columns(plan),
        *(
            Column(key=f"{stage}_{unit}", heading=f"{stage.title()} {unit}", format=",d")
            for stage in ("nominal", "used")
            for unit in UNITS
        ),
        *(Column(key=unit, heading=unit, format=",d").papers() for unit in UNITS),
    ]
    return Body(columns, rows, notes)


def _losses(corpus: Corpus, name: str) -> Iterator[str]:
    if corpus.dropped:
        reasons = "; ".join(f"{count:,} ({reason})" for reason, count in sorted(corpus.dropped.items()))
        yield f"Texts dropped from {name}: {reasons}."
    for reason, count in corpus.details.get("overlaps kept", {}).items():
        yield f"{count:,} training texts of {name} are kept although {reason}, which flatters the scores."
    if quality := corpus.details.get("filter"):
        yield f"The COMET-QE filter kept {quality['share_kept']:.1%} of {name}'s translated sentences."
    elif "filter" in corpus.details:
        yield f"{name} is not filtered by COMET-QE, because comet.enabled is false."


def richness(study: Path, plan: Plan) -> Body:
    rows: list[Row] = []
    for entry in plan.entries:
        measured = read_metadata(study / richness_path(entry.name), "lexical richness", 1)
        in_order = {key: measured["file_order"][key] for key in RICHNESS}
        shuffled = {f"shuffled_{key}": measured["shuffled"][key] for key in RICHNESS}
        rows.append({**planned_cells(plan, entry), "words": measured["words"], **in_order, **shuffled})
    measures = [Column(key=key, heading=name, format=".3f") for key, name in RICHNESS.items()]
    columns = [
        *label_columns(plan),
        Column(key="words", heading="Words", format=",d"),
        *measures,
        *(Column(key=f"shuffled_{key}", heading=f"Shuffled {name}", format=".3f") for key, name in RICHNESS.items()),
        *(column.papers() for column in measures),
    ]
    note = (
        "MTLD and MSTTR read the sentences in file order, as in the paper. A clip's captions lie together there and "
        "repeat each other's words, so the shuffled figures compare corpora more fairly."
    )
    return Body(columns, rows, [note])
