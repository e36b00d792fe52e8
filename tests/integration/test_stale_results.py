"""What Snakemake alone would get wrong, and faults, through real runs of cheap stages."""

import hashlib
import json
import os
import subprocess
import sys
import threading
import zipfile

import pytest
import yaml
from loopback import serve
from sample_videos import numbered_video

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.files import content_digest
from vidgloss.artifacts.tables import load_table
from vidgloss.locations import BUNDLE

OFF = dict.fromkeys(["mad", "opensubtitles", "msrvtt", "comet", "captioning"], {"enabled": False})
CAPTIONS = "resources/vatex/vatex_validation_v1.0.json"
FEATURES, TABLE = "results/paper/features/vatex", "results/paper/tables/dataset-sizes.json"


def annotate(folder, clips):
    (path := folder / CAPTIONS).parent.mkdir(parents=True, exist_ok=True)
    entries = [{"videoID": f"v{n}_000000_000002", "enCap": ["a dog"] * 5, "chCap": ["狗"] * 5} for n in range(clips)]
    path.write_text(json.dumps(entries))
    return path


def using(**video):
    video = {"encoder": "logmel", "shards": 1, **video} if video else {"source": "none"}
    vatex = {"splits": "validation-only", "held_out_share": 0.2, "video": video}
    return {**OFF, "tables": ["dataset-sizes"], "vatex": vatex}


def clips_in_table(folder):
    return [row["used_clips"] for row in load_table(folder / TABLE)[0].rows]


def test_an_older_file_and_a_failed_job_leave_no_stale_table(workflow, tmp_path):
    annotate(tmp_path, 10)
    workflow(tmp_path, settings=using())
    os.utime(captions := annotate(tmp_path, 20), (1, 1))
    workflow(tmp_path, settings=using())
    assert clips_in_table(tmp_path) == [12, 4, 4]
    made_from = load_table(tmp_path / TABLE)[1]
    assert made_from["sources"] == {CAPTIONS: content_digest(captions)}
    assert made_from["jobs"]["corpora/nominal/vatex"]["settings"] == {"held_out_share": 0.2, "seed": 1}
    ids = "".join(f"{name}\n" for name in Corpus(tmp_path / "results/paper/corpora/vatex").read("train")["id"])
    listed = {"count": 60, "hash": hashlib.sha256(ids.encode()).hexdigest()[:24]}
    assert made_from["corpora"]["corpora/vatex"]["train"] == listed and made_from["seeds"] == [1]

    captions.write_text("[")
    for _ in range(2):  # by the second time, Snakemake has forgotten the job, and its output is gone
        assert "not valid JSON" in workflow(tmp_path, settings=using(), fails=True)


def test_a_replaced_video_is_followed_across_runs_and_damage_is_named(workflow, tmp_path):
    annotate(tmp_path, 5)
    settings, video = using(source="videos", path="videos"), tmp_path / "videos/v0_000000_000002.mp4"
    numbered_video(video, 2, tone=300)
    workflow(tmp_path, FEATURES, settings=settings)
    first = FeatureStore(tmp_path / FEATURES).rows.copy()
    os.utime(numbered_video(video, 2, tone=900), (1, 1))
    workflow(tmp_path, "results/paper/clips/vatex/found.json", settings=settings)  # whose content stays the same
    workflow(tmp_path, "results/paper/clips/vatex/rows/0.json", settings=settings)

    for cached in (tmp_path / "results/cache").rglob("*.npy"):
        cached.write_bytes(cached.read_bytes()[:200])
    message = "is damaged or gone. Delete results/paper/clips/vatex/rows and run again"
    assert message in workflow(tmp_path, FEATURES, settings=settings, fails=True)
    (tmp_path / "results/paper/clips/vatex/rows/0.json").unlink()
    workflow(tmp_path, FEATURES, settings=settings)
    assert (FeatureStore(tmp_path / FEATURES).rows != first).any()

    with (tmp_path / FEATURES / "rows.f16").open("r+b") as rows:
        rows.write(b"\1\1")
    assert f"rows.f16 is damaged: it is not as it was written. Delete {FEATURES} " in workflow(
        tmp_path, settings=settings, fails=True
    )


def test_a_live_snakemake_is_respected_and_cookies_stay_secret(workflow, tmp_path):
    annotate(tmp_path, 1)
    video = numbered_video(tmp_path / "a.mp4", 2, "-movflags", "faststart", tone=440).read_bytes()
    (cookies := tmp_path / "cookies.txt").write_text(
        "# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t4102444800\tid\ts3cret\na broken line: s3cret\n"
    )
    sent, asked, go_on = [], threading.Event(), threading.Event()

    def respond(request):
        sent.append(request.headers.get("Cookie"))
        asked.set()
        go_on.wait()
        request.reply(video, headers={"Content-Type": "video/mp4"})

    target = "results/paper/clips/vatex/downloaded.json"
    with serve(respond) as url:
        settings = using(download={"url": url + "{id}.mp4", "pause_seconds": 0, "cookies": cookies.name})
        (tmp_path / "bare.yaml").write_text(yaml.safe_dump(settings))
        bare = [
            sys.executable,
            "-m",
            "snakemake",
            target,
            "-s",
            BUNDLE / "Snakefile",
            "-pc1",
            "--configfile",
            "bare.yaml",
        ]
        with (tmp_path / "printed").open("w") as log, subprocess.Popen(bare, cwd=tmp_path, stderr=log) as first:
            try:
                while not asked.wait(0.1):
                    assert first.poll() is None
                refusal = workflow(tmp_path, target, settings=settings, fails=True)
            finally:
                go_on.set()
    assert "Another run is at work" in refusal and f"process {first.pid} " in refusal and first.returncode == 0
    assert "id=s3cret" in sent
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()] == [cookies]


def test_a_full_disk_is_named_and_the_same_command_goes_on(private_mounts, tmp_path):
    if not private_mounts:
        pytest.skip("mounts are not allowed here")
    with zipfile.ZipFile(annotate(tmp_path, 20_000).with_name("a.zip"), "w") as archive:
        archive.write(tmp_path / CAPTIONS, "../../../vatex_validation_v1.0.json")  # read in place, never unpacked
    (tmp_path / CAPTIONS).unlink()
    (tmp_path / "settings.yaml").write_text(yaml.safe_dump(using()))
    script = """
        mkdir results && mount -t tmpfs -o size=200k none results
        run() { "$0" -m vidgloss run results/paper/corpora/nominal/vatex --configfile settings.yaml; }
        ! run && find results -path '*/corpora/nominal/*' > after-failure && mount -o remount,size=50m results && run
    """
    command = [*private_mounts, "sh", "-c", script, sys.executable]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    assert "There is no room to write (No space left on device)" in done.stderr
    assert not (tmp_path / "after-failure").read_text()
    assert not [*tmp_path.parent.glob("vatex_*"), *tmp_path.rglob("vatex_validation*")]
