"""Files that are written, to a name or to an open file."""

import gzip
import tempfile
from pathlib import Path

import pytest

from gensim_ot.analysis.table import Table
from gensim_ot.storage.opening import replacing


@pytest.mark.parametrize("mode", ["w+", "w+b"])
@pytest.mark.parametrize(
    "opener", [tempfile.NamedTemporaryFile, tempfile.SpooledTemporaryFile, tempfile.TemporaryFile]
)
def test_a_table_is_written_to_a_temporary_file(opener, mode):
    with opener(mode=mode) as file:
        Table([{"topic": 1, "name": "cards"}]).to_csv(file)
        file.seek(0)
        content = file.read()
    text = content.decode("utf-8-sig") if "b" in mode else content
    assert text.split() == ["topic,name", "1,cards"]


def test_gzip_records_the_files_own_name(tmp_path):
    with replacing(tmp_path / "news.model.gz") as file:
        file.write(b"topics")
    content = (tmp_path / "news.model.gz").read_bytes()
    assert content[10:].startswith(b"news.model\0")
    assert gzip.decompress(content) == b"topics"


def test_a_file_that_windows_holds_stays_and_the_cure_is_named(tmp_path, monkeypatch):
    def in_use(*_):
        raise PermissionError(13, "Access is denied")

    path = tmp_path / "model"
    path.write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", in_use)
    with pytest.raises(PermissionError, match="without mmap"), replacing(path) as file:
        file.write(b"new")
    assert [left.read_bytes() for left in tmp_path.iterdir()] == [b"old"]
