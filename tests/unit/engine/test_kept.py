import shutil
from pathlib import Path

import pytest

from vidgloss.artifacts.files import atomic_folder
from vidgloss.cli.main import main
from vidgloss.engine import claims, kept
from vidgloss.engine.jobs import Job, JobRecord
from vidgloss.engine.origins import Origin, Origins

STUDY = Path("results/a")
MODEL, NOTE = STUDY / "translation/en-de/text/none/t/model", STUDY / "note.txt"


@pytest.fixture(autouse=True)
def job(tmp_path, monkeypatch):
    """Runs a job as Snakemake does, and returns whether it had to do its work."""
    monkeypatch.chdir(tmp_path)

    def run(key, content=None, forced=False, model=MODEL):
        monkeypatch.setattr(claims, "order_for", lambda _: claims.Order("train", [str(model), str(NOTE)], "", forced))
        kept.rescue([model, NOTE])
        shutil.rmtree(model, ignore_errors=True)
        NOTE.unlink(missing_ok=True)
        if kept.reuse(model, key):
            return False
        with atomic_folder(model) as folder:
            (folder / "weights").write_text(100_000 * (content or key))
        NOTE.write_text(content or key)
        kept.keep(model)
        return True

    return run


def made():
    assert (MODEL / "weights").read_text() == 100_000 * NOTE.read_text()
    return NOTE.read_text()


def test_going_back_costs_nothing_unless_it_is_forced(job):
    assert [(job(key), made()) for key in "aba"] == [(True, "a"), (True, "b"), (False, "a")]
    assert job("a", "c", forced=True) and not job("b") and not job("a") and made() == "c"


def test_a_study_that_is_copied_without_the_cache_loses_nothing(job):
    job("a")
    shutil.rmtree("results/cache")
    assert job("b") and not job("a") and made() == "a"


@pytest.mark.parametrize("with_cache", [True, False])
def test_a_damaged_result_is_made_again(job, with_cache):
    job("a")
    with (MODEL / "weights").open("r+") as file:
        file.write("x")
    if not with_cache:
        shutil.rmtree("results/cache")
    assert job("a") and made() == "a" and not job("a")


def plan(*outputs, whole=True, **rules):
    jobs = [*(Job("train", [str(path)]) for path in outputs), *(Job(rule, [str(path)]) for rule, path in rules.items())]
    Origins(STUDY).begin([Origin(job.rule, job.outputs, [], {}, []) for job in jobs], ())
    JobRecord(STUDY, str(STUDY), False, "", {}, jobs, whole).store(whole_study=True)


def clean(capsys, *options):
    main(["clean", *options])
    return capsys.readouterr().out


def test_clean_lists_and_deletes_only_what_no_study_uses(job, capsys):
    dropped = STUDY / "translation/en-de/text/end30/t/model"
    for key, model in (("a", MODEL), ("b", MODEL), ("c", dropped)):
        job(key, model=model)
    (STUDY / "mine.txt").write_text("a user's own")
    plan(MODEL, dropped)
    plan(MODEL, whole=False)
    assert str(dropped.parent) not in clean(capsys)

    plan(MODEL)
    listed = clean(capsys)
    assert [line.split()[2] for line in listed.splitlines()[:-1]] == [
        *(str(dropped.parent), "results/cache/kept/a", "results/cache/kept/c")
    ]
    assert "No study uses these 200." in listed and dropped.exists()  # a model and its kept copy count once
    assert "Deleted 200." in clean(capsys, "--delete") and clean(capsys) == "Nothing is unused.\n"
    assert not dropped.parent.exists() and (STUDY / "mine.txt").exists()
    assert not job("b") and job("a")


def test_clean_leaves_the_clips_of_an_unfinished_extraction(capsys):
    used, other = (Path(f"results/cache/features/clip-b32/00/{name}.npy") for name in ("used", "other"))
    for path in (used, other, rows := STUDY / "clips/t/rows/0.json"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'{{"found": {{"a": {{"path": "{used}"}}}}}}')
    plan(rows, extract_features=rows.with_stem("1"))
    assert clean(capsys, "--delete") == "Nothing is unused.\n"
    plan(extract_features=rows)
    assert "1 of its clips" in clean(capsys, "--delete") and used.exists() and not other.exists()
