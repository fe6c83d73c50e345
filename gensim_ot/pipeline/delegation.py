"""Offers a model's calls on raw texts, so that none is written twice."""

import inspect
from collections.abc import Callable
from typing import Any

from gensim_ot.models.findings import FindingsModel


def forwarded(name: str) -> property:
    """Return the model's attribute of that name."""
    summary = _summary(getattr(FindingsModel, name))
    return property(lambda self: getattr(self.model, name), doc=summary)


def on_texts(method: Callable[..., Any]) -> Callable[..., Any]:
    """Return a model's method with ``texts`` in place of its corpus, texts and embeddings.

    A model that it returns comes back as a `TextModel`.
    """
    name, parameters = method.__name__, inspect.signature(method).parameters
    signature = inspect.Signature(
        [
            parameter.replace(name="texts") if key == "corpus" else parameter
            for key, parameter in parameters.items()
            if key not in ("texts", "embeddings")
        ]
    )

    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        if not hasattr(model := self.model, name):
            raise AttributeError(f"{name} needs labels: fit with model_class=MedStcModel.")
        _, *bound = signature.bind(self, *args, **kwargs).arguments.items()
        arguments = dict(bound)
        arguments |= arguments.pop("options", {})
        encoded = None
        if (texts := arguments.pop("texts", None)) is not None:
            encoded = self.encode(texts)
            arguments["corpus"] = encoded.by_text
            if {"embeddings", "options"} & parameters.keys():
                arguments["embeddings"] = encoded.embeddings
            arguments |= {"texts": encoded.texts} if "texts" in parameters else {}
        found = getattr(model, name)(**arguments)
        return self._edited(found, encoded) if isinstance(found, FindingsModel) else found

    remark = "It takes raw ``texts`` in place of a corpus. " * ("corpus" in parameters)
    call.__doc__ = f"{_summary(method)}\n\n{remark}See the model's ``{name}``."
    call.__name__, call.__signature__ = name, signature  # type: ignore[attr-defined]
    return call


def _summary(member: Any) -> str:
    return (member.__doc__ or "").partition("\n")[0]
