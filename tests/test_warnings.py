"""Our warnings have one category, and other libraries' deprecations fail no call."""

import warnings

import openpyxl
import pytest
import python_calamine

from gensim_ot import GensimOtWarning, read_texts
from gensim_ot.app.cli.commands import main


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    for text in "text", "late parcel", "wrong invoice":
        book.active.append([text])
    book.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


def deprecate(monkeypatch, module, name):
    function = getattr(module, name)

    def deprecated(*arguments, **options):
        warnings.warn("This is on its way out.", DeprecationWarning, stacklevel=2)
        return function(*arguments, **options)

    monkeypatch.setattr(module, name, deprecated)


def test_a_warning_of_ours_fails_a_test_that_does_not_expect_it(tmp_path):
    (tmp_path / "a.txt").write_text("late parcel\n\nwrong invoice\n")
    with pytest.raises(GensimOtWarning, match="1 blank row"):
        read_texts(tmp_path / "a.txt")


def test_a_workbook_is_read_in_silence(workbook, recwarn):
    assert read_texts(workbook).texts == ["late parcel", "wrong invoice"]
    assert [str(warning.message) for warning in recwarn] == []


def test_a_deprecation_is_passed_on_but_fails_no_reading(workbook, monkeypatch):
    deprecate(monkeypatch, python_calamine, "load_workbook")
    with pytest.deprecated_call(match="on its way out"):
        read_texts(workbook)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert read_texts(workbook).texts == ["late parcel", "wrong invoice"]


def test_a_deprecation_neither_fails_the_command_nor_shows_in_it(workbook, monkeypatch, capsys):
    import spacy

    deprecate(monkeypatch, spacy, "blank")
    fit = ["fit", str(workbook), "--language", "en", "--out", str(workbook.parent / "out")]
    with pytest.deprecated_call(match="on its way out"):
        assert main(fit) == 0
    with warnings.catch_warnings():
        warnings.filterwarnings("error", category=DeprecationWarning)
        assert main(fit) == 0
    assert "on its way out" not in capsys.readouterr().err
