"""Reads format 1, and migrates it to format 2."""

import pickle
import zlib
from typing import Any

import numpy as np
from gensim.corpora import Dictionary

from gensim_ot.core.corpus.repeated_text import Boilerplate
from gensim_ot.storage.container import DamagedError, Source, missing_code
from gensim_ot.storage.values import ALIGNMENT, read_array

PREPROCESSOR_MARK = b"gensim-ot preprocessor\n"


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(module, name)
        except ImportError:  # NumPy 2's own module, which NumPy 1 knows by another name
            return super().find_class(module.replace("numpy._core", "numpy.core"), name)


def unpickle(source: Source) -> Any:
    """Return the object that a file starts with."""
    try:
        return _Unpickler(source.file, encoding="latin1").load()  # as Python 2 wrote
    except (ImportError, AttributeError) as error:
        raise missing_code(source.name, error) from error
    except Exception as error:  # a damaged pickle can raise anything
        raise DamagedError(source.name, repr(error)) from error


def with_arrays(state: dict[str, Any], source: Source, mmap: str | None) -> dict[str, Any]:
    """Put back a model's arrays, which follow its pickle after some zeros and a mark."""
    size, checksum = state["arrays"]["size"], state["arrays"]["checksum"]
    source.check_mappable(mmap)
    with source.reporting_damage():
        mark = source.file.read(ALIGNMENT).lstrip(b"\0")
        mark += source.file.read(ALIGNMENT - len(mark))
        if mark != f"gensim-ot arrays {checksum}".encode().ljust(ALIGNMENT):
            raise EOFError("its arrays are missing")
        data, found = source.read_data(size - ALIGNMENT, mmap, 0)
        if found != checksum:
            raise EOFError("its arrays fail their checksum")

    def restore(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if "array_at" in value:
            return read_array(data, value["array_at"] - ALIGNMENT, value["dtype"], value["shape"])
        return {key: restore(item) for key, item in value.items()}

    kept = {key: value for key, value in state.items() if key != "arrays"}
    return kept | {part: restore(state[part]) for part in ("options", "fit")}


def migrate_model(state: dict[str, Any], model: str) -> dict[str, Any]:
    """Return a model's state in format 2."""
    attributes, options, fit = dict(state["attributes"]), state["options"], state["fit"]
    seed_words = attributes.pop("_seeds")
    if model in ("StcModel", "MedStcModel"):
        label_weight, margin = attributes.pop("_margin_choices", (None, None))
        options = options | {"label_weight": label_weight, "margin": margin}
    if fit is not None:
        solver = _SOLVERS[model](fit["solver"])
        fit = fit | {
            "solver": {"relevance": None} | solver,
            "tokens": solver["mass"],
            "removed": np.zeros(solver["topics"].shape[1]),
            "boilerplate": vars(Boilerplate()),
            "lineage": {"names": (), "origins": None},
            **dict.fromkeys(("documents", "typicality")),
            **dict.fromkeys(("counts", "language", "guide", "early_documents")),
        }
    changes = {"attributes": attributes, "seed_words": seed_words, "options": options, "fit": fit}
    return state | {"format": 2} | changes


def read_preprocessor(source: Source) -> dict[str, Any]:
    """Return a preprocessor's state in format 2."""
    import srsly  # type: ignore[import-untyped]

    with source.reporting_damage():
        checksum = source.file.read(len(PREPROCESSOR_MARK) + 4)[len(PREPROCESSOR_MARK) :]
        body = source.file.read()
        if not body or checksum != zlib.crc32(body).to_bytes(4, "big"):
            raise EOFError("it fails its checksum")
    state, dictionary = srsly.msgpack_loads(body), Dictionary()
    vars(dictionary).update(state["dictionary"])
    for word, i, documents, occurrences in state.pop("words"):
        dictionary.token2id[word], dictionary.dfs[i], dictionary.cfs[i] = i, documents, occurrences
    return state | {
        "dictionary": dictionary,
        "options": state["options"] | {"tagging": "auto"},
        "in_context": True,
        "unspaced": {"pairs": False, "segmented": False},
        "tags": {},
        "rare": {},
        "common": [],
    }


def _transport(old: dict[str, Any]) -> dict[str, Any]:
    new = old | {
        "proportion_regularizer": float(old["temperature"]),
        "geometry": old | {"cost_offset": float(old["toll"])},
    }
    if "cost_matrix" in old:
        return new | {"kind": "exact_otlda"}
    return new | {
        "kind": "otlda",
        "weighting": old["emphasis"],
    }


def _coding(old: dict[str, Any]) -> dict[str, Any]:
    return old | {
        "kind": "medstc" if "classes" in old else "stc",
        "objective": old["objective"] | {"distinct_words": 1.0},  # its λ was never scaled down
    }


_SOLVERS = {
    "OTLdaModel": _transport,
    "StcModel": _coding,
    "MedStcModel": _coding,
    "EntropicLdaModel": lambda old: old | {"kind": "entropic"},
}
