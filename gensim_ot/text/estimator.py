"""scikit-learn's conventions for an estimator, without the second that importing it takes."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing_extensions import Self


class TextEstimator:
    """The base of a scikit-learn transformer of strings.

    A subclass's constructor only stores its arguments, each under its own name.
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Change some of the constructor's arguments, and return self."""
        known = self.get_params().keys()
        unknown = params.keys() - known
        if unknown:
            raise ValueError(f"There is no parameter {min(unknown)}. Use {', '.join(known)}.")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        parameters = inspect.signature(type(self)).parameters
        arguments = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if value is not parameters[name].default
        ]
        return f"{type(self).__name__}({', '.join(arguments)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=[]),
            input_tags=InputTags(two_d_array=False, string=True),
        )

    def _fitted(self, name: str) -> Any:
        """Return an attribute that `fit` sets, or raise scikit-learn's error."""
        if not hasattr(self, name):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(
                f"This {type(self).__name__} is not fitted. Call fit(texts) first."
            )
        return getattr(self, name)
