import random

import numpy as np
import pytest
import sacrebleu

from vidgloss.errors import UserError
from vidgloss.evaluation.scoring import score_translations
from vidgloss.evaluation.translation import Bleu, Chrf, chrf


def random_lines(generator, count):
    return [" ".join(generator.choices(["a", "b", "cc", "d"], k=generator.randint(0, 7))) for _ in range(count)]


@pytest.mark.parametrize("seed", range(40))
def test_scores_from_counts_equal_sacrebleus_even_for_tiny_and_empty_texts(seed):
    generator = random.Random(seed)
    count = generator.randint(1, 4)
    hypotheses, references = random_lines(generator, count), random_lines(generator, count)
    scores = score_translations(hypotheses, references, "en")
    bleu = sacrebleu.corpus_bleu(hypotheses, [references]).score
    assert scores["bleu"].value == bleu
    assert Bleu().score_many(np.sum(scores["bleu"].counts, axis=0)) == pytest.approx(bleu)
    assert chrf(hypotheses, references) == sacrebleu.corpus_chrf(hypotheses, [references]).score
    assert Chrf().score_many(np.sum(scores["chrf"].counts, axis=0)) == pytest.approx(chrf(hypotheses, references))
    sentences = [sacrebleu.sentence_chrf(h, [r]).score for h, r in zip(hypotheses, references, strict=True)]
    assert Chrf().score_many(np.array(scores["chrf"].counts)) == pytest.approx(sentences)


@pytest.mark.parametrize("language", ["zh", "zh-CN", "ZH", "zh_cn", "zho_Hans", "cmn", "yue_Hant", "zh_simplified"])
def test_chinese_is_split_into_characters(language):
    bleu = score_translations(["一个男人在唱歌。"], ["一个男人在跳舞。"], language)["bleu"]
    assert bleu.counts == [[8, 8, 6, 4, 3, 2, 8, 7, 6, 5]]
    assert "tok:zh" in bleu.signature


@pytest.mark.parametrize(
    ("text", "languages"),
    [
        ("ふたりの子どもが海辺を走っています。", ["ja", "jpn", "jpn_Jpan", "ja_XX", "JA-jp"]),
        ("ผู้ชายกำลังเล่นกีตาร์", ["th", "tha", "tha_Thai", "pi_Thai"]),
        ("མི་ཞིག་གིས་གླུ་ལེན་བཞིན་འདུག", ["bo", "bod_Tibt", "tib", "dz"]),
    ],
)
def test_every_code_of_a_language_without_spaces_splits_it_into_characters(text, languages):
    expected = sacrebleu.corpus_bleu([text[2:]], [[text]], tokenize="char").score
    assert {score_translations([text[2:]], [text], code)["bleu"].value for code in languages} == {expected} != {0}


@pytest.mark.parametrize(
    ("text", "language", "message"),
    [
        ("一个男人在唱歌。", "en", "without spaces"),
        ("ผู้ชายกำลังเล่นกีตาร์", "en", "without spaces"),
        ("ผู้ชายกำลังเล่นกีตาร์", "zh", "without spaces"),
        ("A man sings a song.", "ja", "count their letters as words"),
    ],
)
def test_text_under_another_languages_name_is_refused_rather_than_scored(text, language, message):
    with pytest.raises(UserError, match=message):
        score_translations([text], [text], language)


def test_unequal_lengths_are_refused():
    with pytest.raises(UserError, match="1 translations against 2"):
        chrf(["a"], ["a", "b"])
