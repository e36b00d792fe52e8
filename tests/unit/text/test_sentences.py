import random

import pytest

from vidgloss.text.sentences import has_words, join_text, split_sentences


@pytest.mark.parametrize(
    ("language", "parted"),
    [
        ("en", "Dr. Smith paid $3.50 at 5 p.m. on Friday. |He left the U.S. in Jan. 2020! |Really?"),
        ("eng_Latn", "J. K. Rowling met Mrs. Jones. |So did I. |Then we left."),
        ("en_masked", "a man plays <mask> guitar. |a woman sings."),
        ("en", 'He said "Go now. |Leave it." |Then he left. |(It rained.) |Fine.'),
        ("en", "\"Go!\" he said. |It's late. |It's John's."),
        ("en", "Wait... what? |See www.Example.com/a?B=1 or Main.Java now."),
        ("en", "Look at me. |Dogs run. |No. |I saw Dr. He at No. 5."),
        ("en", "- Hi. |- Hello."),
        ("de", "Am 3. Oktober kam z. B. Dr. Meier. |Er ging."),
        ("fr", "M. Dupont est là ! |« Quoi ? » |Oui."),
        ("xx", "Dr. Li came. |He left."),
        ("zh", "他来了。|价格是3.5元！|好吗?|她说：“你好。|我走了。”|Mr. Li走了。|3个人来了。"),
        ("jpn_Jpan", "今日は晴れです。|「はい。」と言った。|３．５度だ．|明日は？"),
        ("hi", "यह घर है। |वह गया।"),
    ],
)
def test_a_line_is_split_where_its_sentences_end(language, parted):
    found = split_sentences(parted.replace("|", ""), language)
    assert ["".join(sentence) for sentence in found] == [part.strip() for part in parted.split("|")]


@pytest.mark.parametrize(
    "text",
    ["♪  ♪", "...", "42", "3.50", "10:30", "$5!", "- ?", "https://example.org/a_b?c=d", "WWW.EXAMPLE.COM",
     "example.com", "a.b@example.org", "https://example.org/中文", "。。。", "😀"],
)  # fmt: skip
def test_text_without_words_is_kept_from_the_model(text):
    assert split_sentences(text, "en") == [(text, "", "")]


@pytest.mark.parametrize(
    "text",
    [
        "I",
        "好",
        "No.",
        "Stop.Now",
        "See example.com",
        "www.example.com是网站",
        "www.example.com/\tHi",
        "Yes.No/maybe so",
    ],
)
def test_text_with_words(text):
    assert has_words(text)


@pytest.mark.parametrize(
    "parts", [("- ", "Hi.", ""), ("", "-5 degrees.", ""), ("♪ ", "La la", " ♪"), (">> [", "door slams", "]")]
)
def test_marks_around_a_sentence_are_not_words(parts):
    assert split_sentences("".join(parts), "en") == [parts]


def test_only_chinese_and_japanese_are_joined_without_spaces():
    assert join_text(["你好。", "“走。”", "好。", "", "42", "Hi.", "Go."]) == "你好。“走。”好。 42 Hi. Go."


@pytest.mark.parametrize("language", ["en", "zh", "de"])
def test_splitting_loses_and_adds_nothing(language):
    parts = [
        *".!?。！．…\"'“”「」()[]»-♪#\t",
        " ",
        " ",
        ". ",
        "Dr.",
        "word",
        "Word",
        "好",
        "と",
        "3",
        "www.",
        "😀",
        "İ",
    ]
    choose = random.Random(0).choices
    for line in ("".join(choose(parts, k=size % 20)) for size in range(2000)):
        found = split_sentences(line, language)
        assert "".join("".join(map("".join, found)).split()) == "".join(line.split())
