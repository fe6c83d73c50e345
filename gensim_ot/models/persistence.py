"""``save``, ``load`` and pickling."""

from __future__ import annotations

import pickle
from collections.abc import Collection
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from gensim import utils

from gensim_ot.models import snapshot, storage
from gensim_ot.models.core import ModelCore
from gensim_ot.models.fit import Fit

if TYPE_CHECKING:
    from typing_extensions import Self

_INTERNAL = {
    "_fit",
    "_labels",
    "_options",
    "_seed",
    "_workers",
    "callbacks",
    "client",
    "random_state",
}
# What `ignore` cannot leave out, since the model would not work without it.
_SETTINGS = {
    "num_topics",
    "passes",
    "tolerance",
    "iterations",
    "gamma_threshold",
    "minimum_probability",
    "minimum_phi_value",
    "per_word_topics",
    "dtype",
    "metrics",
    "memory_budget",
    "_seeds",
}


class Persistence(ModelCore):
    """Saves a model as a versioned snapshot of arrays and plain values."""

    # A snapshot whose arrays are in the rest of the file that it was unpickled from.
    _header: dict[str, Any] | None = None

    def save(  # type: ignore[override]
        self,
        fname: Any,
        ignore: Collection[str] | None = (),
        separately: Any = None,
        sep_limit: Any = None,
        pickle_protocol: int = utils.PICKLE_PROTOCOL,
    ) -> None:
        """Save the model as one file. If that fails, any earlier file stays as it was.

        Parameters
        ----------
        fname : str, path or binary file
            A name that ends in ``.gz`` or ``.bz2`` is compressed.
        ignore : collection of str
            Leave out ``"id2word"``, or attributes that you added.
        separately, sep_limit
            Have no effect: all arrays can be memory-mapped from the one file.
        pickle_protocol : int
            For the part of the file that is a pickle.
        """
        state = self.__getstate__()
        for name in [ignore] if isinstance(ignore, str) else ignore or ():
            if name == "id2word":
                state["attributes"][name] = utils.FakeDict(self.num_terms)
                for columns in (
                    (state["fit"] or {}).get("columns"),
                    state["options"].get("vocabulary"),
                ):
                    if columns:
                        columns["words"] = ()
            elif name not in _SETTINGS:
                state["attributes"].pop(name, None)
        shell = object.__new__(type(self))
        shell._header, chunks = storage.set_arrays_aside(state)
        storage.write(fname, pickle.dumps(shell, pickle_protocol), chunks)

    @classmethod
    def load(cls, fname: Any, mmap: str | None = None) -> Self:
        """Open a saved model. This unpickles, so use it on trusted files only.

        Parameters
        ----------
        fname : str, path or binary file
            What was given to `save`.
        mmap : {None, "r"}
            With ``"r"``, arrays are memory-mapped, and shared between processes.

        Returns
        -------
        model
            It answers as the saved one did.
        """
        with storage.reading(fname) as file:
            try:
                model = pickle.load(file)
            except (ImportError, AttributeError) as error:
                raise ValueError(
                    f"{fname} needs code that is not installed ({error}). If a newer gensim-ot "
                    "saved it, upgrade."
                ) from error
            if not isinstance(model, cls):
                found = type(model).__name__
                raise TypeError(
                    f"{fname} holds a saved {found}, which {cls.__name__} cannot stand in for. "
                    f"Open it with {found}.load, or train a new {cls.__name__}."
                )
            model._read_arrays(file, mmap)
        return model

    def __getstate__(self) -> dict[str, Any]:
        if self._header is not None:
            return self._header
        attributes = {name: value for name, value in vars(self).items() if name not in _INTERNAL}
        return {
            "format": snapshot.FORMAT,
            "attributes": attributes | {"dtype": self.dtype.name},
            "seed": self._seed,
            "workers": self._workers,
            "options": snapshot.to_plain(self._options),
            "fit": snapshot.to_plain(self._fit and self._fitted),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        snapshot.check_format(state)
        if "arrays" in state:
            self._header = state
            return
        vars(self).update(state["attributes"])
        self.dtype, self.callbacks = np.dtype(self.dtype), None
        self._seed, self._workers = state["seed"], state["workers"]
        self.random_state = np.random.RandomState(self._seed)
        self._options = snapshot.from_plain(self._options_class, state["options"])
        if state["fit"] is not None:
            self._fit = snapshot.from_plain(Fit, state["fit"], solver=self._solver_class)

    def _read_arrays(self, file: IO[bytes], mmap: str | None) -> None:
        if self._header is not None:
            self.__setstate__(storage.restore_arrays(vars(self).pop("_header"), file, mmap))

    # gensim calls these two on a model that `LdaModel.load` opens or that another object holds.

    def _load_specials(self, fname: str, mmap: str | None, *args: Any) -> None:
        if self._header is not None:
            with storage.reading(fname) as file:
                self._read_arrays(file, mmap)

    def _save_specials(self, *args: Any) -> list[Any]:
        return []
