"""Opens pickles that name a class by the module which it had in an earlier release."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "gensim_ot.compat.answers": "gensim_ot.models.answers",
    "gensim_ot.compat.state": "gensim_ot.models.state",
    "gensim_ot.explore.stability": "gensim_ot.analysis.stability",
    "gensim_ot.explore.table": "gensim_ot.analysis.table",
    "gensim_ot.files.errors": "gensim_ot.app.files.errors",
    "gensim_ot.files.texts": "gensim_ot.app.files.texts",
    "gensim_ot.models.fit": "gensim_ot.models.state",
    "gensim_ot.pipeline.encoded": "gensim_ot.text.encoded",
    "gensim_ot.pipeline.text_model": "gensim_ot.text.text_model",
    "gensim_ot.selection.search": "gensim_ot.models.search",
    "gensim_ot.support.spans": "gensim_ot.analysis.spans",
}
_PACKAGES = {name.rpartition(".")[0] for name in MOVED} - {"gensim_ot.models"}


class MovedModules:
    """Python's import system asks this last, for a module that it has not found."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Offer a moved module, or the package that it was in."""
        if name not in MOVED and name not in _PACKAGES:
            return None
        return ModuleSpec(name, self, is_package=name in _PACKAGES)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Let Python make an empty one."""

    def exec_module(self, module: ModuleType) -> None:
        """Put the present module in its place."""
        if module.__name__ in MOVED:
            sys.modules[module.__name__] = import_module(MOVED[module.__name__])
