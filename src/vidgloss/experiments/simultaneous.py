"""The table and figure `simultaneous`: each model with the right clip and another, under every policy."""

from vidgloss.catalog.models import label_of
from vidgloss.experiments.comparisons import against_text
from vidgloss.experiments.grid import SCRATCH, runs_of
from vidgloss.experiments.plans import CLIPS, CORPORA, Entry, Plan, Scoring
from vidgloss.experiments.recipes import translation_recipe
from vidgloss.settings.simultaneous import ON_PREFIXES
from vidgloss.settings.study import Study

RIGHT_CLIP, OTHER_CLIP = "test", "test-other-clip"


def simultaneous(study: Study) -> Plan:
    settings, corpus = study.simultaneous, str(study.translation.corpus)
    labels = {_trained_on_prefixes(study, model): label_of(model) for model in study.simultaneous_models}
    runs = {model: run for model in labels for run in runs_of(study, model, "none", [SCRATCH])}
    contest = against_text(study, runs)

    def entries(model: str) -> list[Entry]:
        if not (run := runs[model]).sees_video:
            return [Entry(name=str(run), labels=[labels[model], ""], text_only=True)]
        rivals = {"text": str(runs[text])} if (text := contest.opponent(run)) else {}
        return [
            Entry(name=str(run), labels=[labels[model], CLIPS[RIGHT_CLIP]], rivals=rivals),
            Entry(name=str(run), labels=[labels[model], CLIPS[OTHER_CLIP]], condition=OTHER_CLIP),
        ]

    scoring = Scoring.of(study).model_copy(update={"comet": False})
    return Plan(
        kind="simultaneous",
        title=f"Simultaneous translation of {CORPORA.get(corpus, corpus)}, {study.translation.pair}",
        headings=["Model", "Clip"],
        groups=[entries(model) for model in runs],
        repeats=study.seeds,
        scoring=scoring if scoring.computed else scoring.model_copy(update={"metrics": ["bleu", "chrf"]}),
        simultaneous=settings,
    )


def _trained_on_prefixes(study: Study, model: str) -> str:
    trains = study.simultaneous.prefixes and translation_recipe(study, model).training.max_epochs
    return model + ON_PREFIXES if trains else model
