"""Opens pickles that name a class as an earlier release did, though it has moved since.

A pickle imports each class by its module and name. The old modules have no files. They are made
when a pickle asks for one, and hold only the classes that are listed here.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "compat.answers.AnswerFormat": "models.answers.AnswerFormat",
    "compat.answers.LazyAnswers": "models.answers.LazyAnswers",
    "compat.state.TopicState": "models.state.TopicState",
    "explore.stability.Stability": "analysis.stability.Stability",
    "explore.table.Table": "analysis.table.Table",
    "files.errors.ReadError": "app.files.errors.ReadError",
    "files.texts.Texts": "app.files.texts.Texts",
    "models.fit.TopicState": "models.state.TopicState",
    "pipeline.encoded.Encoded": "text.encoded.Encoded",
    "pipeline.text_model.TextModel": "text.text_model.TextModel",
    "selection.search.SearchResult": "models.search.SearchResult",
    "support.spans.Spans": "analysis.spans.Spans",
    # The parts of a Preprocessor that is not fitted, or whose pipeline only pickle can keep.
    "text.arguments.Options": "text.preprocessing.options.PreprocessorOptions",
    "text.phrases.Phrases": "text.preprocessing.phrase_matching.Phrases",
    "text.reading.Reader": "text.preprocessing.reading.TokenReader",
    "text.reading.Settings": "text.preprocessing.reading.ReaderSettings",
    "text.tagging.Lexicon": "text.preprocessing.tagging.Lexicon",
    "text.vocabulary.Vocabulary": "text.preprocessing.vocabulary.Vocabulary",
    "text.words.WordRules": "text.preprocessing.words.WordRules",
}


class MovedModules:
    """Makes the old modules. Python asks it last, for a module that it has found nowhere else."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Offer an old module, or the package that it was in."""
        modules = (f"gensim_ot.{old}".rpartition(".")[0] for old in MOVED)
        if not any(f"{module}.".startswith(f"{name}.") for module in modules):
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Let Python make an empty module."""

    def exec_module(self, module: ModuleType) -> None:
        """Fill it with the present classes, under their old names."""
        for old, new in MOVED.items():
            old_module, _, old_name = f"gensim_ot.{old}".rpartition(".")
            if old_module == module.__name__:
                new_module, _, new_name = f"gensim_ot.{new}".rpartition(".")
                setattr(module, old_name, getattr(import_module(new_module), new_name))


def install() -> None:
    """Let Python's import system find the old modules."""
    sys.meta_path.append(MovedModules())
