import pytest

from gensim_ot import read_texts


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, name="a.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_texts(tmp_path / name, **options)

    return save_and_read
