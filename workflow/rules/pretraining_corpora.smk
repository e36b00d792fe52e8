"""OpenSubtitles, MAD and MSR-VTT, and the lexical richness of every corpus."""

from types import SimpleNamespace

from vidgloss.experiments.mad_files import mad_files, missing_mad_message
from vidgloss.experiments.published import stored_name
from vidgloss.experiments.sources import MSRVTT_NAMES, OPENSUBTITLES_CHINESE, OPENSUBTITLES_ENGLISH
from vidgloss.settings.corpora import MAD_PAIR


rule prepare_opensubtitles:
    input:
        english=published("opensubtitles/en-zh_cn.txt.zip", OPENSUBTITLES_ENGLISH),
        chinese=published("opensubtitles/en-zh_cn.txt.zip", OPENSUBTITLES_CHINESE),
        followed_by=held_out_inputs("opensubtitles")["followed_by"],
    output:
        corpus=directory(f"{STUDY}/corpora/opensubtitles"),
    log:
        f"{LOGS}/prepare_opensubtitles.log",
    params:
        validation_share=study.opensubtitles.validation_share,
        seed=study.seed,
    resources:
        **needs("prepare_opensubtitles"),
    shell:
        stage(
            "read_corpora prepare_opensubtitles",
            input="english chinese followed_by",
            params="validation_share seed",
            output="corpus",
        )


rule prepare_msrvtt:
    input:
        annotations=published("msrvtt/msrvtt_data.zip", *MSRVTT_NAMES),
    output:
        corpus=directory(f"{STUDY}/corpora/msrvtt"),
    log:
        f"{LOGS}/prepare_msrvtt.log",
    resources:
        **needs("prepare_msrvtt"),
    shell:
        stage("read_corpora prepare_msrvtt", input="annotations", output="corpus")


MAD_FILES = mad_files(study)
MISSING_MAD = {
    setting: path
    for setting, path in MAD_FILES.items()
    if not path.exists() and not (study.generated and path.is_relative_to(INPUTS))
}

# A rule for each missing file lets a dry run plan everything. A real run that would need one is stopped first.
for setting, path in MISSING_MAD.items():

    rule:
        name:
            f"missing_mad_{setting.replace('.', '_')}"
        output:
            str(path),
        params:
            message=lambda wildcards: missing_mad_message(MISSING_MAD),
        localrule: True
        shell:
            "echo {params.message:q} >&2; exit 1"


def require_mad_files():
    to_make = {Path(file) for job in workflow.dag.needrun_jobs() for file in job.output}
    if needed := {setting: path for setting, path in MISSING_MAD.items() if path in to_make}:
        sys.exit(f"Error: {missing_mad_message(needed)}")
    if any(job.rule.name == "translate_mad" for job in workflow.dag.needrun_jobs()):
        if obstacle := study.mad.translation.obstacle(Path(CACHE)):
            sys.exit(f"Error: {obstacle}")


rule prepare_mad:
    input:
        annotations=MAD_FILES["annotations"],
    output:
        corpus=directory(f"{STUDY}/corpora/nominal/mad"),
    log:
        f"{LOGS}/prepare_mad.log",
    resources:
        **needs("prepare_mad"),
    shell:
        stage("read_corpora prepare_mad", input="annotations", output="corpus")


rule import_mad_features:
    input:
        path=MAD_FILES["features"],
        wanted=rules.prepare_mad.output.corpus,
    output:
        features=directory(f"{STUDY}/features/mad"),
    log:
        f"{LOGS}/import_mad_features.log",
    params:
        naming=lambda wildcards, input: "mad",  # untracked, as it never changes
        encoder=study.mad.encoder,
        cache=CACHE,
        revision=1,
    resources:
        **needs("import_features"),
    shell:
        stage("import_features", input="wanted path", params="naming encoder cache", output="features")


if study.mad.translation.file:

    rule import_mad_translations:
        input:
            nominal=rules.prepare_mad.output.corpus,
            table=study.mad.translation.file,
        output:
            corpus=directory(f"{STUDY}/corpora/translated/mad"),
        log:
            f"{LOGS}/import_mad_translations.log",
        resources:
            **needs("import_mad_translations"),
        shell:
            stage("translate_mad import_mad_translations", input="nominal table", output="corpus")

elif study.mad.translation.local_model:

    rule translate_mad_locally:
        input:
            nominal=rules.prepare_mad.output.corpus,
            model=f"{STUDY}/published/{stored_name(study.mad.translation.local_model, MAD_PAIR)}",
        output:
            corpus=directory(f"{STUDY}/corpora/translated/mad"),
        log:
            f"{LOGS}/translate_mad_locally.log",
        threads: gpu_threads(study.threads)
        params:
            precision=study.precision,
            cache=CACHE,
            revision=1,
        resources:
            **needs("translate_mad_locally"),
        shell:
            stage(
                "translate_mad translate_mad_locally", input="nominal model", params="precision cache", output="corpus"
            )

else:
    # Not a param: a change of pace must not rerun the translation, and with it every training.
    engine_tuning = SimpleNamespace(pace=as_json(study.mad.translation.pace) if study.mad.translation.pace else [])

    rule translate_mad:
        input:
            nominal=rules.prepare_mad.output.corpus,
        output:
            corpus=directory(f"{STUDY}/corpora/translated/mad"),
        log:
            f"{LOGS}/translate_mad.log",
        params:
            engine=study.mad.translation.translator,
            url=study.mad.translation.url or [],
            cache=CACHE,
            revision=1,
        localrule: True
        resources:
            **needs("translate_mad"),
        shell:
            stage(
                "translate_mad translate_mad",
                "engine_tuning.pace",
                input="nominal",
                params="engine url cache",
                output="corpus",
            )


rule filter_mad:
    input:
        **held_out_inputs("mad"),
        translated=f"{STUDY}/corpora/translated/mad",
        features=rules.import_mad_features.output.features,
        scores=f"{STUDY}/comet/mad.json" if study.comet.enabled else [],
    output:
        corpus=directory(f"{STUDY}/corpora/mad"),
    log:
        f"{LOGS}/filter_mad.log",
    params:
        quality=fixed(study.mad.filter) if study.comet.enabled else [],
        validation_size=study.mad.validation_size,
        seed=study.seed,
    resources:
        **needs("filter_mad"),
    shell:
        stage(
            "filter_corpora filter_mad",
            input="translated features scores followed_by marks later_marks",
            params="quality validation_size seed",
            output="corpus",
        )


RICHNESS_TEXTS = {
    "mad": rules.prepare_mad.output.corpus,
    "opensubtitles": rules.prepare_opensubtitles.input.english,
    "vatex": f"{STUDY}/corpora/nominal/vatex",
    "msrvtt": rules.prepare_msrvtt.output.corpus,
}


rule measure_richness:
    input:
        text=lambda wildcards: RICHNESS_TEXTS[wildcards.corpus],
    output:
        richness=f"{STUDY}/richness/{{corpus}}.json",
    wildcard_constraints:
        corpus="|".join(RICHNESS_TEXTS),
    log:
        f"{LOGS}/measure_richness/{{corpus}}.log",
    params:
        seed=study.seed,
        revision=1,
    resources:
        **needs("measure_richness"),
    shell:
        stage("measure_richness", input="text", params="seed", output="richness")
