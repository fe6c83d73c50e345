"""The spaCy component ``"gensim_ot"``, which sets ``doc._.topics`` and ``token._.topics``.

spaCy imports this module into every program that makes a pipeline. So the top of it imports only
spaCy and the standard library.
"""

import copy
import io
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.util import minibatch

_FILE = "topics.bin"

Topics = list[tuple[int, float]]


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
        self.name, self.extension = name, extension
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
        self._model, self._preprocessor = model, copy.copy(preprocessor)

    def __call__(self, doc: Doc) -> Doc:
        """Set the topics of one document."""
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Set the topics of many documents, with one call of the model for each batch."""
        self._require_model()
        _add_extension(self.extension)  # other code may have taken it since
        for docs in minibatch(stream, batch_size):
            _annotate(docs, self._model, self._preprocessor, self.extension)
            yield from docs

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Return the model and the preprocessor as bytes."""
        from gensim_ot.storage import container

        state = {"model": self._model, "preprocessor": _saved(self._preprocessor)}
        if hasattr(self._model, "_saved_as"):  # gensim's own models need a pickle
            state["model"] = _saved(self._model)
        container.write(file := io.BytesIO(), "component", state)
        return file.getvalue()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "TopicComponent":
        """Take what `to_bytes` gave. This may unpickle, so use it on trusted data only."""
        from gensim_ot.storage import container, format1, model_file
        from gensim_ot.text.preprocessor import Preprocessor

        source = container.Source(io.BytesIO(data), f"The saved component {self.name!r}")
        state = source.read(trusted=True)[1] if source.is_container else format1.unpickle(source)
        model, saved = state["model"], state["preprocessor"]
        if isinstance(model, bytes):
            model = model_file.read(io.BytesIO(model), None, trusted=True)
        self._model, self._preprocessor = model, saved and Preprocessor.load(io.BytesIO(saved))
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Write `to_bytes` into a folder."""
        from gensim_ot.storage.opening import replacing

        data = self.to_bytes()
        Path(path).mkdir(parents=True, exist_ok=True)
        with replacing(Path(path, _FILE)) as file:
            file.write(data)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "TopicComponent":
        """Read what `to_disk` wrote. This may unpickle, so use it on trusted folders only."""
        return self.from_bytes(Path(path, _FILE).read_bytes())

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
    from gensim import utils

    from gensim_ot.text.preprocessor import Preprocessor

    if not hasattr(model, "get_document_topics"):
        raise TypeError(f"model must be a trained topic model; got {type(model).__name__}.")
    if not isinstance(preprocessor, Preprocessor):
        raise TypeError(
            "preprocessor must be the fitted Preprocessor that made the model's corpus; "
            f"got {type(preprocessor).__name__}."
        )
    ids, words = preprocessor.dictionary.token2id, model.id2word
    if words is None or isinstance(words, utils.FakeDict):
        agrees = model.num_terms == len(ids)
    else:
        agrees = all(words.get(i) == word for word, i in ids.items() if i < len(words))
    if not agrees:
        raise ValueError(
            "The model was trained on another dictionary than this preprocessor's. Pass the "
            "preprocessor that made its corpus, or train with id2word=preprocessor.dictionary."
        )
    model.get_document_topics([(0, 1)])  # an untrained model says so now


def _annotate(docs: list[Doc], model: Any, preprocessor: Any, extension: str) -> None:
    """Set an extension on each document and on each of its tokens."""
    from gensim_ot.text.preprocessing.diagnostics import trace

    ids, terms = preprocessor.dictionary.token2id, model.num_terms
    # The preprocessor may have been updated ahead of the model.
    traces = trace(preprocessor._fitted, [doc.text for doc in docs])
    kept = [[step for step in steps if ids.get(step.word, terms) < terms] for steps in traces]
    bags = [Counter(ids[step.word] for step in steps if step.counts) for steps in kept]
    answers = model.get_document_topics([sorted(bag.items()) for bag in bags], per_word_topics=True)
    for doc, steps, bag, (topics, _, parts) in zip(docs, kept, bags, answers, strict=True):
        doc._.set(extension, [(int(topic), float(share)) for topic, share in topics])
        starts, stops = [t.idx for t in doc], [t.idx + len(t) for t in doc]
        words_at, parts = defaultdict(list), dict(parts)
        for (start, stop), word, *_ in steps:
            for position in range(bisect_right(stops, start), bisect_left(starts, stop)):
                words_at[position].append(ids[word])
        for token in doc:
            shares, words = defaultdict[int, float](float), words_at[token.i]
            for word in words:  # several, for a token such as a merged entity
                for topic, part in parts.get(word, ()):
                    shares[int(topic)] += float(part) / (bag[word] * len(words))
            token._.set(extension, sorted(shares.items()))


def _saved(part: Any) -> bytes | None:
    if part is None:
        return None
    part.save(file := io.BytesIO())
    return file.getvalue()


def _add_extension(name: str) -> None:
    for kind in Doc, Token:
        if kind.has_extension(name) and not isinstance(kind.get_extension(name)[2], _Extension):
            raise ValueError(
                f"Other code already uses {kind.__name__}._.{name}. Choose another name for this "
                "component's: nlp.add_pipe('gensim_ot', config={'extension': 'themes'})."
            )
    for kind in Doc, Token:
        if not kind.has_extension(name):
            kind.set_extension(name, getter=(ours := _Extension(name)), setter=ours.set)


class _Extension:
    """A getter and a setter. A plain extension would come back from bytes as a tuple."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __call__(self, owner: Doc | Token) -> Topics:
        store, key = self._place(owner)
        return [(topic, share) for topic, share in store.get(key) or ()]

    def set(self, owner: Doc | Token, topics: Topics) -> None:
        store, key = self._place(owner)
        if topics:
            store[key] = topics
        else:
            store.pop(key, None)

    def _place(self, owner: Doc | Token) -> tuple[dict[Any, Any], tuple[Any, ...]]:
        """Use a plain extension's key, which ``Span.as_doc`` and ``Doc.from_docs`` move."""
        doc, start = (owner.doc, owner.idx) if isinstance(owner, Token) else (owner, None)
        return doc.user_data, ("._.", self._name, start, None)
