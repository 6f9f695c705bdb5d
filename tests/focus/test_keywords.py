from argparse import ArgumentTypeError

import pytest

from tcpcrawl.cli import keywords


def read(tmp_path, text):
    (tmp_path / "k.csv").write_text(text)
    return keywords.in_file(str(tmp_path / "k.csv"))


@pytest.mark.parametrize(
    "text",
    [
        "raw socket=2.5",
        "raw socket = 2,5",
        '"raw socket","2.5"',
        'raw socket,"2,5"',
        "raw socket;2,5",
        "raw socket, 2.5,,",
        "raw socket\t2.50E+00",
        "raw socket,\uff12.\uff15",
        "sep=;\n;;\nRaw  Socket;2.5",
        "Keyword,Rank\nraw socket,2.5",
        "sep=\t\nraw socket\t2.5",
    ],
)
def test_the_ways_to_save_one_keyword(tmp_path, text):
    assert read(tmp_path, text) == [("raw socket", 2.5)]


def test_keywords_that_hold_a_number_or_a_comma(tmp_path):
    found = read(tmp_path, 'rfc 793=2\n404\n"read, write",3\ntcp,\n')
    assert found == [("rfc 793", 2), ("404", 1), ("read, write", 3), ("tcp", 1)]


@pytest.mark.parametrize("line", ["a,NaN", "a;n/a", "a=inf", "a,5*", "a;1,000", "a,b,3", "=3"])
def test_a_rank_that_is_no_number_is_not_taken_into_the_word(tmp_path, line):
    with pytest.raises(ArgumentTypeError, match=r"line 2: .* is not WORD=RANK"):
        read(tmp_path, f"tcp=1\n{line}")


@pytest.mark.parametrize("line", [",5", ";5", '"",5', "a,2,5", "a,,5"])
def test_a_row_without_a_word_or_with_a_third_cell_is_refused(tmp_path, line):
    with pytest.raises(ArgumentTypeError, match="is not WORD=RANK"):
        read(tmp_path, line)


def test_a_phrase_is_no_heading(tmp_path):
    assert read(tmp_path, '"Word"; "Score"\nword score') == [("word score", 1)]


def test_a_number_after_a_blank_is_not_guessed_at(tmp_path):
    with pytest.raises(ArgumentTypeError, match="Write rfc=793 or rfc 793=1"):
        read(tmp_path, "rfc 793")


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("```csv\ntcp,3\nudp,1\n```", ""),
        ("Keywords:\n-----\ntcp=3\nudp=1", ""),
        ("| Keyword | Rank |\n|---|--:|\n| tcp | 3 |\n| udp | 1 |", ""),
        ("Plan 2024\nSaved: May, by me\nKeyword,Rank\ntcp,3\nudp,1", "'Plan 2024' is passed over"),
        ("tcp;3\nudp;1\nTotal;4", "line 3: 'Total' is passed over"),
    ],
)
def test_a_title_a_total_or_a_fence_is_no_keyword(tmp_path, capfd, text, remark):
    assert read(tmp_path, text) == [("tcp", 3), ("udp", 1)]
    said = capfd.readouterr().err
    assert remark in said if remark else not said


@pytest.mark.parametrize(
    ("text", "doubtful", "remark"),
    [
        ("My topics\ntcp=3", ("my topics", 1), "line 1: 'My topics' is taken as a keyword"),
        ("tcp=3\ntotal=2", ("total", 2), "line 2: 'total' is taken as a keyword"),
    ],
)
def test_a_row_that_may_be_a_keyword_is_taken_and_named(tmp_path, capfd, text, doubtful, remark):
    assert doubtful in read(tmp_path, text)
    assert remark in capfd.readouterr().err
