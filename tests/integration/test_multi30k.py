"""The preset `multi30k` through the real rules, up to training."""

import gzip

from loopback import serve

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore


def test_the_files_that_a_clone_lacks_are_downloaded(workflow, tmp_path):
    (raw := tmp_path / "resources/multi30k/data/task1/raw").mkdir(parents=True)
    (lists := raw.with_name("image_splits")).mkdir()
    for part in ("train", "val"):
        (lists / f"{part}.txt").write_text(f"{part}.jpg\n")
        (raw / f"{part}.en").write_text(f"Some {part}.\n")
        (raw / f"{part}.fr.gz").write_bytes(gzip.compress(f"Du {part}.\n".encode()))
    asked = []

    def respond(request):
        asked.append(request.path.removeprefix("/multi30k/data/task1/"))
        if request.path.endswith(".txt"):
            request.reply("".join(f"COCO_{number}.jpg#1\n" for number in range(461)).encode())
        else:
            request.reply(gzip.compress("".join(f"{request.path[-5:-3]} {number}\n" for number in range(461)).encode()))

    settings = {"corpora": {"multi30k": {"test_set": "test_2017_mscoco"}}, "translation": {"pair": "en-fr"}}
    with serve(respond) as address:
        corpus = "results/multi30k/corpora/given/multi30k"
        workflow(tmp_path, "--cores=1", corpus, preset="multi30k", settings=settings, env={"VIDGLOSS_MIRROR": address})
    assert sorted(asked) == [
        "image_splits/test_2017_mscoco.txt",
        *(f"raw/test_2017_mscoco.{x}.gz" for x in ("en", "fr")),
    ]
    assert Corpus(tmp_path / corpus).read("validation")["fr"].to_pylist() == ["Du val."]
    last = Corpus(tmp_path / corpus).read("test", ["media_id", "en", "fr"]).to_pylist()[-1]
    assert last == {"media_id": "COCO_460", "en": "en 460", "fr": "fr 460"}


def test_the_sample_serves_as_the_users_own_copy(workflow, real_data, tmp_path):
    video = {"source": "features", "path": str(real_data / "multi30k/clip-b32.h5"), "encoder": "clip-b32"}
    settings = {"corpora": {"multi30k": {"file": str(real_data / "multi30k/captions.tsv"), "video": video}}}
    workflow(tmp_path, corpus := "results/multi30k/corpora/multi30k", preset="multi30k", settings=settings)
    assert [counts["texts"] for counts in Corpus(tmp_path / corpus).splits.values()] == [5500, 478, 1000]
    assert FeatureStore(tmp_path / "results/multi30k/features/multi30k").rows.shape == (6978, 512)
    assert not (tmp_path / "resources").exists()
