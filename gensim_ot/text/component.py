"""The spaCy component ``"gensim_ot"``, which sets ``doc._.topics`` and ``token._.topics``.

spaCy imports this module into every program that makes a pipeline. So the top of it imports only
spaCy and the standard library.
"""

import copy
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.util import minibatch

Topics = list[tuple[int, float]]  # each topic's number and share

_FILE_NAME = "topics.bin"  # in the component's folder


class TopicComponent:
    """Gives documents and their tokens a model's topics.

    The preprocessor reads each text again with its own pipeline. So the topics do not depend on
    how the surrounding pipeline splits, merges or tags the tokens.

    Parameters
    ----------
    name : str
        The component's name in its pipeline.
    extension : str
        The name of the attribute that it sets, as in ``doc._.topics``.
    """

    def __init__(self, name: str = "gensim_ot", extension: str = "topics") -> None:
        self.name = name
        self.extension = extension
        self._model: Any = None
        self._preprocessor: Any = None
        _add_extension(extension)

    def initialize(
        self,
        get_examples: Any = None,
        *,
        nlp: Any = None,
        model: Any = None,
        preprocessor: Any = None,
    ) -> None:
        """Hand over a trained model, and the preprocessor that made its corpus.

        Parameters
        ----------
        get_examples, nlp
            What ``Language.initialize`` passes. They are not used.
        model : gensim.models.LdaModel
            One of this package's models, or gensim's own.
        preprocessor : Preprocessor
            Fitting it again later does not change the component, but updating it does.
        """
        if model is None and preprocessor is None:  # nlp.initialize() calls every component
            self._require_model()
            return
        _check_pair(model, preprocessor)
        self._model = model
        self._preprocessor = copy.copy(preprocessor)

    def __call__(self, doc: Doc) -> Doc:
        """Set the topics of one document."""
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Set the topics of many documents, with one call of the model for each batch."""
        from gensim_ot.text.token_topics import set_topics

        self._require_model()
        _add_extension(self.extension)  # other code may have taken it since
        for docs in minibatch(stream, batch_size):
            set_topics(docs, self._model, self._preprocessor, self.extension)
            yield from docs

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Return the model and the preprocessor as bytes."""
        from gensim_ot.models.topic_model import TopicModel
        from gensim_ot.storage import container

        model = self._model
        if isinstance(model, TopicModel):  # gensim's own models are pickled by the container
            model = _saved_bytes(model)
        preprocessor = None if self._preprocessor is None else _saved_bytes(self._preprocessor)
        file = io.BytesIO()
        container.write(file, "component", {"model": model, "preprocessor": preprocessor})
        return file.getvalue()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "TopicComponent":
        """Take what `to_bytes` gave. This may unpickle, so use it on trusted data only."""
        from gensim_ot.storage import container, format1, model_file
        from gensim_ot.text.preprocessor import Preprocessor

        source = container.SavedFile(io.BytesIO(data), f"The saved component {self.name!r}")
        if source.is_container:
            _, state = source.read(trusted=True)
        else:
            state = format1.unpickle(source)

        model = state["model"]
        if isinstance(model, bytes):
            model = model_file.read(io.BytesIO(model), None, trusted=True)
        preprocessor = state["preprocessor"]
        if preprocessor is not None:
            preprocessor = Preprocessor.load(io.BytesIO(preprocessor))
        self._model = model
        self._preprocessor = preprocessor
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Write `to_bytes` into a folder."""
        from gensim_ot.storage.opening import replacing

        data = self.to_bytes()
        Path(path).mkdir(parents=True, exist_ok=True)
        with replacing(Path(path, _FILE_NAME)) as file:
            file.write(data)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "TopicComponent":
        """Read what `to_disk` wrote. This may unpickle, so use it on trusted folders only."""
        return self.from_bytes(Path(path, _FILE_NAME).read_bytes())

    def _require_model(self) -> None:
        if self._model is None:
            raise ValueError(
                f"The component {self.name!r} has no model. Call nlp.get_pipe({self.name!r})"
                ".initialize(model=model, preprocessor=preprocessor) first."
            )


@Language.factory(
    "gensim_ot", default_config={"extension": "topics"}, assigns=["doc._.topics", "token._.topics"]
)
def make_component(nlp: Language, name: str, extension: str = "topics") -> TopicComponent:
    """Make the component for ``nlp.add_pipe("gensim_ot")``; its `initialize` takes the model."""
    return TopicComponent(name, extension)


def _check_pair(model: Any, preprocessor: Any) -> None:
    """Refuse a model whose ids mean other words than the preprocessor's."""
    from gensim_ot.text.preprocessor import Preprocessor

    if not hasattr(model, "get_document_topics"):
        raise TypeError(f"model must be a trained topic model; got {type(model).__name__}.")
    if not isinstance(preprocessor, Preprocessor):
        raise TypeError(
            "preprocessor must be the fitted Preprocessor that made the model's corpus; "
            f"got {type(preprocessor).__name__}."
        )
    if not _has_same_words(model, preprocessor.dictionary.token2id):
        raise ValueError(
            "The model was trained on another dictionary than this preprocessor's. Pass the "
            "preprocessor that made its corpus, or train with id2word=preprocessor.dictionary."
        )
    model.get_document_topics([(0, 1)])  # an untrained model says so now


def _has_same_words(model: Any, word_ids: dict[str, int]) -> bool:
    """Tell whether a model's ids mean these words, of which it may not have the latest."""
    from gensim import utils

    words = model.id2word
    if words is None or isinstance(words, utils.FakeDict):
        return model.num_terms == len(word_ids)
    return all(
        words.get(word_id) == word for word, word_id in word_ids.items() if word_id < len(words)
    )


def _saved_bytes(model_or_preprocessor: Any) -> bytes:
    file = io.BytesIO()
    model_or_preprocessor.save(file)
    return file.getvalue()


def _add_extension(name: str) -> None:
    """Add ``doc._.name`` and ``token._.name``, unless other code has either."""
    for owner in Doc, Token:
        if not owner.has_extension(name):
            continue
        _, _, getter, _ = owner.get_extension(name)
        if not isinstance(getter, _TopicsExtension):
            raise ValueError(
                f"Other code already uses {owner.__name__}._.{name}. Choose another name for this "
                "component's: nlp.add_pipe('gensim_ot', config={'extension': 'themes'})."
            )
    for owner in Doc, Token:
        if not owner.has_extension(name):
            extension = _TopicsExtension(name)
            owner.set_extension(name, getter=extension, setter=extension.set)


class _TopicsExtension:
    """The getter and the setter of a document's or a token's topics.

    A plain extension's list would come back from bytes as a tuple.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __call__(self, owner: Doc | Token) -> Topics:
        user_data, key = self._location(owner)
        return [(topic, share) for topic, share in user_data.get(key) or ()]

    def set(self, owner: Doc | Token, topics: Topics) -> None:
        user_data, key = self._location(owner)
        if topics:
            user_data[key] = topics
        else:
            user_data.pop(key, None)

    def _location(self, owner: Doc | Token) -> tuple[dict[Any, Any], tuple[Any, ...]]:
        """Return where a plain extension is kept, so that ``Doc.from_docs`` and others move it."""
        if isinstance(owner, Token):
            return owner.doc.user_data, ("._.", self._name, owner.idx, None)
        return owner.user_data, ("._.", self._name, None, None)
