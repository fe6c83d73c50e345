"""Saving, loading and pickling, through our own classes and through gensim's."""

from __future__ import annotations

import copy
import inspect
import sys
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from gensim import utils
from gensim.models import LdaModel

from gensim_ot.compat.fit_store import FitStore
from gensim_ot.compat.redaction import redacted, warn_of_what_is_left_out
from gensim_ot.compat.seed_words import SeedWords
from gensim_ot.models.answering import AnsweringModel
from gensim_ot.storage import model_file, model_state

if TYPE_CHECKING:
    from typing_extensions import Self

_PARTS = {"_store", "_options", "_seed", "_seeds", "_vector_source", "_workers"}
_GENSIM_LOAD = inspect.unwrap(LdaModel.load).__code__
_NOT_SAVED = {"callbacks", "client", "random_state", "_refit_table"}


class SavedModel(AnsweringModel):
    """A model that is one file. A subclass names itself in ``_saved_as``."""

    _saved_as: ClassVar[str]
    _options: Any  # the subclass's own arguments, as a dataclass
    _seeds: SeedWords
    _seed: int
    _unread: dict[str, Any] | None = None  # set if the rest of the model is still in its file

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
            Leave out ``"id2word"``, or attributes that you added. Labels are always left out, with
            a warning unless this has ``"labels"``.
        separately, sep_limit
            Have no effect: the topics can be memory-mapped from the one file.
        pickle_protocol : int
            For any attached object that only a pickle can hold.
        """
        ignored = [ignore] if isinstance(ignore, str) else ignore or ()
        state = self._saved_state(are_labels_ignored="labels" in ignored)
        model_state.leave_out(state, ignored, self.num_terms)
        model_file.write(fname, self, self._saved_as, state, pickle_protocol)

    @classmethod
    def load(cls, fname: Any, mmap: str | None = None) -> Self:
        """Open a saved model.

        This may unpickle: for a file that you do not trust, use `gensim_ot.load`.

        Parameters
        ----------
        fname : str, path or binary file
            What was given to `save`.
        mmap : {None, "r"}
            With ``"r"``, the tables of floats are memory-mapped, and shared between processes.

        Returns
        -------
        model
            It answers as the saved one did.
        """
        model = model_file.read(fname, mmap, trusted=True)
        if not isinstance(model, cls):
            found = type(model).__name__
            raise TypeError(
                f"{fname} holds a saved {found}, which {cls.__name__} cannot stand in for. "
                f"Open it with {found}.load, or train a new {cls.__name__}."
            )
        return model

    def __getstate__(self) -> dict[str, Any]:
        return self._saved_state(are_labels_ignored=False)

    def __copy__(self) -> Self:
        return self._twin(self._state())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self._twin(copy.deepcopy(self._state(), memo))

    def _twin(self, state: dict[str, Any]) -> Self:
        """Return a copy that stays in memory, and so may keep the labels."""
        twin = object.__new__(type(self))
        twin.__setstate__(state)
        twin._vector_source = self._vector_source
        if self._store.fit and twin._store.fit:
            twin._store.fit = replace(twin._store.fit, coder=self._store.fit.coder)
        return twin

    def _saved_state(self, are_labels_ignored: bool) -> dict[str, Any]:
        if self._store.fit and self._store.fit.coder:
            warn_of_what_is_left_out(self._store.fit.coder, are_labels_ignored)
        return self._state()

    def _state(self) -> dict[str, Any]:
        if self._unread is not None:
            return self._unread
        attributes = {k: v for k, v in vars(self).copy().items() if k not in _PARTS | _NOT_SAVED}
        fit = self._fitted if self._store.fit else None
        parts = attributes, self._seed, self._workers, self._seeds, self._options, fit
        return model_state.dump(self._saved_as, redacted(model_state.Parts(*parts)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "arrays" in state or "fit" not in state:  # the pickle that a saved file starts with
            self._store, self._unread = FitStore(), state
            return
        parts = model_state.load(self._saved_as, state)
        vars(self).update(parts.attributes)
        vars(self).pop("_unread", None)
        self._seed, self._workers, self._seeds = parts.seed, parts.workers, parts.seed_words
        self._options, self._store, self.callbacks = parts.options, FitStore(parts.fit), None
        self.random_state = np.random.RandomState(self._seed)

    def __setattr__(self, name: str, value: Any) -> None:
        # LdaModel.load goes on to assign the files that an older LdaModel left beside ours.
        if name not in ("id2word", "state") or sys._getframe(1).f_code is not _GENSIM_LOAD:
            super().__setattr__(name, value)

    def _load_specials(self, fname: str, mmap: str | None, *args: Any) -> None:
        """Finish what ``LdaModel.load`` has begun to open."""
        if self._unread is not None:
            model = type(self).load(fname, mmap)
            self.__class__, self.__dict__ = type(model), vars(model)

    def _save_specials(self, *args: Any) -> list[Any]:
        """Tell an object of gensim's that holds this model that pickling is enough."""
        return []
