"""The steps that are written once, in Python, for both engines."""

import pytest

from tcpcrawl.page.references import link_text
from tcpcrawl.stages.decode import decode
from tcpcrawl.stages.fold import fold, fold_together


@pytest.mark.parametrize(
    ("text", "encoding", "http_charset"),
    [
        ("<meta charset=iso-8859-7>λόγος", "iso-8859-7", None),
        ("<meta charset=utf-8>λόγος", "iso-8859-7", "ISO-8859-7"),
        ("<meta charset=koi8-r>да", "koi8-r", "no-such-charset"),
        (f"<!--{'-' * 3000}--><meta charset=koi8-r>да", "koi8-r", None),
        (f"{'a' * 3000}café", "utf-8", None),
        ("café œuvre", "cp1252", None),
        ("<p>日本語", "iso-2022-jp", "iso-2022-jp"),
        ("<p>café", "utf-16", "utf-8"),
    ],
    ids=["meta", "HTTP", "unknown", "late meta", "bare UTF-8", "bare Latin", "escapes", "BOM"],
)
def test_decode(text, encoding, http_charset):
    assert decode(text.encode(encoding), http_charset).decode("utf-8-sig") == text


def test_decode_drops_nul():
    assert decode(b"a\0b") == b"ab"


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ("1 Café\n2 CAFE\u0301\n4 caf&eacute;\n", "7 café\n"),
        ("1 ΟΔΌΣ\n1 οδός\n", "2 οδός\n"),
        ("1 हिन्दी\n", "1 हिन्दी\n"),
        ("2 a—b\u00a0c²x1y\n", "2 a\n2 b\n2 c\n2 x\n2 y\n"),
        ("1 ❤\ufe0flove\n", "1 love\n"),
        ("1 Wasser&shy;kraft\n2 Wasser\u00adkraft\n4 wasser&#173;kraft\n", "7 wasserkraft\n"),
        ("1 a\u2060b\ufeffc\u200ed&zwnj;e&zwj;f\u202cg\n", "1 abcdefg\n"),
        ("1 \u00adend\u00ad\n1 e\u00ad\u0301\n1 &shy;\n", "1 end\n1 é\n"),
        ("1 zero\u200bwidth\n", "1 zero\n1 width\n"),
        ("1 می\u200cخواهم\u200c\n", "1 می\u200cخواهم\n"),
        (f"1 a&#{'9' * 5000};b\n", "1 a\n1 b\n"),
    ],
)
def test_fold(counts, expected):
    assert fold(counts.encode()).decode() == expected


def test_fold_merges_shares_and_splits_at_stray_bytes():
    assert fold_together([b"1 a\xffb\n", b"2 a\n"]) == b"3 a\n1 b\n"


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("?a=1&amp;b=2&#38;c&#x26;d", "?a=1&b=2&c&d"),
        ("?a=1&copy=2&notit;&copy", "?a=1&copy=2&notit;©"),
        ("&amp;amp;", "&amp;"),
        (" long- &#13;&#10;&#9;name x ", "long-name x"),
        (f"&#{'9' * 5000};", f"&#{'9' * 5000};"),
    ],
)
def test_link_text(raw, expected):
    assert link_text(raw) == expected
