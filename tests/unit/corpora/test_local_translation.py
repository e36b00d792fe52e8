import pytest
from mad_samples import chinese, sentences

from vidgloss.corpora import local_translation
from vidgloss.corpora.local_translation import translate_locally
from vidgloss.errors import UserError
from vidgloss.settings.corpora import MachineTranslationSettings

TEXTS = sentences(60)
RIGHT = [chinese(text) for text in TEXTS]


class Model:
    def __init__(self, calls_until_killed=None, too_long=None):
        self.calls, self.calls_until_killed, self.too_long = [], calls_until_killed, too_long

    def __call__(self, texts):
        if len(self.calls) == self.calls_until_killed:
            raise KeyboardInterrupt
        if self.too_long in texts:
            raise UserError("a sentence has 999 tokens")
        self.calls.append(len(texts))
        return [chinese(text) for text in texts]


@pytest.fixture(autouse=True)
def small_portions(monkeypatch):
    monkeypatch.setattr(local_translation, "PORTION", 25)


def test_a_stopped_job_goes_on_and_other_weights_begin_anew(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        translate_locally(TEXTS, Model(calls_until_killed=1), "first", tmp_path)
    assert translate_locally([*TEXTS, TEXTS[0], "..."], model := Model(), "first", tmp_path) == [*RIGHT, RIGHT[0], None]
    assert model.calls == [25, 10]
    assert translate_locally(TEXTS, model := Model(), "second", tmp_path) == RIGHT
    assert model.calls == [25, 25, 10]


def test_a_sentence_that_is_too_long_costs_only_itself(tmp_path):
    assert translate_locally(TEXTS, Model(too_long=TEXTS[0]), "", tmp_path) == [None, *RIGHT[1:]]


def test_a_model_that_writes_no_chinese_is_stopped_at_once(tmp_path):
    with pytest.raises(UserError, match="no Chinese for 25 sentences"):
        translate_locally(TEXTS, list, "", tmp_path)
    assert translate_locally(TEXTS, Model(), "", tmp_path) == RIGHT


def test_an_engine_is_a_service_or_a_model():
    def parsed(engine, **others):
        rest = {"file": None, "url": None, "requests_per_second": 1, "timeout_seconds": 1, "retries": 0}
        return MachineTranslationSettings.parse({**rest, "engine": engine, **others}, "mad.translation")

    assert [parsed(name).local_model for name in ("google", "hf:a/b", "~/opus")] == [None, "hf:a/b", "~/opus"]
    with pytest.raises(UserError, match="Did you mean 'google'.*hf:OWNER/NAME"):
        parsed("gogle")
    with pytest.raises(UserError, match="Leave the url out"):
        parsed("hf:a/b", url="http://localhost")
