"""Offers a topic model's calls as methods of `TextModel`, so that none is written twice.

Each method keeps its call's signature and docstring, for ``help``, editors and type checkers. It
looks the call up by name, since the model's own class may override it.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeVar, cast

from gensim_ot.models.topic_model import TopicModel

if TYPE_CHECKING:
    from gensim_ot.text.text_model import TextModel

Others = ParamSpec("Others")  # the parameters of a call that its method keeps
Result = TypeVar("Result", covariant=True)

# The parameters that a TextModel fills in
_MADE_FROM_TEXTS = ("corpus", "texts", "embeddings", "non_answers")
_TEXTS_ENTRY = "texts : iterable of str\n    Raw texts, or what `encode` has returned for them.\n"
# An entry in a NumPy docstring: some names, and then any type and the indented description.
_DOCSTRING_ENTRY = re.compile(
    r"^(?P<names>[\w*, ]+?)(?P<description>(?: : .*)?\n(?:    .*\n?)+)", re.MULTILINE
)


class TextCall(Protocol[Others, Result]):
    """What type checkers see of a method that `on_texts` has made."""

    def __call__(self, texts: Any, *args: Others.args, **kwargs: Others.kwargs) -> Result:
        """Take raw texts in place of the corpus."""


def on_texts(call: Callable[Concatenate[Any, Any, Others], Result]) -> TextCall[Others, Result]:
    """Return a method that takes raw ``texts`` for a call's corpus, texts and embeddings."""
    name = call.__name__
    signature = _signature_for_texts(call)
    call_parameters = inspect.signature(call).parameters

    @wraps(call)
    def method(self: TextModel, *args: Any, **kwargs: Any) -> Any:
        if not hasattr(self.model, name):
            raise AttributeError(f"{name} needs labels: fit with model_class=MedStcModel.")
        try:
            arguments = signature.bind(self, *args, **kwargs).arguments
        except TypeError as error:  # which does not name the call, as Python's own would
            raise TypeError(f"{type(self).__name__}.{name}(): {error}") from None
        del arguments["self"]
        encoded = self.encode(arguments.pop("texts"))
        if "texts" in call_parameters:
            arguments["texts"] = encoded.texts
        if "non_answers" in call_parameters:
            arguments["non_answers"] = encoded.non_answers
        model_call = getattr(self.model, name)
        return model_call(encoded.by_text, embeddings=encoded.embeddings, **arguments)

    method.__signature__ = signature  # type: ignore[attr-defined]
    method.__doc__ = _docstring_for_texts(call)
    return cast("TextCall[Others, Result]", method)


def on_topics(
    call: Callable[Concatenate[Any, Others], Result],
) -> Callable[Concatenate[Any, Others], Result]:
    """Return a method for a call that reads no documents."""

    @wraps(call)
    def method(self: TextModel, /, *args: Others.args, **kwargs: Others.kwargs) -> Result:
        return getattr(self.model, call.__name__)(*args, **kwargs)

    return method


def as_edit(
    call: Callable[Concatenate[Any, Others], TopicModel],
    wrap: Callable[[TextModel, TopicModel], TextModel],
) -> Callable[Concatenate[Any, Others], TextModel]:
    """Return a method for a call that makes a new model. `wrap` makes a `TextModel` of that."""

    @wraps(call)
    def method(self: TextModel, /, *args: Others.args, **kwargs: Others.kwargs) -> TextModel:
        return wrap(self, getattr(self.model, call.__name__)(*args, **kwargs))

    return method


def _signature_for_texts(call: Callable[..., Any]) -> inspect.Signature:
    """Return a call's signature, with ``texts`` in the place of the parameters made from them."""
    signature = inspect.signature(call)
    self_parameter, corpus, *others = signature.parameters.values()
    texts = corpus.replace(name="texts")
    kept = [parameter for parameter in others if parameter.name not in _MADE_FROM_TEXTS]
    return signature.replace(parameters=[self_parameter, texts, *kept])


def _docstring_for_texts(call: Callable[..., Any]) -> str:
    """Return a call's docstring, with ``texts`` in the place of the parameters made from them."""

    def rewritten(entry: re.Match[str]) -> str:
        names = entry["names"].split(", ")
        kept_names = [name for name in names if name not in _MADE_FROM_TEXTS]
        entries = _TEXTS_ENTRY if "corpus" in names else ""
        if kept_names:
            entries += ", ".join(kept_names) + entry["description"]
        return entries

    return _DOCSTRING_ENTRY.sub(rewritten, inspect.getdoc(call) or "")
