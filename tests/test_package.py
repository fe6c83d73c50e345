"""The package as a whole: its import, its compiled code and its examples."""

import doctest
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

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


@pytest.mark.slow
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


@pytest.mark.slow
def test_the_kernels_give_the_same_in_plain_python(tmp_path):
    script = """
import gensim_ot
from gensim.test.utils import common_corpus
for cls in gensim_ot.OTLdaModel, gensim_ot.StcModel, gensim_ot.EntropicLdaModel:
    print(*cls(common_corpus, 2, random_state=0).transform(common_corpus).ravel())"""
    runs = (run_python("-c", script, cwd=tmp_path, NUMBA_DISABLE_JIT=flag) for flag in "01")
    compiled, plain = (list(map(float, run.stdout.split())) for run in runs)
    assert plain == pytest.approx(compiled, abs=0.01)


class Install:
    """A copy of the package, in which one small kernel is run."""

    script = """
import numpy as np
import pytest
from gensim_ot.core.kernels.sinkhorn import group_totals, sum_groups
totals = group_totals(np.float32([[0]]), np.uint32([0]), 1)
print(totals[0, 0], sum(sum_groups.stats.cache_hits.values()))"""

    def __init__(self, folder):
        self.folder, self.kernels = folder, folder / "gensim_ot" / "core" / "kernels"
        source = Path(gensim_ot.__file__).parent
        shutil.copytree(source, folder / "gensim_ot", ignore=lambda *_: ["__pycache__"])
        (folder / "file").touch()  # where a folder would go, it stops even root from writing

    def run(self, before=""):
        """Return the result, whether it came from the cache, and whether it warned."""
        places = dict.fromkeys(("XDG_CACHE_HOME", "HOME"), str(self.folder / "file"))
        done = run_python("-c", before + self.script, cwd=self.folder, NUMBA_CACHE_DIR="", **places)
        value, hits = done.stdout.split()
        return float(value), hits == "1", "NUMBA_CACHE_DIR" in done.stderr


def failing(function, error):
    return f"import {function.split('.')[0]}\ndef fail(*a, **k): raise {error}\n{function} = fail\n"


@pytest.mark.slow
def test_kernels_work_with_nowhere_to_cache_them(tmp_path):
    install = Install(tmp_path)
    (install.kernels / "__pycache__").touch()
    assert install.run() == (1, False, True)


@pytest.mark.slow
def test_the_cache_is_never_stale_and_never_fatal(tmp_path):
    install = Install(tmp_path)
    assert install.run(failing("os.replace", "OSError(28, 'No space')")) == (1, False, True)
    assert install.run() == (1, False, False)
    read_only = failing("tempfile.TemporaryFile", "PermissionError")
    assert install.run(read_only) == (1, True, False)

    for index in install.kernels.glob("__pycache__/*.nbi"):
        index.write_bytes(b"")
    assert install.run() == (1, False, False)
    assert install.run() == (1, True, False)

    helpers = install.kernels / "rows.py"
    helpers.write_text(
        helpers.read_text().replace("return series *", "return splat(2.0) * series *")
    )
    assert install.run() == (2, False, False)


def test_the_docstrings_example_runs(kind):
    failed, attempted = doctest.testmod(sys.modules[kind.cls.__module__])
    assert (failed, attempted > 0) == (0, True)


def test_a_saved_text_model_answers_without_spacy(tmp_path):
    """spaCy takes a second to import, and imports torch if that is installed."""
    texts = ["The late parcel's lost", "e-mail: wrong invoice", "isn't the second invoice"] * 20
    topics = gensim_ot.TextModel(2, "en").fit(texts)
    topics.save(tmp_path / "topics.bin")
    script = f"""
import sys, gensim_ot
topics = gensim_ot.load("topics.bin")
print(topics.transform({texts[:3]}).tolist(), "spacy" in sys.modules, topics.preprocessor.nlp.lang)
"""
    expected = f"{topics.transform(texts[:3]).tolist()} False en"
    assert run_python("-c", script, cwd=tmp_path).stdout.strip() == expected
