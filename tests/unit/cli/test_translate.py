import shutil

import numpy as np
import pytest
from toys import VIDEO_WIDTH, save_translator

from vidgloss.artifacts.features import FeatureSpec
from vidgloss.cli.main import main
from vidgloss.inference.translator import Translator
from vidgloss.inference.videos import clips_within

LINES = ["a b c", "", "d e", "i h g f e d"]
ROWS = np.random.default_rng(0).normal(size=(20, VIDEO_WIDTH))
SRT = "7\n00:00:00,000 --> 00:00:01,000\n<i>a b</i>\nc\n\n8\n00:00:02,500 --> 00:00:05,250\n{\\an8}a b c\n\n"
VTT = (
    "WEBVTT\n\nNOTE by hand\n\nfirst\n00:00.000 --> 00:01.000 align:left\n<v Narrator>a b\nc\n\n"
    "00:02.500 --> 00:05.250\na <b>b</b> c\n"
)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    np.save(folder / "rows.npy", ROWS)
    return {"rows": folder / "rows.npy", **{m: save_translator(folder / m, m) for m in ("text", "conformer", "lstm")}}


@pytest.fixture
def translate(capsys):
    def run(*arguments, fails=False):
        if fails:
            with pytest.raises(SystemExit, match="1"):
                main(["translate", *map(str, arguments)])
            return capsys.readouterr().err
        main(["translate", *map(str, arguments)])
        return capsys.readouterr().out

    return run


def test_standard_input_gives_a_line_for_each_line(models, vidgloss):
    expected = Translator(models["text"]).translate(LINES)
    assert expected[1] == "" and len(set(expected)) > 2
    assert vidgloss("translate", models["text"], stdin="\n".join(LINES)).stdout.splitlines() == expected


def test_a_file_saved_on_windows_reads_like_a_clean_one(models, translate, tmp_path):
    (tmp_path / "in.txt").write_bytes("\r\n".join(LINES).encode("utf-8-sig") + b"\r\n")
    found = translate(models["conformer"], tmp_path / "in.txt", "--video", models["rows"])
    assert found.splitlines() == Translator(models["conformer"]).translate(LINES, ROWS)


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_each_cue_sees_its_own_frames_and_keeps_its_times(encode, models, translate, tmp_path):
    translator = Translator(models["lstm"])
    first, second = (translator.translate(["a b c"], rows)[0] for rows in (ROWS[:5], ROWS[13:]))
    assert first and second and first != second
    (tmp_path / "in.SRT").write_bytes(encode(SRT))
    (tmp_path / "in.vtt").write_bytes(encode(VTT))
    assert translate(models["lstm"], tmp_path / "in.SRT", "--video", models["rows"]) == (
        f"7\n00:00:00,000 --> 00:00:01,000\n{first}\n\n8\n00:00:02,500 --> 00:00:05,250\n{second}\n\n"
    )
    first, second = (text.replace("<", "&lt;").replace(">", "&gt;") for text in (first, second))
    assert translate(models["lstm"], tmp_path / "in.vtt", "--video", models["rows"]) == (
        f"WEBVTT\n\nNOTE by hand\n\nfirst\n00:00:00.000 --> 00:00:01.000 align:left\n{first}\n\n"
        f"00:00:02.500 --> 00:00:05.250\n{second}\n"
    )


@pytest.mark.parametrize(
    ("span", "first", "count"),
    [
        ((0.6, 1.2), 3, 3),
        ((0.35, 0.45), 2, 1),
        ((0.21, 0.25), 1, 1),
        ((0.35, 0.39), 2, 1),
        ((3.5, 6), 18, 2),
        ((5, 6), 19, 1),
    ],
)
def test_the_frames_of_a_span(span, first, count):
    clips = clips_within(ROWS, FeatureSpec("toy", "none", VIDEO_WIDTH, 0.2), [span])
    assert (clips.first[0], clips.lengths[0]) == (first, count)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("long.srt", SRT.replace("00:00:05", "01:10:05"), "runs to 4205.2 s, but the video lasts 4.0 s"),
        ("backwards.srt", SRT.replace("00:00:05", "00:00:01"), "cue 2 ends before it starts"),
        ("broken.srt", SRT.replace("00:00:02,500", "two 2"), "2 timing lines, but 1 readable"),
        ("broken.vtt", VTT.replace("00:02.500", "00:02,500"), "2 timing lines, but 1 readable"),
        ("headless.vtt", SRT, "first line must be WEBVTT"),
        ("prose.srt", "Once upon a time\n", "line 1: this is not a SubRip cue"),
    ],
)
def test_faulty_subtitles_are_refused(name, text, message, models, translate, tmp_path):
    (tmp_path / name).write_text(text)
    assert message in translate(models["conformer"], tmp_path / name, "--video", models["rows"], fails=True)


def test_wrong_pairings_name_the_remedy(models, translate, tmp_path):
    text = tmp_path / "in.txt"
    text.write_text("a b\n")
    np.save(tmp_path / "other.npy", np.ones((4, 9)))
    np.save(tmp_path / "pickled.npy", np.array([{}]), allow_pickle=True)
    assert "--without-video" in translate(models["conformer"], text, fails=True)
    assert "this model reads toy" in translate(models["conformer"], text, "--video", tmp_path / "other.npy", fails=True)
    assert "NumPy array" in translate(models["conformer"], text, "--video", tmp_path / "pickled.npy", fails=True)
    assert "cannot extract" in translate(models["conformer"], text, "--video", tmp_path / "a.mp4", fails=True)
    mixed = shutil.copytree(models["text"], tmp_path / "mixed")
    shutil.copy(models["conformer"] / "model.safetensors", mixed)
    assert "do not belong to one model" in translate(mixed, text, fails=True)
    assert "is not a vidgloss model" in translate(tmp_path, text, fails=True)
    assert translate(models["conformer"], text, "--without-video").count("\n") == 1
    assert translate(models["text"], text, "--video", models["rows"]) == translate(models["text"], text)
