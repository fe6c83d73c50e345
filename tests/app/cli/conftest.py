import shlex
from pathlib import Path

import pytest
from running import contents

from gensim_ot.app.cli.commands import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a working folder of the test's own, and returns what it printed.

    One that is to fail must end in an error line, and leave the folder "out" as it was.
    """
    monkeypatch.chdir(tmp_path)

    def files_in_out():
        return contents(Path("out")) if Path("out").is_dir() else None

    def command(line, code=0):
        before = files_in_out()
        capsys.readouterr()
        exit_code = main(shlex.split(line))
        printed = capsys.readouterr()
        assert exit_code == code, printed.err
        if code:
            assert printed.err.splitlines()[-1].startswith("error: ")
            assert files_in_out() == before
        return printed

    return command
