"""Simultaneous translation: one job gives a run's logs under every policy."""

from vidgloss.catalog.simultaneous import WRITING_POLICIES

TIMINGS = {timing.name: timing for timing in study.simultaneous.timings}
SIMULTANEOUS = f"{STUDY}/translation/{{run}}/simultaneous/{{condition}}"


rule translate_simultaneously:
    input:
        unpack(lambda wildcards: {key: source_inputs(wildcards)[key] for key in ("corpus", "features")}),
        model=f"{STUDY}/translation/{{run}}/model",
    output:
        logs=[f"{SIMULTANEOUS}/{name}.jsonl" for name in TIMINGS],
        details=[f"{SIMULTANEOUS}/{name}.json" for name in TIMINGS],
    log:
        f"{LOGS}/translate_simultaneously/{{run}}/{{condition}}.log",
    wildcard_constraints:
        condition="test|test-other-clip",
    threads: gpu_threads(study.threads)
    params:
        timings=fixed(TIMINGS),
        pace=study.simultaneous.pace,
        whole_clip=str(study.simultaneous.whole_clip),
        seed=study.seed,
        revisions=[WRITING_POLICIES[timing.policy].revision for timing in TIMINGS.values() if timing.policy],
        revision=1,
    resources:
        **needs("translate_simultaneously"),
    shell:
        stage(
            "translate_simultaneously",
            wildcards="condition",
            input="model corpus features",
            params="timings pace whole_clip seed",
            output="logs",
        )
