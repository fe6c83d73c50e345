"""`gensim_ot.load`, which opens a saved model or `TextModel` from anyone."""

from typing import Any

from gensim_ot.storage import model_file


def load(path: Any, mmap: str | None = None) -> Any:
    """Open a saved model or `TextModel`, without running any code from the file.

    Use it for models that other people send you. What only a pickle can restore is refused: a
    file of format 1, a subclass, or an object of some other class that was attached to the model.

    Parameters
    ----------
    path : str, path or binary file
        What was given to the model's ``save``.
    mmap : {None, "r"}
        With ``"r"``, arrays are memory-mapped, and shared between processes.

    Returns
    -------
    TextModel, OTLdaModel, StcModel, MedStcModel or EntropicLdaModel
        It answers as the saved one did.
    """
    return model_file.read(path, mmap, trusted=False, text_model=_restore_text_model)


def _restore_text_model(state: dict[str, Any], trusted: bool) -> Any:
    # A plain model needs none of this module's imports.
    from gensim_ot.text.text_model import TextModel, restored

    return restored(TextModel, state, trusted)
