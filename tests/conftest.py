import copy
import hashlib
import os
import tempfile
from importlib.util import find_spec
from pathlib import Path

# numba's cache misses an edit to a helper in another file, so key it on all the kernels.
_kernels = Path(find_spec("gensim_ot").origin).parent / "kernels"
_digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(_kernels.glob("*.py"))))
_digest.update(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
os.environ.setdefault(
    "NUMBA_CACHE_DIR", str(Path(tempfile.gettempdir(), f"gensim-ot-{_digest.hexdigest()[:16]}"))
)
os.environ["MPLBACKEND"] = "agg"

import numpy as np  # noqa: E402
import pytest  # noqa: E402
from kinds import KINDS  # noqa: E402
from planted import Planted  # noqa: E402


@pytest.fixture(scope="session")
def planted():
    return Planted()


@pytest.fixture(scope="session", params=KINDS, ids=lambda kind: kind.name)
def kind(request):
    return request.param


@pytest.fixture(scope="session")
def fitted(kind, planted):
    """Shared by many tests: take `model` to change it."""
    return kind(planted.corpus, planted.themes, planted.dictionary)


@pytest.fixture
def model(fitted):
    return copy.deepcopy(fitted)


@pytest.fixture(autouse=True)
def seeded():
    """Models that get no random_state draw from NumPy's global generator."""
    np.random.seed(0)  # noqa: NPY002


@pytest.fixture(scope="session")
def many():
    """Enough documents for several blocks."""
    return Planted(themes=6, words=60, documents=2400)


@pytest.fixture
def small_sample(monkeypatch):
    """Makes any corpus of over 200 documents a large one, which trains in minibatches."""
    monkeypatch.setattr("gensim_ot.solvers.job.SAMPLE_DOCUMENTS", 200)
