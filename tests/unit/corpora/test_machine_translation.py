"""The real deep-translator, against a server on this machine."""

import json
import threading
import time
from urllib.parse import parse_qs

import pytest
import requests
from loopback import serve
from mad_samples import FakeEngine, chinese, sentences

from vidgloss.artifacts.corpus import Corpus, write_corpus
from vidgloss.artifacts.files import digest
from vidgloss.artifacts.journal import Journal
from vidgloss.corpora.machine_translation import import_translations, translate, write_translated
from vidgloss.errors import UserError
from vidgloss.settings.corpora import MachineTranslationSettings, Pace, why_not_to_send

TEXTS = sentences(60)
RIGHT = [chinese(text) for text in TEXTS]
PACE = Pace(requests_per_second=2000, timeout_seconds=20, retries=1)


@pytest.fixture
def engine(tmp_path):
    """A server, with `run` to translate through it."""
    engine = FakeEngine()
    with serve(engine) as url:

        def run(texts=TEXTS, **pace):
            pace = Pace(**{"requests_per_second": 2000, "timeout_seconds": 20, "retries": 2} | pace)
            return translate(texts, "google", url, pace, tmp_path)

        engine.run, engine.url = run, url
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
        ("captcha", "a page with no translation"),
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


def test_an_error_page_among_good_answers_is_a_failure_and_is_not_cached(engine):
    engine.fault = lambda sentence, attempt: "captcha" if sentence == TEXTS[7] else None
    with pytest.raises(UserError, match="Sentences left: 1,"):
        engine.run()
    engine.fault = lambda sentence, attempt: None
    assert engine.run() == RIGHT
    assert engine.answered == dict.fromkeys(TEXTS, 1)


def cache_of(cache, url, entries):
    Journal(cache / "translations" / f"google-en-zh-{digest(url and url.rstrip('/'))}").record(entries)


def test_an_empty_entry_in_a_cache_is_asked_for_again(engine, tmp_path):
    cache_of(tmp_path, engine.url, {TEXTS[0]: RIGHT[0], TEXTS[1]: ""})
    assert engine.run(TEXTS[:2]) == engine.run(TEXTS[:2]) == RIGHT[:2]
    assert engine.asked == {TEXTS[1]: 1}


@pytest.fixture
def sent(monkeypatch):
    """The requests that would have left this machine. Each gets the JSON in `sent.answer`."""

    class Sent(list):
        answer = None

    def send(adapter, request, **options):
        sent.append(request)
        response = requests.Response()
        response.status_code, response.url, response._content = 200, request.url, json.dumps(sent.answer).encode()
        response.request, response._content_consumed = request, True
        return response

    sent = Sent()
    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send)
    for key in ("LIBRE_API_KEY", "DEEPL_API_KEY", "BAIDU_APPID", "BAIDU_APPKEY"):
        monkeypatch.setenv(key, "s3cret")
    return sent


def test_with_no_engine_chosen_only_the_cache_is_read(sent, tmp_path):
    settings = MachineTranslationSettings(file=None, engine="none", url=None, **PACE.model_dump())
    cache_of(tmp_path, None, {TEXTS[0]: RIGHT[0]})
    assert translate(TEXTS[:1], settings.translator, None, settings.pace, tmp_path) == RIGHT[:1]
    with pytest.raises(UserError, match="non-disclosure agreement.*mad.translation.engine"):
        translate(TEXTS[:2], settings.translator, None, settings.pace, tmp_path)
    assert not sent


@pytest.mark.parametrize(
    ("url", "message"),
    [(None, "no default host"), ("http://mt.example:5000", "unencrypted"), ("http://localhost.example", "unencrypted")],
)
def test_text_goes_to_no_unchosen_host_and_never_in_the_clear(sent, tmp_path, url, message):
    with pytest.raises(UserError, match=message):
        translate(TEXTS, "libre", url, PACE, tmp_path)
    assert not sent


@pytest.mark.parametrize("url", ["https://mt.example", "http://localhost:5000/", "http://127.0.0.1", "http://[::1]:80"])
def test_https_and_this_machine_are_allowed(url):
    assert why_not_to_send("libre", url, PACE) is None


@pytest.mark.parametrize(
    ("name", "key", "address"),
    [
        ("deepl", "s3cret:fx", "https://api-free.deepl.com/v2/translate"),
        ("deepl", "s3cret", "https://api.deepl.com/v2/translate"),
        ("mymemory", "", "https://api.mymemory.translated.net/get"),
        ("baidu", "", "https://fanyi-api.baidu.com/api/trans/vip/translate"),
    ],
)
def test_each_service_is_reached_over_https(sent, tmp_path, monkeypatch, name, key, address):
    monkeypatch.setenv("DEEPL_API_KEY", key)
    sent.answer = {"translations": [{"text": "门"}], "trans_result": [{"dst": "门"}]}
    sent.answer |= {"responseStatus": 200, "responseData": {"translatedText": "门"}}
    assert translate(["A door."], name, None, PACE, tmp_path) == ["门"]
    (request,) = sent
    assert request.url.partition("?")[0] == address
    if name == "deepl":
        assert (request.method, request.url) == ("POST", address)
        assert request.headers["Authorization"] == f"DeepL-Auth-Key {key}"
        assert parse_qs(request.body) == {"text": ["A door."], "source_lang": ["en"], "target_lang": ["zh"]}


def test_mymemorys_warning_is_not_taken_for_a_translation(sent, tmp_path):
    sent.answer = {"responseStatus": 429, "responseData": {"translatedText": "MYMEMORY WARNING: QUOTA USED"}}
    with pytest.raises(UserError, match="status 429"):
        translate(["A door."], "mymemory", None, PACE, tmp_path)
    assert not list(tmp_path.rglob("*.jsonl"))


def test_a_redirect_is_followed_only_within_the_chosen_host(engine, tmp_path):
    def respond(request):
        place, _, query = request.path.partition("?")
        target = {"/away": engine.url, "/moved": "/here"}.get(place)
        return request.reply(status=307, headers={"Location": f"{target}?{query}"}) if target else chosen(request)

    chosen = FakeEngine()
    with serve(respond) as url:
        assert translate(TEXTS[:2], "google", f"{url}moved", PACE, tmp_path) == RIGHT[:2]
        with pytest.raises(UserError, match=f"redirects to {engine.url.rstrip('/')}, which you did not choose"):
            translate(TEXTS[:2], "google", f"{url}away", PACE, tmp_path)
    assert not engine.asked


@pytest.mark.parametrize("variable", ["http_proxy", "all_proxy"])
def test_a_proxy_is_not_shown_what_goes_to_this_machine(engine, monkeypatch, variable):
    with serve(proxy := FakeEngine()) as url:
        monkeypatch.setenv(variable, url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert engine.run(TEXTS[:2]) == RIGHT[:2]
    assert not proxy.asked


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
