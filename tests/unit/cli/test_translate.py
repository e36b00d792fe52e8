import io
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE, Popen

import numpy as np
import pytest
from toys import VIDEO_WIDTH, save_translator

from vidgloss.artifacts import arrivals
from vidgloss.artifacts.features import FeatureSpec
from vidgloss.cli.main import main
from vidgloss.errors import UserError
from vidgloss.inference import translator as translating
from vidgloss.inference.translator import Translator
from vidgloss.inference.videos import clips_within
from vidgloss.search.beam import Hypothesis
from vidgloss.text.tokenizers import WordTokenizer

pytestmark = pytest.mark.filterwarnings("ignore:.*Split or reword")  # random weights seldom finish a sentence

LINES = ["a b c", "", "d e", "i h g f e d"]
ROWS = np.random.default_rng(0).normal(size=(20, VIDEO_WIDTH))
SRT = "7\n00:00:00,000 --> 00:00:01,000\n<i>a</i> b\nc\n\n8\n00:00:02,500 --> 00:00:05,250\n{\\an8}a b c\n\n"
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


@pytest.fixture
def capitals(monkeypatch):
    """Any model now writes its source in capitals, a token a letter, and drops each x. Gives each search's sources."""
    searches = []

    def search(network, recipe, sources):
        searches.append(["".join(map(chr, sources.text[number])) for number in range(len(sources.text))])
        outputs = ([*map(ord, text.replace("x", "").upper())][: recipe.search.max_tokens] for text in searches[-1])
        return [[Hypothesis(tokens, 0)] for tokens in outputs]

    monkeypatch.setattr(translating, "search_hypotheses", search)
    monkeypatch.setattr(WordTokenizer, "encode", lambda _, texts: [[*map(ord, text)] for text in texts])
    monkeypatch.setattr(WordTokenizer, "decode", lambda _, ids: "".join(map(chr, ids)))
    return searches


def test_a_pipe_gets_each_answer_before_it_sends_the_next_line(models):
    lines = ["42", *LINES]
    expected = Translator(models["text"]).translate(lines)
    assert expected[0] == "42" and expected[2] == "" and len(set(expected)) > 3
    command = [sys.executable, "-m", "vidgloss", "translate", models["text"]]
    with ThreadPoolExecutor() as reader, Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process:
        try:
            for line, answer in zip(lines, expected, strict=True):
                print(line, file=process.stdin, flush=True)
                assert reader.submit(process.stdout.readline).result(timeout=120) == f"{answer}\n"
        finally:
            process.stdin.close()
            process.wait()
    assert process.returncode == 0


def test_each_sentence_is_translated_by_itself_and_waiting_lines_in_one_search(models, capitals, translate, tmp_path):
    (tmp_path / "in.txt").write_text("Dr. Li came. He sat.  42. - Go!\n♪  ♪\n他来了。她走了。\nwww.example.org\n")
    found = translate(models["text"], tmp_path / "in.txt")
    assert found == "DR. LI CAME. HE SAT. 42. - GO!\n♪  ♪\n他来了。她走了。\nwww.example.org\n"
    assert capitals == [["Dr. Li came.", "He sat.", "Go!", "他来了。", "她走了。"]]


def test_each_sentence_sees_the_frames_of_its_line(models):
    translator, spans = Translator(models["lstm"]), [(0, 1), (0, 1), (2.5, 4)]
    early, late = (translator.translate(["A b cc."], ROWS, [span])[0] for span in spans[1:])
    assert early != late
    assert translator.translate(["A b cc. A b cc.", "...", "A b cc."], ROWS, spans) == [f"{early} {early}", "...", late]


def test_a_line_that_could_not_be_finished_is_named(models, capitals, monkeypatch, capsys, tmp_path):
    lines = ["eleven here", "", "Fine. Twelve, here", "xx"]  # a model's 12 tokens include the one that ends a sentence
    with pytest.warns(UserWarning) as caught:
        assert Translator(models["text"]).translate(lines) == ["ELEVEN HERE", "", "FINE. TWELVE, HERE", "xx"]
    messages = [str(warning.message) for warning in caught]
    assert messages == [
        "Line 3: the translation of 'Twelve, here' was cut at 12 tokens. Split or reword it.",
        "Line 4: the translation of 'xx' came out empty, so it is kept. Split or reword it.",
    ]
    monkeypatch.setattr(arrivals, "BYTES_AT_ONCE", 8)
    (path := tmp_path / "in.txt").write_text("\n".join(lines))
    main(["translate", str(models["text"]), str(path)])
    assert capsys.readouterr().err.splitlines() == [f"Warning: {path}, l{message[1:]}" for message in messages]


def test_an_overlong_sentence_is_refused_with_its_line(models, translate, tmp_path):
    with pytest.raises(UserError, match="Line 3: a sentence has 1025 tokens, and this model reads at most 1024"):
        Translator(models["text"]).translate(["Aa. Bb.", "", "a " * 1024])
    (tmp_path / "in.srt").write_text(SRT.replace("a b c", "a " * 1024))
    assert "in.srt, line 8: a sentence has 1025" in translate(models["text"], tmp_path / "in.srt", fails=True)


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize(("name", "text"), [("in.srt", f"\n{SRT}"), ("in.vtt", VTT)])
def test_subtitles_on_standard_input_are_treated_as_the_file(
    name, text, size, models, translate, monkeypatch, tmp_path
):
    (tmp_path / name).write_text(text)
    expected = Translator(models["lstm"]).translate_subtitles(tmp_path / name, ROWS)
    monkeypatch.setattr(arrivals, "BYTES_AT_ONCE", size)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.replace("\n", "\r\n").encode("utf-8-sig"))))
    assert translate(models["lstm"], "--video", models["rows"]) == expected


def test_the_beam_can_be_chosen(models, translate, tmp_path):
    (tmp_path / "in.txt").write_text("\n".join(LINES))
    translator = Translator(models["lstm"])
    greedy, own = translator.translate(LINES, ROWS, beam=1), translator.translate(LINES, ROWS)
    assert greedy != own == translator.translate(LINES, ROWS, beam=translator.recipe.search.beam)
    assert translate(models["lstm"], tmp_path / "in.txt", "--video", models["rows"], "--beam", 1).splitlines() == greedy
    assert len(translator.translate(LINES, ROWS, beam=200)) == len(LINES)
    assert "from 1 to 200" in translate(models["text"], "--beam", 0, fails=True)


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
        f"7\n00:00:00,000 --> 00:00:01,000\n{first}\n\n8\n00:00:02,500 --> 00:00:05,250\n{{\\an8}}{second}\n\n"
    )
    first, second = (text.replace("<", "&lt;").replace(">", "&gt;") for text in (first, second))
    assert translate(models["lstm"], tmp_path / "in.vtt", "--video", models["rows"]) == (
        f"WEBVTT\n\nNOTE by hand\n\nfirst\n00:00.000 --> 00:01.000 align:left\n<v Narrator>{first}\n\n"
        f"00:02.500 --> 00:05.250\n{second}\n"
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
        ("broken.srt", SRT.replace("00:00:02,500", "two 2"), "line 7: a cue's times cannot be read"),
        ("broken.vtt", VTT.replace("00:02.500", "2.5"), "line 10: a cue's times cannot be read"),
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
