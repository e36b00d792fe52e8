import csv
import io
import random

import pytest

from vidgloss.artifacts.delimited import read_table
from vidgloss.errors import UserError


@pytest.fixture
def read(tmp_path):
    def read(text, *layouts, **options):
        path = tmp_path / "table.txt"
        path.write_bytes(text.encode())
        return list(read_table(path, *(layouts or [["en", "zh"]]), **options))

    return read


def cells(rows):
    return [list(row.cells.values()) for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        "en,zh\nNA,无\nNone,007\n",
        "\ufeffen;zh\r\nNA;无\r\nNone;007",
        "en\tzh\rNA\t无\rNone\t007\r",
        "My table, draft 2\n\n ZH , En ,note,\n无, NA ,x,\n,,,\n\n007,None\n",
        '"en"\t"zh"\n"NA"\t"无"\n"None"\t"007"\n',
        'en,zh\nNA,无\n\ufeff"EN","zh"\nNone,007\nen,zh\n',
        'sep=,\n"en", "zh"\n"NA", "无"\n"None", "007"\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert cells(read(text)) == [["NA", "无"], ["None", "007"]]


def test_rows_know_the_line_where_they_start(read):
    assert [row.line for row in read('title\nen,zh\n"a\nb",c\n\nd,e\n')] == [3, 6]


@pytest.mark.parametrize(
    "rows",
    [
        [['"Stop', "一"], ["go", "二"], ['there"', "三"]],
        [['"Stop."', "一"]],
        [['"Stop," he says.', '"停'], ['a 5" nail', "二"]],
        [['"Stop, thief."', "一"], ["Yes, sir.", "二"]],
    ],
)
def test_quotation_marks_in_a_plain_tsv_are_text(read, rows):
    assert cells(read("en\tzh\n" + "".join(f"{en}\t{zh}\n" for en, zh in rows))) == rows


def test_a_tsv_from_excel_loses_the_quotes_that_excel_added(read):
    text = 'en\tzh\r\n"Yes, sir."\t一\r\n"A ""b"""\t"二\n三"\r\n'
    assert cells(read(text)) == [["Yes, sir.", "一"], ['A "b"', "二\n三"]]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_what_the_csv_module_writes_comes_back(read, delimiter, quoting):
    choose = random.Random(0).choices
    rows = [
        [f"a{''.join(choose(['b', ' ', ',', ';', chr(34), chr(10), '中'], k=4))}z" for _ in "12"] for _ in range(200)
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([["en", "zh"], *rows])
    assert cells(read(text.getvalue())) == rows


@pytest.mark.parametrize("text", ["Yes, sir.\nNo, sir.\nWell, then.", "Yes,\nsir.", "1,000 men\ncame\nhome\nlate."])
def test_prose_of_several_lines_is_one_cell(read, text):
    assert cells(read(f'en,zh\n"{text}",一\n')) == [[text, "一"]]


def test_a_line_without_end_is_refused(read, monkeypatch):
    monkeypatch.setattr("vidgloss.artifacts.files.MAX_LINE_CHARACTERS", 20)
    with pytest.raises(UserError, match="line 3: it has over 20 characters"):
        read("en,zh\na,b\n" + "c," * 20)


def test_the_first_layout_that_fits_is_used_with_the_optional_columns_present(read):
    (row,) = read("Zh,Clip ID,en\n一,7,a\n", ["id", "zh"], ["en", "zh"], optional=["clip_id", "start"])
    assert row.cells == {"en": "a", "zh": "一", "clip_id": "7"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"no header with the columns \(en, zh\)"),
        ("a,b\n", "no header"),
        ("en,zh,ZH\na,b,c\n", "two columns named 'zh'"),
        ("en,zh\na,b\nYes, sir,c\n", "line 3: the row has more cells"),
        ("Talks\nen,zhh,note\n", "Line 2 has no column 'zh'. It has: en, zhh, note. The nearest is 'zhh'"),
        ("en,zh\na,b\nzh,en\nc,d\n", "line 3: a second header puts the columns in another order"),
        ('en,zh\na,b\n"Stop,c\nd,e\nf\n\ngo",g\nh,i\n', "line 3: .* one row of lines 3 to 7"),
        ('en;zh\r\na;"b\r\nc;d"\r\n', "line 2: .* one row of lines 2 to 3"),
        ('en, zh\n"a, b\nc", d\n', "line 2: .* one row of lines 2 to 3"),
        ('en,zh\n"a\nb",c\n"d,e\nf,g\nh,i\nj",k\n', "line 4: .* one row of lines 4 to 7"),
        ('en,zh\na,b\n"open,c\nd,e\n', "line 3: .* quotation mark"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)
