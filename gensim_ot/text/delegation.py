"""Offers a model's calls as methods of `TextModel`, so that none is written twice."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload

from gensim_ot.models.topic_model import TopicModel

if TYPE_CHECKING:
    from gensim_ot.text.text_model import TextModel

Others = ParamSpec("Others")
Result = TypeVar("Result", covariant=True)

_DOCUMENTS = "corpus", "texts", "embeddings"  # what a TextModel makes of its texts
_TEXTS = "texts : iterable of str\n    Raw texts, or what `encode` has returned for them.\n"
_PARAMETER = re.compile(r"^(?P<names>[\w*, ]+?)(?P<rest>(?: : .*)?\n(?:    .*\n?)+)", re.MULTILINE)


class TextCall(Protocol[Others, Result]):
    """What type checkers see of a method that `on_texts` has made."""

    def __call__(self, texts: Any, *args: Others.args, **kwargs: Others.kwargs) -> Result:
        """Take raw texts in place of the corpus."""


def on_texts(call: Callable[Concatenate[Any, Any, Others], Result]) -> TextCall[Others, Result]:
    """Return a method that takes ``texts`` in place of a call's corpus, texts and embeddings."""
    own, corpus, *others = inspect.signature(call).parameters.values()
    names = {parameter.name for parameter in others}
    kept = [parameter for parameter in others if parameter.name not in _DOCUMENTS]
    texts = corpus.replace(name="texts")
    signature = inspect.signature(call).replace(parameters=[own, texts, *kept])

    @wraps(call)
    def method(self: TextModel, *args: Any, **kwargs: Any) -> Any:
        if not hasattr(self.model, call.__name__):
            raise AttributeError(f"{call.__name__} needs labels: fit with model_class=MedStcModel.")
        arguments = signature.bind(self, *args, **kwargs).arguments
        del arguments["self"]
        encoded = self.encode(arguments.pop("texts"))
        if "texts" in names:
            arguments["texts"] = encoded.texts
        of_model = getattr(self.model, call.__name__)
        return of_model(encoded.by_text, embeddings=encoded.embeddings, **arguments)

    method.__signature__ = signature  # type: ignore[attr-defined]
    method.__doc__ = _docstring_for_texts(call)
    return cast("TextCall[Others, Result]", method)


@overload
def on_topics(
    call: Callable[Concatenate[Any, Others], TopicModel],
) -> Callable[Concatenate[Any, Others], TextModel]: ...
@overload
def on_topics(
    call: Callable[Concatenate[Any, Others], Result],
) -> Callable[Concatenate[Any, Others], Result]: ...
def on_topics(call: Callable[..., Any]) -> Callable[..., Any]:
    """Return a method for a call that reads no documents. An edit gives a new `TextModel`."""

    @wraps(call)
    def method(self: TextModel, *args: Any, **kwargs: Any) -> Any:
        result = call(self.model, *args, **kwargs)
        return self._edited(result) if isinstance(result, TopicModel) else result

    return method


def _docstring_for_texts(call: Callable[..., Any]) -> str:
    """Describe ``texts`` in place of the parameters that they replace."""

    def rewritten(entry: re.Match[str]) -> str:
        names = entry["names"].split(", ")
        kept = [name for name in names if name not in _DOCUMENTS]
        return (_TEXTS if "corpus" in names else "") + (", ".join(kept) + entry["rest"]) * bool(
            kept
        )

    return _PARAMETER.sub(rewritten, inspect.getdoc(call) or "")
