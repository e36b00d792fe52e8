import pytest

from vidgloss.errors import UserError
from vidgloss.text.glove import glove_embeddings


def test_words_get_their_own_vectors_and_the_rest_differ(tmp_path):
    (tmp_path / "glove.txt").write_bytes("\ufeffdog 1 2\r\nat name@domain.com 9 9\r\nDog 7 7\r\nat 3 -4\r\n".encode())
    rows = glove_embeddings(tmp_path / "glove.txt", ["<s>", "at", "dog", "zzz"], 2).tolist()
    assert rows[1:3] == [[3, -4], [1, 2]]
    assert rows[0] != rows[3]


@pytest.mark.parametrize(
    ("text", "message"),
    [("dog 1 2 3", "line 1.*caption_width"), ("dog 1,5 2", "not followed by numbers"), ("cat 1 2", "none of the")],
)
def test_a_wrong_file_is_refused(tmp_path, text, message):
    (tmp_path / "glove.txt").write_text(text)
    with pytest.raises(UserError, match=message):
        glove_embeddings(tmp_path / "glove.txt", ["dog"], 2)
