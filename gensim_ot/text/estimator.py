"""scikit-learn's conventions, without the second that importing it takes."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing_extensions import Self


class Estimator:
    """A transformer of strings, whose constructor only stores its arguments."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Change some of the constructor's arguments, and return self."""
        if unknown := params.keys() - (known := self.get_params().keys()):
            raise ValueError(f"There is no parameter {min(unknown)}. Use {', '.join(known)}.")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        given = (f"{k}={v!r}" for k, v in self.get_params().items() if v is not defaults[k].default)
        return f"{type(self).__name__}({', '.join(given)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        strings = InputTags(two_d_array=False, string=True)
        return Tags(None, TargetTags(required=False), TransformerTags([]), input_tags=strings)

    def _fitted(self, name: str) -> Any:
        if not hasattr(self, name):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(
                f"This {type(self).__name__} is not fitted. Call fit(texts) first."
            )
        return getattr(self, name)
