import pytest

from tcpcrawl.http.messages import timestamp_of


@pytest.mark.parametrize(
    ("date", "expected"),
    [
        ("Thu, 01 Jan 1970 00:01:00 GMT", 60),
        ("Fri, 31 Dec 9999 23:59:59 GMT", 253_402_300_799),
        ("Thu, 99999999999999999 Jan 1970 00:00:00 GMT", None),
        ("Thu, 01 Jan 1970 99999999999999999:00:00 GMT", None),
        ("Thu, 01 Jan 99999 00:00:00 GMT", None),
        ("yesterday", None),
    ],
)
def test_a_date_is_one_that_a_file_can_have(date, expected):
    assert timestamp_of(date) == expected
