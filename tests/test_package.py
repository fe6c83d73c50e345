"""The package as a whole: its import, its compiled code and its examples."""

import doctest
import os
import shutil
import subprocess
import sys
from pathlib import Path

import gensim_ot


def run_python(*arguments, cwd, **environment):
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_heavy_libraries_wait_until_they_are_used(tmp_path):
    heavy = {"dask", "matplotlib", "ot", "pandas", "sklearn", "spacy"}
    script = f"import sys; from gensim_ot import *; print(*{heavy} & set(sys.modules))"
    assert run_python("-c", script, cwd=tmp_path).stdout.strip() == ""


def test_a_later_process_compiles_nothing(kind, fitted, planted, tmp_path):
    fitted.transform(planted.corpus)
    script = f"""
import gensim_ot
from gensim.test.utils import common_corpus
from numba.core import event
with event.install_recorder("numba:compile") as compilations:
    options = {kind.extras([[(0, 1)]] * 9)}
    gensim_ot.{kind.name}(common_corpus, 2, **options).transform(common_corpus)
print(len(compilations.buffer))"""
    assert run_python("-c", script, cwd=tmp_path).stdout.strip() == "0"


def test_kernels_work_with_nowhere_to_cache_them(tmp_path):
    package = tmp_path / "gensim_ot"
    shutil.copytree(Path(gensim_ot.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    # A file where each folder would go stops even root from writing.
    (blocked := package / "kernels" / "__pycache__").touch()
    script = """
import numpy as np
from gensim_ot.kernels.near_far import smallest_in_rows as kernel
print(kernel(np.float32([[3, 1, 2]]), 1)[0, 0], kernel.stats.cache_path)"""
    places = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"), str(blocked))
    assert run_python("-c", script, cwd=tmp_path, **places).stdout.split() == ["1", "None"]


def test_the_docstrings_example_runs(kind):
    failed, attempted = doctest.testmod(sys.modules[kind.cls.__module__])
    assert (failed, attempted > 0) == (0, True)
