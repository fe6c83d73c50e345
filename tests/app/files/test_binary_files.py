"""Text is read as text, SPSS and Stata as rows, and other binary data not at all."""

import io
import pickle
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from gensim_ot.app.files import errors
from gensim_ot.app.files.errors import ReadError

TEXTS = ["the café was closed", "my parcel never came", "the app keeps crashing"]
SURVEY = pd.DataFrame(
    {
        "id": [1.0, 2.0, 3.0],
        "region": [1.0, 9.0, np.nan],
        "day": pd.to_datetime(["2024-03-04", None, "2024-03-15"]),
        "answer": TEXTS,
    }
)
LABELS = {"region": {1: "North", 8: "Refused", 9: "Refused"}}
ROWS = [
    ["1", "North", "2024-03-04", TEXTS[0]],
    ["2", "Refused", "", TEXTS[1]],
    ["3", "", "2024-03-15", TEXTS[2]],
]


@pytest.fixture(params=["sav", "zsav", 114, 118])
def survey(request, tmp_path):
    path = tmp_path / "saved"
    if request.param in (114, 118):
        SURVEY.to_stata(path, write_index=False, version=request.param, value_labels=LABELS)
    else:
        is_packed = request.param == "zsav"
        pyreadstat.write_sav(SURVEY, path, variable_value_labels=LABELS, compress=is_packed)
    return path.read_bytes()


def test_spss_and_stata_give_their_rows_and_value_labels(survey, read):
    result = read(survey, "survey", date="day", group="region")
    assert result.table.to_numpy().tolist() == ROWS
    assert result.texts == TEXTS
    assert result.dates.tolist() == [datetime(2024, 3, 4), None, datetime(2024, 3, 15)]


def test_a_cut_or_too_large_survey_is_refused(survey, read, monkeypatch):
    with pytest.raises(ReadError, match=r"not a whole (SPSS|Stata) file"):
        read(survey[:300], "survey")
    monkeypatch.setattr(errors, "MAX_ROWS", 2)
    with pytest.raises(ReadError, match="limit of 2 rows"):
        read(survey, "survey")


def test_spss_names_its_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(ReadError, match=r"gensim-ot\[spss]"):
        read(b"$FL2@(#) SPSS DATA FILE", "a.sav")


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


BINARY = {
    "pickle": pickle.dumps([text * 50 for text in TEXTS]),
    "feather": written(SURVEY.to_feather),
    "NumPy": written(lambda file: np.save(file, np.array(TEXTS))),
    "numbers": np.arange(1, 2000, dtype="<f8").tobytes(),
}


@pytest.mark.parametrize("options", [{}, {"encoding": "latin-1"}, {"format": "lines"}])
@pytest.mark.parametrize("kind", BINARY)
def test_binary_data_is_never_text(kind, options, read):
    with pytest.raises(ReadError, match=r"binary data.*export it as CSV"):
        read(BINARY[kind], "a.dat", **options)


@pytest.mark.parametrize("start", ["BMI", "BMW", "MZ", "ID3", "OTTO", "PAR1", "BZh", "%PDF"])
def test_a_text_may_begin_as_a_binary_format_does(start, read):
    assert read(f"{start},text\n22,it broke\n").texts == ["it broke"]
    assert read(f"{start} is late\n", "a.txt").texts == [f"{start} is late"]


def test_a_stray_zero_is_a_space(read):
    assert read("text\n" + "it\0broke\n" + "it works\n" * 9).texts[0] == "it broke"


@pytest.mark.parametrize(
    ("encoding", "usual", "last"),
    [
        ("cp1252", "Très déçu de la qualité, le colis est arrivé abîmé.", "L’hôtel coûte 50 €…"),
        (
            "iso8859-2",
            "Przesyłka nie dotarła, a obsługa milczy.",
            "Świetna jakość, dziękuję za książkę",
        ),
    ],
)
def test_signs_late_in_a_long_file_are_read_rightly(encoding, usual, last, read):
    texts = [usual] * 480 + [last] * 8
    content = "id;text\n" + "".join(f"{n};{text}\n" for n, text in enumerate(texts))
    with pytest.warns(UserWarning, match="was read as"):
        assert read(content.encode(encoding)).texts == texts
