import io
import json
import os
import signal
import subprocess
import sys
import threading
import zipfile

from loopback import serve
from mad_samples import FakeEngine, chinese, sentences, write_mad_files, write_vatex

from vidgloss.artifacts.corpus import Corpus

MAD = "results/paper/corpora/mad"
TRANSLATED = "results/paper/corpora/translated/mad"
TEXTS = sentences(40)
SMALL_VATEX = {"vatex": {"splits": "validation-only"}}


def mad_settings(**translation):
    return {"comet": {"enabled": False}, "mad": {"validation_size": 5, "translation": translation}, **SMALL_VATEX}


def test_a_download_is_built_on_and_then_never_replaced(workflow, tmp_path):
    videos = [{"video_id": "video0", "split": "train"}, {"video_id": "video1", "split": "test"}]
    captions = [{"sen_id": n, "video_id": f"video{n % 2}", "caption": text} for n, text in enumerate(sentences(60))]
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("msrvtt_data/MSRVTT_data.json", json.dumps({"videos": videos, "sentences": captions}))
    paths = []

    def host(request):
        paths.append(request.path)
        request.reply(buffer.getvalue(), cut=100 if len(paths) == 1 else None)

    with serve(host) as url:
        workflow(tmp_path, "results/paper/richness/msrvtt.json", env={"VIDGLOSS_MIRROR": url})
        workflow(tmp_path, "results/paper/corpora/msrvtt", "--forceall", env={"VIDGLOSS_MIRROR": url})
    assert paths == ["/msrvtt/msrvtt_data.zip"] * 2
    assert Corpus(tmp_path / "results/paper/corpora/msrvtt").read("train")["en"].to_pylist() == sentences(60)[::2]
    richness = json.loads((tmp_path / "results/paper/richness/msrvtt.json").read_text())
    assert (richness["format"], richness["words"]) == ("lexical richness", 6 * (5 + 5 + 4 + 6 + 4))


def test_a_user_without_mad_is_told_before_any_work_and_only_when_it_is_needed(workflow, tmp_path):
    write_vatex(tmp_path, TEXTS[-1])
    (folder := tmp_path / "resources/opensubtitles").mkdir(parents=True)
    for side in ("en", "zh_cn"):
        (folder / f"OpenSubtitles.en-zh_cn.{side}").write_text("line\n" * 20)
    subtitles, settings = "results/paper/corpora/opensubtitles", mad_settings(file="table.tsv")
    assert "filter_mad" in workflow(tmp_path, MAD, "--dry-run")
    message = workflow(tmp_path, MAD, subtitles, settings=settings, fails=True)
    for part in ("mad/MAD_train.json", "5fps.h5", "table.tsv", "Soldelli/MAD", "--config mad='{enabled: false}'"):
        assert part in message
    assert not (tmp_path / "results").exists()
    assert "MAD" not in workflow(tmp_path, subtitles, settings=settings)
    assert Corpus(tmp_path / subtitles).splits["train"]["texts"] == 19


def test_imported_translations_become_the_corpus_which_outlives_the_users_files(workflow, tmp_path):
    write_mad_files(folder := tmp_path / "resources/mad/features", TEXTS)  # as the archive unpacks
    os.renames(folder / "MAD_train.json", folder.parent / "annotations/MAD-v1/MAD_train.json")
    write_vatex(tmp_path, TEXTS[-1])
    (tmp_path / "my table.tsv").write_text("en\tzh\n" + "".join(f"{text}\t{chinese(text)}\n" for text in TEXTS[1:]))
    settings = mad_settings(file="my table.tsv")
    workflow(tmp_path, MAD, settings=settings)
    corpus = Corpus(tmp_path / MAD)
    assert corpus.splits["train"]["texts"] == 33
    assert corpus.dropped == {"no translation": 1, "the same pair is held out": 1}
    assert all(row["zh"] == chinese(row["en"]) for row in corpus.read("train").to_pylist())
    next(folder.glob("*.h5")).unlink()
    assert "Nothing to be done" in workflow(tmp_path, MAD, settings=settings)


def test_a_killed_translation_resumes_and_its_key_stays_secret(workflow, tmp_path):
    write_mad_files(tmp_path / "resources/mad", TEXTS)
    key, stalled = {"LIBRE_API_KEY": "s3cret"}, threading.Event()

    def answer_ten_then_hang(sentence, attempt):
        # Each of the ten threads records its answer before it asks again, so ten hung requests follow all records.
        if len(engine.times) == 20:
            stalled.set()
        return "hang" if len(engine.times) > 10 else None

    engine = FakeEngine(answer_ten_then_hang)
    with serve(engine) as url:
        settings = mad_settings(engine="libre", url=url, requests_per_second=500, timeout_seconds=300)
        assert "Set LIBRE_API_KEY" in workflow(
            tmp_path, TRANSLATED, settings=settings, env={"LIBRE_API_KEY": ""}, fails=True
        )

        command = [sys.executable, "-m", "vidgloss", "run", TRANSLATED, "--nolock", "--configfile", "settings.yaml"]
        with subprocess.Popen(command, cwd=tmp_path, env=os.environ | key, start_new_session=True) as process:
            stalled.wait(120)
            os.killpg(process.pid, signal.SIGKILL)
        assert sum(engine.answered.values()) == 10

        engine.fault = lambda sentence, attempt: "drop" if sentence in TEXTS[:8] and attempt == 1 else None
        printed = workflow(tmp_path, TRANSLATED, settings=settings, env=key)
    assert engine.answered == dict.fromkeys(TEXTS, 1) and engine.query["api_key"] == "s3cret"
    assert Corpus(tmp_path / TRANSLATED).read("train")["zh"].to_pylist() == list(map(chinese, TEXTS))
    assert "Pausing" in printed and "s3cret" not in printed
    assert not any(b"s3cret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

    settings["mad"]["translation"]["requests_per_second"] = 1
    assert "Nothing to be done" in workflow(tmp_path, TRANSLATED, "--dry-run", settings=settings)
