import pytest
import yaml

from vidgloss.errors import UserError
from vidgloss.experiments.recipes import translation_recipe
from vidgloss.locations import BUNDLE
from vidgloss.settings.base import merged
from vidgloss.settings.files import read_places, with_places
from vidgloss.settings.study import Study, implied_by

DEFAULTS = yaml.safe_load((BUNDLE / "workflow/config/paper.yaml").read_text())
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return (tmp_path / "my.yaml").relative_to(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "There is no settings file my.yaml"),
        ("# only a comment", "my.yaml holds no settings"),
        ("seed: 1\n# caf\xe9".encode("cp1252"), "my.yaml, line 2: this is not UTF-8"),
        ("seed: 1".encode("utf-16"), "my.yaml, line 1: this is not UTF-8"),
        ("mad:\n    enabled: false\n  encoder: a", "my.yaml, line 3: .* indentation"),
        ("mad:\n\tenabled: false", "my.yaml, line 2: .* indentation"),
        ("mad: {}\nseed: 1\nmad: {}", "my.yaml, line 3: 'mad' is repeated from line 1"),
        ("mad:\n  enabled: true\n  'enabled': false", "line 3: 'enabled' is repeated from line 2"),
        ("seed: !!python/name:os.system", "my.yaml, line 1: could not determine a constructor"),
        ("a: " + "[" * 5000 + "]" * 5000, "my.yaml is nested more than 32 deep"),
        ("a: &a {b: *a}", "line 1: .* nested more than 32 deep"),
        (ALIASES, r"my.yaml, line \d+: .* over 100,000 values"),
        ("#" * (2 << 20), "larger than 1 MB"),
    ],
    ids=range(13),
)
def test_a_file_that_could_be_misread_is_refused(content, message, path):
    if content:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(UserError, match=message):
        read_places(path)


def test_a_file_from_windows_with_anchors_is_read(path):
    path.write_bytes("\ufefffast:\r\n  text: &a {b: 1}\r\n\r\n  lstm: {<<: *a, b: 2}\r\n".encode())
    assert read_places(path)["fast", "lstm", "b"] == "my.yaml, line 4"


def refusal(path, text):
    path.write_text(text)
    with pytest.raises(UserError) as caught:
        study = Study.parse(merged(DEFAULTS, yaml.safe_load(text)), "the settings")
        translation_recipe(study, study.translation.models[-1], "vatex")
    return with_places(str(caught.value), {path: ()})


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("seed: 1\nsedes: 3", "Did you mean 'seeds'? (my.yaml, line 2)"),
        ("mad:\n  enabled: true\n  filter:\n    treshold: 1", "Did you mean 'threshold'? (my.yaml, line 4)"),
        (
            "translation:\n  models:\n    - text\n    - conformr",
            "Did you mean 'conformer'? Choose from: lstm, text, transformer, conformer, published, pretrained, "
            "pretrained-video. (my.yaml, line 2)",
        ),
        ("seed: 1\ntranslation:\n  corpus: vatx", "Did you mean 'vatex'? (my.yaml, line 3)"),
        (
            "translation:\n  recipes:\n    transformers:\n      architecture:\n        widht: 8",
            "'width'? (my.yaml, line 5)",
        ),
        ("translation:\n  recipes:\n    transformers:\n      search: {beam: 0}", "greater than 0 (my.yaml, line 4)"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_the_nearest_valid_name(text, ending, path):
    assert refusal(path, text).endswith(ending)


def test_many_mistakes_make_a_short_message(path):
    message = refusal(path, "".join(f"{key}: []\n" for key in DEFAULTS))
    assert len(message.splitlines()) == 8 and message.endswith(" more")


@pytest.mark.parametrize(
    ("given", "corpora"),
    [
        ({"translation": {"corpus": "a"}}, ("a", None)),
        ({"captioning": {"corpus": "a"}}, (None, "a")),
        ({"translation": {"pretraining": ["a"]}}, ("vatex", None)),
        ({"translation": {"corpus": "a"}, "captioning": {"enabled": True}}, ("a", "activitynet")),
    ],
)
def test_a_users_corpus_leaves_out_the_studies_that_are_not_mentioned(given, corpora):
    given = {**given, "corpora": {"a": {"file": "a.csv"}}}
    settings = merged(DEFAULTS, given, implied_by(given))
    assert (settings["translation"]["corpus"], settings["captioning"]["corpus"]) == corpora
    assert not implied_by({"seeds": 3})
