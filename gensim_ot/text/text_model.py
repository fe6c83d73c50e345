"""`TextModel`: raw texts in, findings out."""

from __future__ import annotations

import copy
import io
import json
import logging
import warnings
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats
from gensim_ot.core.checks import one_of, whole_number
from gensim_ot.core.messages import counted, warn
from gensim_ot.models.calls.refitting import successor, take_over
from gensim_ot.models.for_texts import (
    known_seed_words,
    reads_rare_words,
    remember_labels,
    suggest_names,
    vectors_fingerprint,
)
from gensim_ot.models.medstc import MedStcModel
from gensim_ot.models.otlda import OTLdaModel
from gensim_ot.models.pretrained.encoder import Encoder, Record
from gensim_ot.models.pretrained.vector_sources import VectorSource, is_safe_to_open
from gensim_ot.models.saving import saved_state
from gensim_ot.models.topic_model import TopicModel
from gensim_ot.storage import container, model_file
from gensim_ot.text import languages
from gensim_ot.text.cutting import UNITS
from gensim_ot.text.delegation import on_texts, on_topics
from gensim_ot.text.describing import describe, newly_named, unnamed_topics
from gensim_ot.text.encoded import Encoded, Origin, spans_of
from gensim_ot.text.estimator import Estimator
from gensim_ot.text.language_model import Questions
from gensim_ot.text.preprocessing.options import as_texts
from gensim_ot.text.preprocessor import Preprocessor
from gensim_ot.text.rare_words import FittedSource, name_of, with_rare_words

if TYPE_CHECKING:
    from typing_extensions import Self

logger = logging.getLogger(__name__)

_FEW_TEXTS = 50


