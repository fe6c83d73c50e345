"""Saves and opens models, of any class and any format."""

import pickle
from collections.abc import Callable
from importlib import import_module
from typing import Any

from gensim_ot.storage import container, format1
from gensim_ot.storage.container import DamagedError, Source
from gensim_ot.storage.schema import MODELS
from gensim_ot.storage.values import NeedsPickleError

Opener = Callable[[dict[str, Any], bool], Any]  # from a state, and whether it is trusted
_PICKLE_STARTS = pickle.PROTO, pickle.GLOBAL


def write(target: Any, model: Any, name: str, state: dict[str, Any], pickle_protocol: int) -> None:
    """Save the state of a model that is of the named class, or of a user's subclass of it."""
    if type(model) is not _public_class(name):
        state = state | {"subclass": type(model)}
    # LdaModel.load unpickles this, and so gets an empty model, which then opens the file itself.
    stub = b"c%b\n%b\n)\x81(dVformat\nI%d\nsb."
    names = MODELS[name].module.encode(), name.encode()
    container.write(target, name, state, stub % (*names, container.FORMAT), pickle_protocol)


def restored(name: str, state: dict[str, Any]) -> Any:
    """Return a model of the named class, from its state."""
    model: Any = object.__new__(_public_class(name))
    _restore(model, lambda: state, f"Its {name}")
    return model


def read(path: Any, mmap: str | None, trusted: bool, text_model: Opener | None = None) -> Any:
    """Return what a file holds. If it is `trusted`, that may be anything that was pickled."""
    with container.reading(path) as source:
        if source.prefix.startswith(format1.PREPROCESSOR_MARK):
            raise _other_kind(source, "Preprocessor")
        if source.is_container:
            return _read_container(source, mmap, trusted, text_model)
        if trusted:
            model = format1.unpickle(source)
            if state := getattr(model, "_unread", None):
                _restore(model, lambda: format1.with_arrays(state, source, mmap), source.name)
            return model
        if not source.prefix.startswith(_PICKLE_STARTS):
            raise DamagedError(source.name, "it does not start as one")
        raise NeedsPickleError(
            f"{source.name} is a pickle, as the files of format 1 (gensim-ot 0.1) and of gensim "
            "are, and opening it could run any code. If you trust it, open it with its class, as "
            "in OTLdaModel.load(path), and save it again."
        )


def _read_container(
    source: Source, mmap: str | None, trusted: bool, text_model: Opener | None
) -> Any:
    try:
        name, state = source.read(trusted, mmap)
    except NeedsPickleError as error:
        raise NeedsPickleError(
            f"{source.name} holds {error}, which only a pickle can restore, and that could run "
            "any code. If you trust the file, open it with its class, as in OTLdaModel.load(path). "
            "To share a model, leave such objects out: model.save(path, ignore=[name])."
        ) from None
    if name == "TextModel" and text_model:
        return text_model(state, trusted)
    if name not in list(MODELS):
        raise _other_kind(source, name)
    subclass = state.get("subclass") if trusted else None
    model = object.__new__(subclass or _public_class(name))
    _restore(model, lambda: state, source.name)
    return model


def _restore(model: Any, state: Any, name: str) -> None:
    try:
        model.__setstate__(state())
        if vars(model).get("_unread"):
            raise ValueError("it has no content")
    except (DamagedError, OSError):
        raise
    except (ValueError, LookupError, TypeError, AttributeError, MemoryError) as error:
        raise DamagedError(name, repr(error)) from error


def _public_class(name: str) -> type:
    return getattr(import_module(MODELS[name].module), name)


def _other_kind(source: Source, kind: str) -> TypeError:
    return TypeError(f"{source.name} holds a saved {kind}, not a model. Open it with {kind}.load.")
