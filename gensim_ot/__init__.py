"""Fast optimal-transport and sparse topic models that replace gensim's ``LdaModel``.

The names in ``__all__``, and those in `gensim_ot.sklearn`, are the public interface. The other
modules are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from gensim_ot import _moved

__version__ = "0.4.0"
__all__ = [
    "ConvergenceWarning",
    "EntropicLdaModel",
    "GensimOtWarning",
    "LdaModel",
    "LdaMulticore",
    "MedStcModel",
    "OTLdaModel",
    "Preprocessor",
    "StcModel",
    "TextModel",
    "load",
    "read_texts",
    "search",
]

_moved.install()

if TYPE_CHECKING:
    from gensim_ot.app.files.reader import read_texts
    from gensim_ot.core.messages import ConvergenceWarning, GensimOtWarning
    from gensim_ot.models.entropic import EntropicLdaModel
    from gensim_ot.models.medstc import MedStcModel
    from gensim_ot.models.multicore import LdaMulticore
    from gensim_ot.models.otlda import LdaModel, OTLdaModel
    from gensim_ot.models.search import search
    from gensim_ot.models.stc import StcModel
    from gensim_ot.text.loading import load
    from gensim_ot.text.preprocessor import Preprocessor
    from gensim_ot.text.text_model import TextModel
else:
    # spaCy imports our component into every program that uses spaCy. Those should not have to
    # wait for gensim and numba, so each name is imported when it is first asked for.
    _HOMES = {
        "ConvergenceWarning": "core.messages",
        "EntropicLdaModel": "models.entropic",
        "GensimOtWarning": "core.messages",
        "LdaModel": "models.otlda",
        "LdaMulticore": "models.multicore",
        "MedStcModel": "models.medstc",
        "OTLdaModel": "models.otlda",
        "Preprocessor": "text.preprocessor",
        "StcModel": "models.stc",
        "TextModel": "text.text_model",
        "load": "text.loading",
        "read_texts": "app.files.reader",
        "search": "models.search",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
