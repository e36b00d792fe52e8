import os
import random
import shutil
from itertools import count
from pathlib import Path

import pytest

from vidgloss.engine.origins import Origin, Origins

CHAIN = ("corpus", "model", "table")
clock = count(10**9)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("file").write_text("0")


def plan(settings):
    inputs = dict(zip(CHAIN, ("file", *CHAIN), strict=False))
    jobs = [Origin(name, [name], [inputs[name]], {"value": settings.get(name, 0)}, []) for name in CHAIN]
    return (origins := Origins(Path("study"))), origins.sign(jobs)


def stale(settings):
    origins, jobs = plan(settings)
    return [job.rule for job in jobs if origins.is_stale(job)]


def make(job):
    """An output spells out all that it was made from."""
    Path(job.rule).write_text(f"{Path(job.inputs[0]).read_text()} {job.settings['value']}")
    os.utime(job.rule, (next(clock),) * 2)


def run(settings, steps=99):
    """As Snakemake would if it knew no reason of its own, killed after so many deletions and makings."""
    origins, jobs = plan(settings)
    first = next((n for n, job in enumerate(jobs) if origins.is_stale(job)), 3 if Path("table").exists() else 2)
    while 0 < first < 3 and not Path(CHAIN[first - 1]).exists():
        first -= 1
    origins.begin(jobs, CHAIN[first:])
    actions = [(act, job) for job in jobs[first:] for act in (lambda job: Path(job.rule).unlink(True), make)]
    for act, job in actions[:steps]:
        act(job)
    if steps >= len(actions):
        origins.end()
    return CHAIN[first:]


def test_a_failed_job_leaves_what_follows_it_stale():
    run({})
    run({"model": 1}, steps=1)
    assert not Path("model").exists()
    assert (stale({"model": 1}), stale({})) == (["table"], [])


def test_a_change_that_is_taken_back_before_any_job_ran_costs_nothing():
    run({})
    run({"corpus": 1}, steps=0)
    assert stale({"corpus": 1}) == list(CHAIN) and run({}) == ()


def test_an_input_counts_by_its_content_and_may_be_deleted():
    run({})
    Path("file").write_text("0")
    assert stale({}) == []
    Path("file").write_text("1")
    os.utime("file", (1, 1))
    assert run({}) == CHAIN
    Path("file").unlink()
    assert stale({}) == []


def test_results_from_before_the_record_are_adopted():
    run({})
    shutil.rmtree("study")
    assert run({}) == () and stale({"model": 1}) == ["model", "table"]
    assert [job.packages for job in Origins(Path("study")).behind("table")] == [None] * 3


def test_a_half_deleted_folder_is_stale_under_any_settings():
    Path("corpus").mkdir()
    for name in (".snakemake_timestamp", "a", "b"):
        Path("corpus", name).touch()
    for settings, to_run in (({}, ()), ({"corpus": 1}, CHAIN)):
        origins, jobs = plan(settings)
        origins.begin(jobs, to_run)
    Path("corpus/a").unlink()
    assert stale({}) == stale({"corpus": 1}) == ["corpus"]


@pytest.mark.parametrize("seed", range(4))
def test_whatever_was_changed_and_killed_a_finished_run_has_the_right_table(seed):
    chance, settings = random.Random(seed), dict.fromkeys(CHAIN, 0)
    for _ in range(40):
        if (name := chance.choice([*CHAIN, "file"])) == "file":
            Path("file").write_text(str(chance.randrange(2)))
        else:
            settings[name] = chance.randrange(2)
        if chance.random() < 0.7:
            run(settings, chance.randrange(7))
            continue
        run(settings)
        assert Path("table").read_text().split() == [Path("file").read_text(), *map(str, settings.values())]
        recorded = {job.rule: job.settings["value"] for job in Origins(Path("study")).behind("table")}
        assert recorded == settings and run(settings) == ()
