"""Reads format 1, of release 0.1, and migrates it to format 2.

A model of format 1 is a pickle of its state, then a mark, then the state's arrays. A preprocessor
is a mark, a checksum and MessagePack.
"""

import pickle
import zlib
from typing import Any

import numpy as np
from gensim.corpora import Dictionary
from numpy.typing import NDArray

from gensim_ot.core.corpus.repeated_text import Boilerplate
from gensim_ot.storage.container import DamagedError, SavedFile, missing_code
from gensim_ot.storage.values import ALIGNMENT, State, read_array

PREPROCESSOR_MARK = b"gensim-ot preprocessor\n"

_ARRAYS_MARK_SIZE = ALIGNMENT  # bytes; the arrays' offsets and their total size include the mark
_CHECKSUM_SIZE = 4  # bytes


class _AnyNumpyUnpickler(pickle.Unpickler):
    """Finds NumPy 2's classes under NumPy 1 too, which has another name for their module."""

    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(module, name)
        except ImportError:
            return super().find_class(module.replace("numpy._core", "numpy.core"), name)


def unpickle(source: SavedFile) -> Any:
    """Return the pickled object that a file starts with."""
    try:
        return _AnyNumpyUnpickler(source.file, encoding="latin1").load()  # as Python 2 wrote
    except (ImportError, AttributeError) as error:
        raise missing_code(source.name, error) from error
    except Exception as error:  # a damaged pickle can raise anything
        raise DamagedError(source.name, repr(error)) from error


def with_arrays(state: State, source: SavedFile, mmap: str | None) -> State:
    """Read the arrays that follow a model's pickle, and put them into its state."""
    state = dict(state)
    arrays = state.pop("arrays")
    data = _read_arrays(source, arrays["size"], arrays["checksum"], mmap)
    state["options"] = _resolve_arrays(state["options"], data)
    state["fit"] = _resolve_arrays(state["fit"], data)
    return state


def _read_arrays(
    source: SavedFile, size: int, checksum: int, mmap: str | None
) -> NDArray[np.uint8]:
    source.check_mappable(mmap)
    with source.reporting_damage():
        mark = source.file.read(_ARRAYS_MARK_SIZE).lstrip(b"\0")  # zeros pad the pickle
        mark += source.file.read(_ARRAYS_MARK_SIZE - len(mark))
        if mark != f"gensim-ot arrays {checksum}".encode().ljust(_ARRAYS_MARK_SIZE):
            raise EOFError("its arrays are missing")
        data, actual_checksum = source.read_data(size - _ARRAYS_MARK_SIZE, mmap, checksum=0)
        if actual_checksum != checksum:
            raise EOFError("its arrays fail their checksum")
    return data


def _resolve_arrays(value: Any, data: NDArray[np.uint8]) -> Any:
    """Replace each reference to an array, at any depth, by a view of `data`."""
    if not isinstance(value, dict):
        return value
    if "array_at" in value:
        offset = value["array_at"] - _ARRAYS_MARK_SIZE
        return read_array(data, offset, value["dtype"], value["shape"])
    return {key: _resolve_arrays(item, data) for key, item in value.items()}


def migrate_model(state: State, class_name: str) -> State:
    """Return the state of a model of the named class in format 2."""
    attributes = dict(state["attributes"])
    seed_words = attributes.pop("_seeds")
    options = state["options"]
    if class_name in ("StcModel", "MedStcModel"):
        label_weight, margin = attributes.pop("_margin_choices", (None, None))
        options = options | {"label_weight": label_weight, "margin": margin}
    return state | {
        "format": 2,
        "attributes": attributes,
        "seed_words": seed_words,
        "options": options,
        "fit": None if state["fit"] is None else _fit(state["fit"], class_name),
    }


def _fit(fit: State, class_name: str) -> State:
    """Add the parts that format 1 lacks, each of them empty."""
    solver = _solver(fit["solver"], class_name)
    num_words = solver["topics"].shape[1]
    return fit | {
        "solver": {"relevance": None} | solver,
        "tokens": solver["mass"],
        "removed": np.zeros(num_words),
        "boilerplate": vars(Boilerplate()),
        "lineage": {"names": (), "origins": None},
        "documents": None,
        "typicality": None,
        "counts": None,
        "language": None,
        "guide": None,
        "early_documents": None,
    }


def _solver(solver: State, class_name: str) -> State:
    if class_name == "OTLdaModel":
        return _otlda_solver(solver)
    if class_name == "EntropicLdaModel":
        return solver | {"kind": "entropic"}
    return solver | {
        "kind": "medstc" if "classes" in solver else "stc",
        "objective": solver["objective"] | {"distinct_words": 1.0},  # its λ was never scaled down
    }


def _otlda_solver(solver: State) -> State:
    """Give the geometry, whose keys are among the solver's, a record of its own."""
    migrated = solver | {
        "proportion_regularizer": float(solver["temperature"]),
        "geometry": solver | {"cost_offset": float(solver["toll"])},
    }
    if "cost_matrix" in solver:
        return migrated | {"kind": "exact_otlda"}
    return migrated | {"kind": "otlda", "weighting": solver["emphasis"]}


def read_preprocessor(source: SavedFile) -> State:
    """Read a preprocessor's file, and return its state in format 2."""
    import srsly  # type: ignore[import-untyped]

    with source.reporting_damage():
        source.file.read(len(PREPROCESSOR_MARK))
        checksum = source.file.read(_CHECKSUM_SIZE)
        body = source.file.read()
        if not body or checksum != zlib.crc32(body).to_bytes(_CHECKSUM_SIZE, "big"):
            raise EOFError("it fails its checksum")
    state = srsly.msgpack_loads(body)

    dictionary = Dictionary()
    vars(dictionary).update(state["dictionary"])
    for word, word_id, documents, occurrences in state.pop("words"):
        dictionary.token2id[word] = word_id
        dictionary.dfs[word_id] = documents
        dictionary.cfs[word_id] = occurrences
    return state | {
        "dictionary": dictionary,
        "options": state["options"] | {"tagging": "auto"},
        "in_context": True,
        "unspaced": {"pairs": False, "segmented": False},
        "tags": {},
        "rare": {},
        "common": [],
    }
