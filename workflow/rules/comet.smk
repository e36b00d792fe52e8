"""COMET: setting it up where there is a network, then scoring MAD and runs where there may be none."""

import hashlib
from types import SimpleNamespace

from vidgloss.catalog.metrics import METRICS
from vidgloss.evaluation.comet_environment import environment_folder
from vidgloss.runs import Run

COMET_PYTHON = str(study.comet.python) if study.comet.python else []
# Not a param: the size of a batch does not bear on the scores.
comet_tuning = SimpleNamespace(batch_size=study.comet.batch_size)


def comet_ready(model):
    """The file that says a model has been downloaded, and loads. Studies share it."""
    return f"{CACHE}/comet/ready/{hashlib.sha256(as_json([model, COMET_PYTHON]).encode()).hexdigest()[:16]}.json"


def comet_inputs(model):
    """A model's set-up, whose age does not matter, and its files if they are the user's."""
    weights = Path(model, "checkpoints/model.ckpt") if Path(model).is_dir() else Path(model)
    files = [weights, weights.absolute().parents[1] / "hparams.yaml"] if weights.is_file() else []
    return {"ready": ancient(comet_ready(model)), "model_files": [str(file) for file in files if file.exists()]}


COMET_MODELS = {Path(comet_ready(model)).stem: model for model in (study.comet.model, study.comet.filter_model)}


rule set_up_comet:
    output:
        ready=f"{CACHE}/comet/ready/{{key}}.json",
    log:
        f"{LOGS}/set_up_comet/{{key}}.log",
    params:
        model=lambda wildcards: COMET_MODELS[wildcards.key],
        python=COMET_PYTHON,
        cache=CACHE,
        environment=[] if COMET_PYTHON else str(environment_folder(Path(CACHE))),
    localrule: True
    resources:
        **needs("set_up_comet"),
    shell:
        stage("comet_scores set_up_comet", params="model python cache", output="ready")


rule estimate_mad_quality:
    input:
        **comet_inputs(study.comet.filter_model),
        corpus=f"{STUDY}/corpora/translated/mad",
    output:
        scores=f"{STUDY}/comet/mad.json",
    log:
        f"{LOGS}/estimate_mad_quality.log",
    threads: gpu_threads(study.threads)
    params:
        model=study.comet.filter_model,
        python=COMET_PYTHON,
        cache=CACHE,
        revision=1,
    resources:
        **needs("estimate_quality"),
    shell:
        stage(
            "comet_scores estimate_quality",
            "comet_tuning.batch_size",
            input="corpus",
            params="model python cache",
            output="scores",
        )


rule score_comet:
    input:
        **comet_inputs(study.comet.model),
        predictions=f"{STUDY}/translation/{{run}}/predictions/{{condition}}.jsonl",
        corpus=lambda wildcards: f"{STUDY}/corpora/{Run.parse(wildcards.run).corpus}",
    output:
        scores=f"{STUDY}/translation/{{run}}/scores/{{condition}}.comet.json",
    wildcard_constraints:
        condition=r"[\w-]+",
        run=ANY_RUN,
    log:
        f"{LOGS}/score_comet/{{run}}/{{condition}}.log",
    threads: gpu_threads(study.threads)
    params:
        pair=lambda wildcards: Run.parse(wildcards.run).pair,
        model=study.comet.model,
        python=COMET_PYTHON,
        cache=CACHE,
        revision=METRICS["comet"].revision,
    resources:
        **needs("score_comet"),
    shell:
        stage(
            "comet_scores score_comet",
            "comet_tuning.batch_size",
            input="predictions corpus",
            params="pair model python cache",
            output="scores",
        )
