import pytest

from vidgloss.runs import Mask
from vidgloss.text.languages import is_unspaced, script_of
from vidgloss.text.masking import MASK, mask_sentence


@pytest.mark.parametrize("code", ["zh", "zh_TW", "zh_mask", "zh_v2", "yue", "jpn", "th", "lo", "khm_Khmr", "my", "bo"])
def test_a_language_without_spaces_is_masked_by_character(code):
    assert mask_sentence("一个男人", Mask("end", 50), code, "1") == (f"一个{MASK}{MASK}", 2, 4)


@pytest.mark.parametrize("code", ["en", "en_masked", "pt_BR", "kor_Hang", "vi", "ja_Latn", "de_1996", "gloss"])
def test_other_languages_have_words(code):
    assert not is_unspaced(code)


@pytest.mark.parametrize("code", ["jp", "cn", "japanese", "", "_", "42", "中文"])
def test_what_is_no_language_has_no_script(code):
    assert script_of(code) is None
