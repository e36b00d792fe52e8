import math

import pytest

from vidgloss.errors import UserError
from vidgloss.inference.starts import read_starts, spans_of


@pytest.mark.parametrize(
    "content",
    [
        None,
        "0\n12.5\n1:03 - 1:00:20\n",
        "\ufeff\r\n0\r\n12.5\r\n\r\n63-3620",
        "Events of day 2\n\nWhat,Start,End\na,0,\nb,12.5,\nc,1:03,01:00:20.000\n",
        "0.000e+00\n1.250e+01\n6.3E1-3620\n",
        "start;end\n0;\n12,5;\n63;3620\n",
    ],
)
def test_a_list_and_each_kind_of_file_give_the_same_starts(tmp_path, content):
    (file := tmp_path / "starts").write_text(content or "", newline="")
    assert read_starts(str(file) if content else "0, 12.5,1:03-1:00:20") == [0, 12.5, (63, 3620)]


@pytest.mark.parametrize(
    ("content", "message"),
    [("0\n2,5\n", "line 2: '2,5' is not a time"), ("start,end\n,4\n", "line 2"), ("time\n1\n", r"columns \(start\)")],
)
def test_an_unclear_file_is_refused(tmp_path, content, message):
    (file := tmp_path / "starts").write_text(content)
    with pytest.raises(UserError, match=message):
        read_starts(str(file))


def test_text_that_is_neither_a_list_nor_a_file_is_refused():
    with pytest.raises(UserError, match="neither a file nor a list"):
        read_starts("0;5")


def test_given_ends_are_kept_and_the_others_are_the_next_start_or_the_limit():
    assert spans_of([50, 0, (4, 200), 0], 30) == [(0, 4), (0, 4), (4, 200), (50, 80)]


@pytest.mark.parametrize("starts", [[], [-1], [(5, 4)], [math.nan], [(0, math.inf)], [(1, 2, 3)]])
def test_impossible_events_are_refused(starts):
    with pytest.raises(UserError, match="Give a"):
        spans_of(starts, 30)
