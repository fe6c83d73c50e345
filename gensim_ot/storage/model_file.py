"""Saves a model to a file, and opens one of any class and any format."""

import contextlib
import pickle
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from gensim_ot.storage import container, format1
from gensim_ot.storage.container import DamagedError, SavedFile
from gensim_ot.storage.schema import MODELS
from gensim_ot.storage.values import NeedsPickleError, State

TextModelOpener = Callable[[State, bool], Any]
"""Makes a ``TextModel`` from its state, and from whether its file is trusted."""

_PICKLE_STARTS = (pickle.PROTO, pickle.GLOBAL)  # an object's first opcode, under any protocol


def write(target: Any, model: Any, name: str, state: State, pickle_protocol: int) -> None:
    """Save the state of a model that is of the named class, or of a user's subclass of it."""
    if type(model) is not _public_class(name):
        state = state | {"subclass": type(model)}
    container.write(target, name, state, stub=_stub(name), pickle_protocol=pickle_protocol)


def read(
    path: Any, mmap: str | None, trusted: bool, text_model: TextModelOpener | None = None
) -> Any:
    """Return the model in a file. If the file is `trusted`, that may be any pickled object.

    A ``TextModel`` belongs to a layer above this one, so a caller who takes one passes its opener.
    """
    with container.reading(path) as source:
        if source.prefix.startswith(format1.PREPROCESSOR_MARK):
            raise _not_a_model(source, "Preprocessor")
        if source.is_container:
            return _read_container(source, mmap, trusted, text_model)
        if trusted:
            return _read_pickle(source, mmap)
        if not source.prefix.startswith(_PICKLE_STARTS):
            raise DamagedError(source.name, "it does not start as one")
        raise NeedsPickleError(
            f"{source.name} is a pickle, as the files of format 1 (gensim-ot 0.1) and of gensim "
            "are, and opening it could run any code. If you trust it, open it with its class, as "
            "in OTLdaModel.load(path), and save it again."
        )


def restored(name: str, state: State) -> Any:
    """Return a model of the named class, from a state that another object's file held."""
    model: Any = object.__new__(_public_class(name))
    with _reporting_bad_state(f"Its {name}"):
        _fill(model, state)
    return model


def _stub(name: str) -> bytes:
    """Return the pickle of an empty model, with which a file starts.

    gensim's ``LdaModel.load`` unpickles it, and the empty model then opens the file itself. It is
    written by hand so that it fits into the container's prefix.
    """
    model_class = pickle.GLOBAL + f"{MODELS[name].module}\n{name}\n".encode()
    empty_model = model_class + pickle.EMPTY_TUPLE + pickle.NEWOBJ
    key = pickle.UNICODE + b"format\n"
    version = pickle.INT + f"{container.FORMAT}\n".encode()
    state = pickle.MARK + pickle.DICT + key + version + pickle.SETITEM
    return empty_model + state + pickle.BUILD + pickle.STOP


def _read_container(
    source: SavedFile, mmap: str | None, trusted: bool, text_model: TextModelOpener | None
) -> Any:
    try:
        name, state = source.read(trusted, mmap)
    except NeedsPickleError as error:
        raise NeedsPickleError(
            f"{source.name} holds {error}, which only a pickle can restore, and that could run "
            "any code. If you trust the file, open it with its class, as in OTLdaModel.load(path). "
            "To share a model, leave such objects out: model.save(path, ignore=[name])."
        ) from None
    if name == "TextModel" and text_model is not None:
        return text_model(state, trusted)
    if not isinstance(name, str) or name not in MODELS:
        raise _not_a_model(source, name)

    subclass = state.get("subclass") if trusted else None
    model = object.__new__(subclass or _public_class(name))
    with _reporting_bad_state(source.name):
        _fill(model, state)
    return model


def _read_pickle(source: SavedFile, mmap: str | None) -> Any:
    """Return any pickled object. A model of format 1 has its arrays after its pickle."""
    model = format1.unpickle(source)
    state_without_arrays = getattr(model, "_unread", None)
    if state_without_arrays:
        with _reporting_bad_state(source.name):
            _fill(model, format1.with_arrays(state_without_arrays, source, mmap))
    return model


def _fill(model: Any, state: State) -> None:
    """Give an empty model its state. One that is no more than a stub's is refused."""
    model.__setstate__(state)
    if vars(model).get("_unread"):
        raise ValueError("it has no content")


@contextlib.contextmanager
def _reporting_bad_state(name: str) -> Iterator[None]:
    """Report whatever a malformed state leads to as a `DamagedError`."""
    try:
        yield
    except (DamagedError, OSError):
        raise
    except (ValueError, LookupError, TypeError, AttributeError, MemoryError) as error:
        raise DamagedError(name, repr(error)) from error


def _public_class(name: str) -> type:
    return getattr(import_module(MODELS[name].module), name)


def _not_a_model(source: SavedFile, kind: str) -> TypeError:
    return TypeError(f"{source.name} holds a saved {kind}, not a model. Open it with {kind}.load.")
