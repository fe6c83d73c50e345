"""Columns of dates."""

import pickle

import numpy as np
import pandas as pd
import pytest

from gensim_ot.app.files.errors import ReadError


def dated(*dates):
    return "day;text\n" + "".join(f"{date};words\n" for date in dates)


@pytest.mark.parametrize(
    ("dates", "date_format", "first"),
    [
        (["03/04/2024", "13/04/2024"], None, "2024-04-03"),
        (["3/4/24 1:05 PM", "3/14/24"], None, "2024-03-04T13:05"),
        (["03/04/2024"], "day-first", "2024-04-03"),
        (["03/04/2024"], "month-first", "2024-03-04"),
        (["03.04.2024"], None, "2024-04-03"),
        (["01/01/1999"], None, "1999-01-01"),
        (["2024/04/03", "3 April 2024"], None, "2024-04-03"),
        (["April 3rd, 2024"], None, "2024-04-03"),
        (["03-Apr-24"], None, "2024-04-03"),
        (["Wed Apr 03 10:00:00 +0000 2024"], None, "2024-04-03T10:00"),
        (["2024-04-03T10:00:00+02:00", "2024-01-03T10:00:00Z"], None, "2024-04-03T08:00"),
        (["1901", "2020.0"], None, "1901-01-01"),
        (["April 2024", "2024-05", "6/2024"], None, "2024-04-01"),
        (["Q2 2024", "2024Q3"], None, "2024-04-01"),
        (["45385,5", "45386"], None, "2024-04-03T12:00"),
        (["20240403", "202405"], None, "2024-04-03"),
        (["1712102400", "1712102400000"], None, "2024-04-03"),
        (["2021/06/30 9:00:00 PM GMT+8"], None, "2021-06-30T13:00"),
        (["2021/06/30 12:00:00 a.m. UTC-3:30"], None, "2021-06-30T03:30"),
        (["Wed Apr 03 2024 10:00:00 GMT+0200 (Central European Time)"], None, "2024-04-03T08:00"),
        (["22/Sep/25 9:26 AM"], None, "2025-09-22T09:26"),
        (["03/Apr/2024:10:00:00 -0100"], None, "2024-04-03T11:00"),
        (["2024-01-03 10:00 PST"], None, "2024-01-03T18:00"),
        (["Wed Jan 3 10:00:00 CET 2024"], None, "2024-01-03T09:00"),
        (["Wed, 3 Jan 2024 10:00:00 -0800 (PST)"], None, "2024-01-03T18:00"),
        (["2024-01-03 10:00:00.123456 +0000 UTC"], None, "2024-01-03T10:00"),
        (["Tuesday, September 3, 2024 at 9pm"], None, "2024-09-03T21:00"),
        (["Sat 13/04/2024, 10:00"], None, "2024-04-13T10:00"),
        (["20240403T101500Z"], None, "2024-04-03T10:15"),
        (["2024年4月3日", "2024. 4. 3."], None, "2024-04-03"),
        (["01/01/0001"], None, "0001-01-01"),
        (["03-Apr-72"], None, "1972-04-03"),
        (["13/04/65"], None, "1965-04-13"),
        (["Apr-65"], "%b-%y", "1965-04-01"),
        (["3 August 1650"], None, "1650-08-03"),
        (["Apr-24"], "%b-%y", "2024-04-01"),
    ],
)
def test_the_usual_spellings_of_dates(dates, date_format, first, read):
    result = read(dated(*dates), date="day", date_format=date_format)
    assert result.dates[0] == np.datetime64(first)
    assert not np.isnat(result.dates).any()


@pytest.mark.parametrize(
    "value",
    [
        "Mar 3-5, 2024",
        "3-5 Mar 2024",
        "Mar 13-15",
        "2024-01-01 10:00 XYZ",
        "soon",
        "now",
        "10:30",
        "4 March",
        "17",
        "31/02/2024",
        "2024-13-01",
    ],
)
def test_what_is_not_a_whole_date_is_refused(value, read):
    with pytest.raises(ReadError, match=f"'{value}', on line 3, is not"):
        read(dated("2024-01-01", value), date="day")


def test_an_error_is_worded_for_python_and_for_a_command_line(read, tmp_path):
    with pytest.raises(ReadError) as caught:
        read('day,text\n01/01/2024,"a\nb"\n03/04/2024,c\n', date="day")
    error = pickle.loads(pickle.dumps(caught.value))
    start = f"{tmp_path / 'a.csv'}: '03/04/2024', on line 4, may have the day or the month first."
    assert str(error) == start + ' Try date_format="day-first" or date_format="month-first".'
    flags = ' Try --date-format "day-first" or --date-format "month-first".'
    assert error.for_command_line() == start + flags


@pytest.mark.parametrize(
    ("dates", "date_format", "message"),
    [
        (["13/1/2024", "1/13/2024"], None, "line 2.*line 3"),
        (["24-03-15", "24-04-01"], None, "its year"),
        (["2024"], "%Q", "'%Q'"),
    ],
)
def test_a_column_without_one_form_is_refused(dates, date_format, message, read):
    with pytest.raises(ReadError, match=message):
        read(dated(*dates), date="day", date_format=date_format)


def test_a_zone_that_shares_its_name_is_announced(read):
    with pytest.warns(UserWarning, match="CST.*UTC-6"):
        assert read(dated("2024-01-03 10:00 CST"), date="day").dates[0].item().hour == 16


@pytest.mark.parametrize(("frequency", "first"), [("D", "2024-05-15"), ("M", "2024-05-01")])
def test_periods_in_parquet_are_their_first_days(frequency, first, read):
    days = pd.PeriodIndex(["2024-05-15", None], freq=frequency)
    result = read(pd.DataFrame({"day": days, "text": ["a", "b"]}).to_parquet(), date="day")
    assert np.datetime_as_string(result.dates, "D").tolist() == [first, "NaT"]
