import pytest

from adr_ledger.formats.dates import parse_date


@pytest.mark.parametrize(
    "text",
    [
        "2027-01-31",
        "2027/1/31",
        "31 January 2027",
        "Jan 31st, 2027",
        "31.01.2027",
        "1/31/2027",
        "2027-01-31T10:00Z",
        "20270131",
        "31-Jan-2027",
        "Sunday, 31st of January 2027 at 5pm",
        "Sun Jan 31 19:59:51 UTC 2027",
        "31/01/27 10:00 +0100",
        "Sun, 31 Jan 27 10:00:00 -0500",
        "Sun Jan 31 10:00:00 2027 +0100",
        "31 January 2027 5 p.m.",
        "31 Jan 2027 10.30am",
        "31 Jan 2027 1030",
        "20270131 103000",
        "20270131T103000.123Z",
    ],
)
def test_dates_as_people_type_them(text):
    assert parse_date(text) == "2027-01-31"


@pytest.mark.parametrize(
    "text",
    [
        "01/02/2027",
        "January 2027",
        "2027",
        "31 January",
        "2027-13-01",
        "2027-02-30",
        "soon",
        "01.02.2027",
        "1 junk 2027",
        "31 January 2027 or so",
    ],
)
def test_a_date_is_never_guessed(text):
    with pytest.raises(ValueError, match=r"not a date|could be"):
        parse_date(text)