class TextModel(Estimator):
    """A `Preprocessor`, any sentence encoder and a topic model, kept in step.

    It is a scikit-learn transformer, and has the model's tables, edits, trends and plots.

    Parameters
    ----------
    num_topics : int, "auto", "broad" or "fine"
        The number of topics.
    language : str or spacy.Language, optional
        A name or a code, such as ``"German"`` or ``"de"``; ``"mixed"``; or a spaCy pipeline. By
        default English if the texts look English, and else mixed.
    encoder : str, path or object, optional
        A sentence encoder's name on the hub or its folder, or anything whose ``encode(texts)``
        returns a row per text. Every later call uses it.
    random_state : int, optional
        The seed.
    unit : {"auto", "text", "passage", "sentence"}
        What the model learns from. ``"auto"`` cuts texts of over 200 words into passages. A text's
        shares are then those of its passages, weighted by their length.
    model_class : type
        `OTLdaModel`, `StcModel`, `MedStcModel` or `EntropicLdaModel`.
    word_vectors : str, path or object, optional
        Pretrained vectors for `OTLdaModel`, such as ``"en_core_web_lg"`` or a sentence encoder's
        name. Every word that has one counts, even if it is too rare for the dictionary.
    stop_words : list of str
        More words to ignore.
    seed_topics : list of lists of str, optional
        Words to build the first topics around, in any form that the texts have.
    model_options, preprocessor_options : dict, optional
        Further arguments of the model's class, and of `Preprocessor`.

    Examples
    --------
    >>> texts = ["late parcel", "parcel lost", "invoice wrong", "second invoice"] * 15
    >>> topics = TextModel(2, "en").fit(texts)
    >>> topics.transform(["Where is my parcel?"]).shape
    (1, 2)
    """

    model_: Any
    preprocessor_: Any
    unit_: str = "text"
    codebook_: Mapping[Any, str] = {}
    _descriptions: Mapping[int, str] = {}  # users' own words, so never saved
    _encoder_record: Record | None = None  # of the encoder that the model was trained with
    _opened_encoder: Encoder | None = None
    _fitted_source: FittedSource | None = None
    word_vectors: Any = None  # which a pickle of release 0.3 lacks

    def __init__(
        self,
        num_topics: int | str = "auto",
        language: Any = None,
        encoder: Any = None,
        random_state: Any = 0,
        *,
        unit: str = "auto",
        model_class: type[TopicModel] = OTLdaModel,
        word_vectors: Any = None,
        stop_words: Iterable[str] = (),
        seed_topics: Any = None,
        model_options: Mapping[str, Any] | None = None,
        preprocessor_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.num_topics, self.language, self.encoder = num_topics, language, encoder
        self.random_state, self.unit, self.model_class = random_state, unit, model_class
        self.word_vectors, self.stop_words, self.seed_topics = word_vectors, stop_words, seed_topics
        self.model_options, self.preprocessor_options = model_options, preprocessor_options

    @property
    def model(self) -> Any:
        """The fitted gensim model."""
        return self._fitted("model_")

    @property
    def preprocessor(self) -> Preprocessor:
        """The fitted `Preprocessor`, whose dictionary is the model's."""
        return self._fitted("preprocessor_")

    # Learning. A call that fails changes nothing.

    def fit(self, texts: Iterable[str | None], y: Any = None) -> Self:
        """Learn the words and the topics.

        Parameters
        ----------
        texts : iterable of str
            A list, a generator or a column. None and NaN count as empty.
        y : iterable, optional
            A label per text, for `MedStcModel`. The other models ignore it.

        Returns
        -------
        self
        """
        self.fit_encode(texts, y)
        return self

    def fit_transform(self, texts: Iterable[str | None], y: Any = None) -> Floats:
        """Call `fit` and `transform`, and read and encode the texts only once."""
        return self.transform(self.fit_encode(texts, y))

    def fit_encode(self, texts: Iterable[str | None], y: Any = None) -> Encoded:
        """Call `fit` and `encode`, and read and encode the texts only once."""
        if not (isinstance(self.model_class, type) and issubclass(self.model_class, TopicModel)):
            raise TypeError("model_class must be one of gensim-ot's classes, such as StcModel.")
        raw, unit, vectors = _listed(texts), self._checked_unit(), self._opened_vectors()
        has_vectors = vectors is not None or "word_vectors" in (self.model_options or {})
        rare: list[list[str]] | None = [] if has_vectors else None  # the preprocessor fills it
        preprocessor = self._new_preprocessor(raw)
        passages = (spans := spans_of(raw, unit, preprocessor)).pieces(raw)
        sources = spans.texts if spans.are_cut else None
        _, dictionary, corpus = preprocessor._fit(passages, sources, rare)
        _check_size(Encoded(raw, spans, corpus, None), self.encoder is not None, self.num_topics)
        seeds = _as_counted(self.seed_topics, preprocessor)
        options = {
            "random_state": self.random_state,
            "seed_topics": seeds,
            **({"word_vectors": vectors} if vectors else {}),
            **(self.model_options or {}),
        }
        model = self.model_class(None, self.num_topics, dictionary, **options)
        corpus = with_rare_words(corpus, rare, model)
        encoder = None if self.encoder is None else Encoder.of(self.encoder)
        embeddings = encoder(preprocessor._spoken(passages)) if encoder else None
        record = encoder.record if encoder else None
        origin = Origin(dictionary.token2id, record, unit, vectors_fingerprint(model))
        encoded = Encoded(raw, spans, corpus, embeddings, origin)
        logger.info("Finding topics")
        model.update(corpus, embeddings=encoded.embeddings, **(given := _labels(model, y)))
        remember_labels(model, raw, given.get("labels"))
        self._descriptions = describe(model, encoded, preprocessor, range(model.num_topics))
        self.model_, self.preprocessor_, self.unit_ = model, preprocessor, unit
        self.codebook_, self._fitted_source = {}, FittedSource.of(model)
        self._opened_encoder, self._encoder_record = encoder, record
        return encoded

    def update(self, texts: Any, y: Any = None, **options: Any) -> Table:
        """Learn the new words of more texts, and update the model with them.

        Parameters
        ----------
        texts, y
            As for `fit`.
        **options
            Those of the model's ``update``, such as ``new_topics`` and ``half_life``.

        Returns
        -------
        Table
            The new themes, the surging words, and any topic whose meaning changed.
        """
        return self.update_encode(texts, y, **options)[0]

    def update_encode(self, texts: Any, y: Any = None, **options: Any) -> tuple[Table, Encoded]:
        """Call `update` and `encode`, and read and encode the texts only once."""
        model, raw, before = self.model, _listed(texts), self.model.names
        passages = (spans := spans_of(raw, self.unit_, self.preprocessor)).pieces(raw)
        if isinstance(texts, Encoded):
            embeddings = self.encode(texts).embeddings
        else:
            embeddings = self._embedded(self.preprocessor._spoken(passages))
        # On a copy, since the model may yet refuse them. The pipeline is shared.
        preprocessor = copy.deepcopy(self.preprocessor, {id(nlp := self.preprocessor.nlp): nlp})
        rare = self._room_for_rare_words()
        corpus = preprocessor._update(passages, spans.texts if spans.are_cut else None, rare).corpus
        corpus = with_rare_words(corpus, rare, model)
        given = _labels(model, y)
        documents = Encoded(raw, spans, corpus, embeddings).by_text
        changes = model.update(documents, embeddings=embeddings, **given, **options)
        remember_labels(model, raw, given.get("labels"))
        self.preprocessor_, model.id2word = preprocessor, preprocessor.dictionary
        encoded = Encoded(raw, spans, corpus, embeddings, self._origin)
        if changed := newly_named(model, before):
            found = describe(model, encoded, preprocessor, changed)
            self._descriptions = {**self._descriptions, **{k: found.get(k, "") for k in changed}}
        return changes, encoded

    def refit(self, texts: Any, y: Any = None, *, num_topics: int | str | None = None) -> Self:
        """Learn the words and the topics anew, and keep the topics' numbers, names and codes.

        Parameters
        ----------
        texts : iterable of str
            All the texts, old and new.
        y : iterable, optional
            A label per text, for `MedStcModel`. By default those that it has learned from.
        num_topics : int, "auto", "broad" or "fine", optional
            As for the model's ``refit``.

        Returns
        -------
        TextModel
            A new one, whose `refit_table` says what became of each topic. This one stays as it is.
        """
        return self.refit_encode(texts, y, num_topics=num_topics)[0]

    def refit_encode(
        self, texts: Any, y: Any = None, *, num_topics: int | str | None = None
    ) -> tuple[Self, Encoded]:
        """Call `refit` and the new model's `encode`, and encode the texts only once."""
        old = self.encode(texts)
        preprocessor = copy.copy(self.preprocessor)  # its settings; a fit replaces the rest
        rare = self._room_for_rare_words()
        sources = old.spans.texts if old.spans.are_cut else None
        _, dictionary, corpus = preprocessor._fit(old.passages, sources, rare)

        twin = object.__new__(type(self))
        model = successor(self.model, num_topics, dictionary)
        twin.__dict__ = vars(self) | {"model_": model, "preprocessor_": preprocessor}
        if num_topics is not None:
            twin.num_topics = num_topics
        new = old._replace(corpus=with_rare_words(corpus, rare, model), origin=twin._origin)
        _check_size(new, self._encoder_record is not None, model.num_topics)
        labels = _labels(model, y).get("labels")
        take_over(
            model,
            self.model,
            old.by_text,
            new.by_text,
            old.embeddings,
            labels,
            old.texts,
            keeps_count=num_topics is None,
        )

        named = model.snapshot().learned.names.shown
        unnamed = [topic for topic in range(model.num_topics) if topic not in named]
        twin._descriptions = describe(model, new, preprocessor, unnamed)
        names = model.names
        for row in model.refit_table:
            row["name"] = "" if row["topic"] is None else names[row["topic"]]
        return twin, new

    def label(
        self,
        texts: Any,
        labels: Any = None,
        codebook: Mapping[Any, str] | None = None,
        *,
        replace: bool = False,
    ) -> Self:
        """Learn your own codes for all the texts, from some labels, a codebook or both.

        The topics stay as they are. Then `predict`, `code_table` and `code_shares` answer.

        Parameters
        ----------
        texts : iterable of str
            The unlabelled ones are learned from too, so give them all.
        labels : list or mapping, optional
            As for the model's ``label``. They join the earlier ones, or replace them.
        codebook : mapping, optional
            A sentence about each code, by its name. It replaces any earlier one.
        replace : bool
            Start from these labels alone. Use it to give a loaded model its labels again.

        Returns
        -------
        self
        """
        book = self.codebook_ if codebook is None else codebook
        if not (isinstance(book, Mapping) and all(isinstance(own, str) for own in book.values())):
            raise TypeError('codebook must map names to sentences, as in {"Late": "A delay."}.')
        encoded, given = self.encode(texts), dict[str, Any]()
        if sentences := [f"{name}: {own}" if own else str(name) for name, own in book.items()]:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # the model refuses a sentence that it cannot read
                # Among conversations, "Late:" would be taken for a speaker.
                plain = [sentence.replace(":", ".") for sentence in sentences]
                bags = self.preprocessor.transform(plain).corpus
            given["codebook"] = dict(zip(book, bags, strict=True))
            given["codebook_embeddings"] = self._embedded(sentences)
        given |= {"texts": encoded.texts, "embeddings": encoded.embeddings, "replace": replace}
        self.model.label(encoded.by_text, labels, **given)
        self.codebook_ = dict(book)
        return self

    # Texts

    def encode(self, texts: Any) -> Encoded:
        """Return the texts as the model reads them, for several calls to share."""
        if isinstance(texts, Encoded):
            if texts.origin and not texts.origin.suits(self._origin):
                raise ValueError(
                    "These texts were encoded with another dictionary, encoder, unit or word "
                    "vectors, as before a new fit. Pass the texts themselves, or call encode "
                    "again."
                )
            return texts
        raw = _listed(texts)
        passages = (spans := spans_of(raw, self.unit_, self.preprocessor)).pieces(raw)
        corpus = self._bags(passages)
        embeddings = self._embedded(self.preprocessor._spoken(passages))
        return Encoded(raw, spans, corpus, embeddings, self._origin)

    def transform(self, texts: Any) -> Floats:
        """Return each text's share of each topic, as an array of texts by topics."""
        if not (encoded := self.encode(texts)).spans.are_cut:
            return self.model.transform(encoded.corpus, embeddings=encoded.embeddings)
        batches = self.model.snapshot(encoded.embeddings).mixtures(encoded.by_text)
        return np.concatenate([batch.shares for batch in batches]).astype(self.model.dtype)

    def passage_table(self, texts: Any, *, threshold: float = 0.0) -> Table:
        """Return a row per passage. A text that is not cut is one passage.

        Parameters
        ----------
        texts : iterable of str
            As for `fit`.
        threshold : float
            As for `assign`.

        Returns
        -------
        Table
            As from `document_table`, where ``document`` is the text's position. The passage's
            ``text`` is ``texts[document][start:stop]``.
        """
        encoded = self.encode(texts)
        given = {"threshold": threshold, "embeddings": encoded.embeddings}
        rows = zip(
            self.model.document_table(encoded.corpus, encoded.passages, **given),
            np.transpose(encoded.spans).tolist(),
            strict=True,
        )
        return Table(
            {"document": 0, "start": start, "stop": stop} | row | {"document": text}
            for row, (text, start, stop) in rows
        )

    # Topics

    def table(self, num_words: int = 10, texts: Any = None) -> Table:
        """Return all topics, largest first, as the model's ``table`` does.

        Each also has a ``description``: its most central short passage, among `texts` or those
        that it was learned from. That is never saved, so a loaded model needs `texts` for it.
        """
        if texts is None:
            table, descriptions = self.model.table(num_words), self._descriptions
        else:
            table = self.model.table(num_words, (encoded := self.encode(texts)).corpus)
            descriptions = describe(self.model, encoded)
        return Table(row | {"description": descriptions.get(row["topic"], "")} for row in table)

    def name_topics(self, texts: Any, llm: str | None = None, *, quotations: int = 3) -> None:
        """Name and describe anew, in place, the topics that you have not named yourself.

        Parameters
        ----------
        texts : iterable of str
            Texts of these topics. The names are their own phrases, as after `fit`.
        llm : str, optional
            A model of the ``llm`` library, which writes the names and descriptions instead. It is
            sent each topic's top words, its neighbours' names, and some of the texts. If it fails,
            nothing changes.
        quotations : int
            How many it is sent of each topic, of up to 300 characters each.
        """
        model, encoded = self.model, self.encode(texts)
        if llm is None:
            unnamed = unnamed_topics(model)
            self._descriptions = describe(model, encoded, self.preprocessor, unnamed)
            return
        found = Questions(model, encoded, whole_number("quotations", quotations, 0)).ask(llm)
        suggest_names(model, {topic: wording.name for topic, wording in found.items()})
        written = {topic: own.description for topic, own in found.items() if own.description}
        self._descriptions = {**self._descriptions, **written}

    def set_params(self, **params: Any) -> Self:
        """Change some of the constructor's arguments, and return self."""
        if "word_vectors" in params and self._fitted_source is not None:
            self._fitted_source = FittedSource(self._fitted_source.name)  # to be tried again
        return super().set_params(**params)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the topics' `names`, which are the columns of `transform`."""
        return np.array(self.model.names, object)

    def rename_topics(self, names: Any, *, texts: Any = None) -> None:
        """Name topics, in place. Tables and plots then show the names.

        Parameters
        ----------
        names : mapping, list or function
            As for the model's ``rename_topics``.
        texts : iterable of str, optional
            With them, a function's row has some ``examples`` of its topic.
        """
        if texts is None:
            self.model.rename_topics(names)
            return
        encoded = self.encode(texts)
        self.model.rename_topics(
            names, corpus=encoded.by_text, texts=encoded.texts, embeddings=encoded.embeddings
        )

    def split_topic(self, topic: int, texts: Any, into: int = 2) -> Self:
        """Divide a topic as the model's ``split_topic`` does, and name its parts from the texts.

        Parameters
        ----------
        topic : int
            Its number.
        texts : iterable of str
            Texts, of which the topic's own are clustered.
        into : int
            The number of parts.

        Returns
        -------
        TextModel
            A new one. See `origins`.
        """
        encoded = self.encode(texts)
        model = self.model.split_topic(topic, encoded.by_text, into, embeddings=encoded.embeddings)
        twin = self._edited(model)
        changed = newly_named(model, self.names)
        twin._descriptions = describe(model, encoded, self.preprocessor, changed)
        return twin

    @property
    def names(self) -> list[str]:
        """By topic: the name that you gave it, or else one made of its texts' own phrases."""
        return self.model.names

    @property
    def origins(self) -> list[list[int]]:
        """By topic: its numbers in the model that the latest edit or `refit` began with."""
        return self.model.origins

    @property
    def refit_table(self) -> Table:
        """What the `refit` that made this model did to the topics. It is not saved."""
        return self.model.refit_table

    @property
    def classes(self) -> list[Hashable]:
        """The codes, in the order of `predict_proba`'s columns."""
        return self.model.classes

    @property
    def uncovered_topics(self) -> list[int]:
        """The topics that have no labelled text, and are near no sentence of a codebook."""
        return self.model.uncovered_topics

    # The model's own calls

    hierarchy = on_topics(TopicModel.hierarchy)
    reduce_topics = on_topics(TopicModel.reduce_topics)
    merge_topics = on_topics(TopicModel.merge_topics)
    drop_topics = on_topics(TopicModel.drop_topics)
    align = on_topics(TopicModel.align)
    plot_topics = on_topics(TopicModel.plot_topics)
    plot_shares = on_topics(TopicModel.plot_shares)
    plot_hierarchy = on_topics(TopicModel.plot_hierarchy)
    plot_alignment = on_topics(TopicModel.plot_alignment)

    assign = on_texts(TopicModel.assign)
    typicality = on_texts(TopicModel.typicality)
    document_table = on_texts(TopicModel.document_table)
    representative_documents = on_texts(TopicModel.representative_documents)
    prevalence = on_texts(TopicModel.prevalence)
    words_by_group = on_texts(TopicModel.words_by_group)
    effects = on_texts(TopicModel.effects)
    changes = on_texts(TopicModel.changes)
    score_effects = on_texts(TopicModel.score_effects)
    stability = on_texts(TopicModel.stability)
    documents_to_label = on_texts(TopicModel.documents_to_label)
    predict = on_texts(TopicModel.predict)
    predict_proba = on_texts(TopicModel.predict_proba)
    code_table = on_texts(TopicModel.code_table)
    code_accuracy = on_texts(TopicModel.code_accuracy)
    code_shares = on_texts(TopicModel.code_shares)
    plot_prevalence = on_texts(TopicModel.plot_prevalence)
    plot_effects = on_texts(TopicModel.plot_effects)
    report = on_texts(TopicModel.report)
    decision_function = on_texts(MedStcModel.decision_function)

    # Saving and loading

    def save(self, path: Any, ignore: Collection[str] = ()) -> None:
        """Save as one file, for `gensim_ot.load`. If that fails, any earlier file stays as it was.

        Of an encoder, only its name, its prefix and one fixed sentence's embedding are saved. Of
        word vectors, only their name and those of the dictionary's words are. Of the arguments,
        only those that JSON can hold are.

        Parameters
        ----------
        path : str, path or binary file
            A name that ends in ``.gz`` or ``.bz2`` is compressed.
        ignore : collection of str
            Labels are always left out, with a warning unless this is ``["labels"]``.
        """
        self.preprocessor.save(preprocessor := io.BytesIO())
        arguments = self._saved_arguments()
        state = {
            "arguments": {name: value for name, value in arguments.items() if _is_plain(value)},
            "model": list(saved_state(self.model, "labels" in ignore)),
            "preprocessor": preprocessor.getvalue(),
            "encoder": self._encoder_record,
            "word_vectors": self._fitted_source and self._fitted_source.name,
            "unit": self.unit_,
            "codebook": dict(self.codebook_),
        }
        container.write(path, "TextModel", state)

    @classmethod
    def load(cls, path: Any, *, trusted: bool = False) -> Self:
        """Open a saved `TextModel`, as `gensim_ot.load` does.

        Parameters
        ----------
        path : str, path or binary file
            What was given to `save`.
        trusted : bool
            Also open one whose pipeline has custom components. That can run code from the file.

        Returns
        -------
        TextModel
        """
        if not isinstance(found := model_file.read(path, None, trusted, cls._restored), cls):
            raise TypeError(f"{path} holds a {type(found).__name__}. Open it with gensim_ot.load.")
        return found

    @classmethod
    def of(
        cls, model: Any, preprocessor: Any, encoder: Record | None = None, unit: str = "text"
    ) -> Self:
        """Join a fitted model and the `Preprocessor` that made its corpus.

        If the model had embeddings, give their encoder with ``set_params(encoder=...)``.
        """
        topics = cls(model.num_topics, unit=unit, model_class=type(model))
        topics.model_, topics.preprocessor_ = model, preprocessor
        topics.unit_ = one_of("unit", unit, UNITS)
        unknown = {"name": None, "probe": None} if model.snapshot().fit.embedding_head else None
        topics._encoder_record = encoder or unknown
        topics._fitted_source = FittedSource.of(model)
        return topics

    @classmethod
    def _restored(cls, state: dict[str, Any], trusted: bool) -> Self:
        model = model_file.restored(*state["model"])
        preprocessor = Preprocessor.load(io.BytesIO(state["preprocessor"]), trusted=trusted)
        model.id2word = preprocessor.dictionary
        arguments = state["arguments"] | {"encoder": None}  # `Encoder.again` decides on a file's
        topics = cls.of(model, preprocessor, state["encoder"], state["unit"])
        topics.codebook_ = state["codebook"]
        with_saved_vectors(topics.set_params(**arguments), state.get("word_vectors"))
        return topics

    def __getstate__(self) -> dict[str, Any]:
        unsaved = "_opened_encoder", "_descriptions"
        state = {name: value for name, value in vars(self).items() if name not in unsaved}
        return state | self._saved_arguments()

    def _saved_arguments(self) -> dict[str, Any]:
        """Leave out the words that a fit's dictionary lacks. A seed word may be a name."""
        arguments = self.get_params(deep=False)
        if not hasattr(self, "model_"):
            return arguments
        arguments["word_vectors"] = name_of(self.word_vectors)
        if self.model_options:
            options = self.model_options.items()
            arguments["model_options"] = {k: v for k, v in options if k != "word_vectors"}
        seeds = [list(words) for words in known_seed_words(self.model)]
        if self.seed_topics is not None:
            arguments["seed_topics"] = seeds
        if "seed_topics" in (self.model_options or {}):
            arguments["model_options"] = {**arguments["model_options"], "seed_topics": seeds}
        return arguments

    @property
    def _origin(self) -> Origin:
        word_ids = self.preprocessor.dictionary.token2id
        return Origin(word_ids, self._encoder_record, self.unit_, vectors_fingerprint(self.model))

    def _opened_vectors(self) -> VectorSource | None:
        """Open them before the texts are read, which may take long."""
        if self.word_vectors is None:
            return None
        if not issubclass(self.model_class, OTLdaModel):
            raise ValueError(
                f"{self.model_class.__name__} cannot use word_vectors. Leave them "
                "out, or use the default model."
            )
        return VectorSource.open(self.word_vectors)

    def _room_for_rare_words(self) -> list[list[str]] | None:
        """Return a list for the preprocessor to fill, if the model can read such words."""
        if self._fitted_source is not None:
            self._fitted_source.lend(self.word_vectors, self.model)
        return [] if reads_rare_words(self.model) else None

    def _bags(self, passages: list[str]) -> Any:
        rare = self._room_for_rare_words()
        corpus = self.preprocessor._transform(passages, rare).corpus
        return with_rare_words(corpus, rare, self.model)

    def _checked_unit(self) -> str:
        unit = one_of("unit", self.unit, UNITS)
        if not issubclass(self.model_class, MedStcModel):
            return unit
        if unit not in ("auto", "text"):
            raise ValueError(f"A label is a whole text's, so MedStcModel has no unit {unit!r}.")
        return "text"

    def _embedded(self, passages: list[str]) -> Floats | None:
        embedding_head = self.model.snapshot().fit.embedding_head
        if self._encoder_record is None:
            return None
        encoder = self._opened_encoder
        if encoder is None or not (self.encoder is encoder.given or self.encoder is encoder):
            encoder = Encoder.again(self._encoder_record, self.encoder, earlier=encoder)
        embeddings = (
            encoder(passages, len(embedding_head.projection.centre)) if embedding_head else None
        )
        if encoder is not self._opened_encoder and not self._encoder_record["probe"]:
            # Later encoders are held to this one, so the model must first get to refuse it.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # the call itself gives them
                corpus = self.preprocessor.transform(passages).corpus
                self.model.transform(corpus, embeddings=embeddings)
            self._encoder_record = encoder.record
        self._opened_encoder = encoder
        return embeddings

    def _new_preprocessor(self, texts: list[str]) -> Preprocessor:
        language = languages.guess_language(texts) if self.language is None else self.language
        options = {"extra_stop_words": self.stop_words, **(self.preprocessor_options or {})}
        try:
            preprocessor = Preprocessor(languages.pipeline_for(language), **options)
        except ImportError as error:  # spaCy's Japanese, Korean and Thai need a segmenter
            cure = "Or give language='mixed', which needs no package."
            raise ImportError(f"{error} {cure}") from error
        logger.info(
            "Counting words (language: %s)", languages.language_name(preprocessor.nlp.lang or "")
        )
        return preprocessor

    def _edited(self, model: Any) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = vars(self) | {"model_": model}
        old, origins = self._descriptions, enumerate(model.origins)
        twin._descriptions = {topic: old.get(own[0], "") for topic, own in origins}
        return twin


def sources_of(topics: TextModel) -> dict[str, Any]:
    """Return what the encoder and the word vectors can be opened by again."""
    vectors = topics._fitted_source
    return {"encoder": topics._encoder_record, "word_vectors": vectors and vectors.name}


def with_saved_vectors(topics: TextModel, name: str | None) -> None:
    """Take the name that a file gives, but open it only if that can run no code."""
    topics._fitted_source = None if name is None else FittedSource(name)
    topics.set_params(word_vectors=name if name and is_safe_to_open(name) else None)


def joined(topics: TextModel, parts: Sequence[Encoded], order: Sequence[int]) -> Encoded:
    """Take texts from several encoded parts, and count their words in the present dictionary."""
    return Encoded.joined(parts, order, topics._bags)


def _listed(texts: Any) -> list[str]:
    return texts.texts if isinstance(texts, Encoded) else list(as_texts(texts))


def _labels(model: TopicModel, y: Any) -> dict[str, Any]:
    return (
        {"labels": list(y) if isinstance(y, Iterator) else y}
        if isinstance(model, MedStcModel)
        else {}
    )


def _check_size(encoded: Encoded, has_encoder: bool, topics: int | str) -> None:
    texts = sum(map(bool, encoded.passages if has_encoder else encoded.corpus))
    usable = counted(texts, "usable passage" if encoded.spans.are_cut else "usable text")
    if isinstance(topics, int) and topics > texts:
        raise ValueError(f"{usable} cannot have {topics} topics. Lower num_topics.")
    if texts < _FEW_TEXTS:
        warn(f"With {usable}, the topics are largely down to chance.")


def _as_counted(seed_topics: Any, preprocessor: Preprocessor) -> Any:
    """Spell seed words as the dictionary does. The model refuses or warns of whatever is amiss."""

    def respelled(words: Any) -> Any:
        if not isinstance(words, (list, tuple)):
            return words
        found = preprocessor.transform(words).texts
        return [word for typed, own in zip(words, found, strict=True) for word in own or [typed]]

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return (
            list(map(respelled, seed_topics))
            if isinstance(seed_topics, (list, tuple))
            else seed_topics
        )


def _is_plain(value: Any) -> bool:
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        return False
    return True
