"""The real deep-translator, against a server on this machine."""

import threading
import time

import pytest
from loopback import serve
from mad_samples import FakeEngine, chinese, sentences

from vidgloss.artifacts.corpus import Corpus, write_corpus
from vidgloss.corpora.machine_translation import import_translations, translate, write_translated
from vidgloss.errors import UserError
from vidgloss.settings.corpora import Pace

TEXTS = sentences(60)
RIGHT = [chinese(text) for text in TEXTS]


@pytest.fixture
def engine(tmp_path):
    """A server, with `run` to translate through it."""
    engine = FakeEngine()
    with serve(engine) as url:

        def run(texts=TEXTS, **pace):
            pace = Pace(**{"requests_per_second": 2000, "timeout_seconds": 20, "retries": 2} | pace)
            return translate(texts, "google", url, pace, tmp_path)

        engine.run = run
        yield engine


def test_every_sentence_gets_its_own_answer_and_is_asked_for_once(engine):
    assert engine.run(TEXTS + TEXTS[:5] + ["...", ""]) == RIGHT + RIGHT[:5] + [None, None]
    assert engine.run(TEXTS[::-1]) == RIGHT[::-1]
    assert engine.asked == dict.fromkeys(TEXTS, 1)
    assert (engine.query["sl"], engine.query["tl"]) == ("en", "zh-CN")


def test_passing_faults_cost_nothing(engine):
    faults = dict(zip(TEXTS, ["hang", 429, 503, "drop", "captcha"] * 2, strict=False))
    engine.fault = lambda sentence, attempt: faults.get(sentence) if attempt == 1 else None
    assert engine.run(timeout_seconds=4) == RIGHT
    assert engine.answered == dict.fromkeys(TEXTS, 1)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("drop", "stopped answering"),
        (429, "status 429"),
        ("echo", "no Chinese"),
        ("captcha", "no Chinese"),
        (403, "refuses"),
    ],
)
def test_an_engine_that_breaks_down_stops_the_run_and_spoils_nothing(engine, fault, message):
    texts = sentences(80)
    engine.fault = lambda sentence, attempt: fault if len(engine.times) > 15 else None
    with pytest.raises(UserError, match=message):
        engine.run(texts, retries=1, requests_per_second=200)
    finished = set(list(engine.asked)[:15])
    engine.fault = lambda sentence, attempt: None
    assert engine.run(texts) == [chinese(text) for text in texts]
    assert {engine.asked[sentence] for sentence in finished} == {1}


def test_a_slow_good_answer_does_not_vouch_for_the_echoes_that_overtook_it(tmp_path):
    overtaken = threading.Event()
    engine = FakeEngine(lambda sentence, attempt: "echo" if len(engine.times) > 1 else None)

    def respond(request):
        if not engine.times:
            reply = request.reply
            request.reply = lambda *body, **headers: overtaken.wait(20) and reply(*body, **headers)
        elif len(engine.times) >= 12:
            overtaken.set()
        engine(request)

    with serve(respond) as url:
        pace = Pace(requests_per_second=100, timeout_seconds=30, retries=0)
        with pytest.raises(UserError, match="no Chinese"):
            translate(TEXTS, "google", url, pace, tmp_path)
        engine.fault = lambda sentence, attempt: None
        assert translate(TEXTS, "google", url, pace, tmp_path) == RIGHT


def test_one_sentence_that_always_fails_does_not_hold_up_the_rest(engine):
    engine.fault = lambda sentence, attempt: 500 if sentence == TEXTS[7] else None
    with pytest.raises(UserError, match=f"Sentences left: 1, such as '{TEXTS[7]}'"):
        engine.run()


def test_useless_answers_are_final_and_dropped_by_reason(engine, tmp_path):
    texts = [*TEXTS[:10], "long " * 1000, "1984"]
    faults = {texts[0]: "echo", texts[1]: "empty", texts[2]: 400}
    engine.fault = lambda sentence, attempt: faults.get(sentence)
    answers = engine.run(texts)
    assert engine.run(texts) == answers and set(engine.asked.values()) == {1}

    with write_corpus(tmp_path / "nominal", "mad", ["en"], ["train"]) as nominal:
        nominal.add("train", [{"id": str(n), "en": text} for n, text in enumerate(texts)])
    write_translated(tmp_path / "translated", Corpus(tmp_path / "nominal"), answers, "google")
    corpus = Corpus(tmp_path / "translated")
    assert corpus.read("train")["zh"].to_pylist() == RIGHT[3:10]
    assert corpus.dropped == {"echoed translation": 1, "empty translation": 3, "no English words": 1}


def test_the_rate_limit_holds_over_all_threads_and_retry_after_is_obeyed(engine):
    started = time.monotonic()
    engine.run(TEXTS[:11], requests_per_second=20)
    assert engine.times[-1] - started >= 0.5
    engine.fault, engine.retry_after = lambda sentence, attempt: 429 if attempt == 1 else None, 1
    engine.run(TEXTS[-1:])
    assert engine.times[-1] - engine.times[-2] >= 1


@pytest.fixture
def imported(tmp_path):
    def imported(table):
        (tmp_path / "table.csv").write_text(table, encoding="utf-8")
        return import_translations(tmp_path / "table.csv", ["1", "2", "3"], ["None", "He sits.", "None"])

    return imported


def test_imported_translations_match_by_english_or_by_id(imported):
    assert imported("en,zh\nNone,\nHe  sits. ,坐\nNone,无\nNone,没\nOther,别\n") == ["无", "坐", "无"]
    assert imported("id,zh\n3,没\n1,无\n") == ["无", None, "没"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,zh\n1,无\n1,没\n", "line 3: id 1 has a second"),
        ("id,en,zh\n2,None,无\n", "line 2: id '2'"),
        ("id,zh\n0,无\n1,坐\n", "id '0' does not name"),
    ],
)
def test_ids_that_cannot_be_trusted_are_refused(imported, table, message):
    with pytest.raises(UserError, match=message):
        imported(table)
