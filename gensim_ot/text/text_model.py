"""`TextModel`: a preprocessor, any encoder and a topic model, which together read raw texts.

Each call cuts the texts into passages, sets non-answers aside, embeds the passages and counts their
words, and then hands the result, an `Encoded`, to the model. The functions after the class are for
the rest of the package.
"""

from __future__ import annotations

import copy
import io
import logging
import warnings
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from gensim_ot.analysis.spans import Spans
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats
from gensim_ot.core.checks import one_of, whole_number
from gensim_ot.models.calls.refitting import train_in_place_of, untrained_like
from gensim_ot.models.for_texts import (
    reads_rare_words,
    remember_labels,
    suggest_names,
    vectors_fingerprint,
)
from gensim_ot.models.medstc import MedStcModel
from gensim_ot.models.otlda import OTLdaModel
from gensim_ot.models.pretrained.encoder import Encoder, EncoderRecord
from gensim_ot.models.pretrained.vector_sources import VectorSource, is_safe_to_open
from gensim_ot.models.saving import saved_state
from gensim_ot.models.snapshot import KeptCorpus
from gensim_ot.models.topic_model import TopicModel
from gensim_ot.storage import container, model_file
from gensim_ot.text import fit_inputs
from gensim_ot.text.codebooks import check_codebook, codebook_bags, codebook_texts
from gensim_ot.text.cutting import UNITS
from gensim_ot.text.delegation import as_edit, on_texts, on_topics
from gensim_ot.text.describing import describe, newly_named, unnamed_topics
from gensim_ot.text.encoded import Encoded, Origin, source_texts, unread, with_embeddings
from gensim_ot.text.estimator import TextEstimator
from gensim_ot.text.language_model import NamingPrompts
from gensim_ot.text.non_answers.rule import NonAnswerRule
from gensim_ot.text.preprocessor import Preprocessor, fit_vocabulary, vocabulary_of
from gensim_ot.text.rare_words import FittedSource, with_rare_words
from gensim_ot.text.saved_arguments import only_json, without_unknown_words

if TYPE_CHECKING:
    from typing_extensions import Self

logger = logging.getLogger(__name__)

AnyTextModel = TypeVar("AnyTextModel", bound="TextModel")


class TextModel(TextEstimator):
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
    non_answers : list of str
        More replies that only decline to answer, such as ``"see above"``. Like "n/a" and "don't
        know", they shape no topic and get none. ``encode(texts).non_answers`` says which they are.
    keep_non_answers : bool
        Read such replies as any other text.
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

    # What a fit sets. Pickles hold these names.
    model_: Any
    preprocessor_: Any
    unit_: str = "text"
    codebook_: Mapping[Any, str] = {}
    _encoder_record: EncoderRecord | None = None  # of the encoder that the model was trained with
    _fitted_source: FittedSource | None = None  # of the word vectors that it was trained with
    _non_answer_rule: NonAnswerRule = NonAnswerRule()
    # These two are never saved.
    _descriptions: Mapping[int, str] = {}  # by topic; they are the user's own words
    _opened_encoder: Encoder | None = None

    # Arguments that a pickle of release 0.3 lacks
    word_vectors: Any = None
    non_answers: Iterable[str] = ()
    keep_non_answers: bool = False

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
        non_answers: Iterable[str] = (),
        keep_non_answers: bool = False,
        seed_topics: Any = None,
        model_options: Mapping[str, Any] | None = None,
        preprocessor_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.num_topics = num_topics
        self.language = language
        self.encoder = encoder
        self.random_state = random_state
        self.unit = unit
        self.model_class = model_class
        self.word_vectors = word_vectors
        self.stop_words = stop_words
        self.non_answers = non_answers
        self.keep_non_answers = keep_non_answers
        self.seed_topics = seed_topics
        self.model_options = model_options
        self.preprocessor_options = preprocessor_options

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
        fit_inputs.check_model_class(self.model_class)
        raw_texts = fit_inputs.listed_texts(texts)
        unit = fit_inputs.checked_unit(self.unit, self.model_class)
        rule = NonAnswerRule.of_arguments(self.non_answers, self.keep_non_answers)
        # Opened first, so that a wrong name fails before the long work begins.
        vectors = fit_inputs.opened_vectors(self.word_vectors, self.model_class)
        preprocessor = fit_inputs.new_preprocessor(
            raw_texts, self.language, self.stop_words, self.preprocessor_options, rule
        )

        # 1. Cut the texts into passages, and learn their words.
        encoded = unread(raw_texts, unit, preprocessor, rule)
        model, encoded = self._learn_words(encoded, preprocessor, vectors)

        # 2. Embed the passages. That is slow, so it comes after all that may be refused.
        encoder = None
        encoder_record = None
        if self.encoder is not None:
            encoder = Encoder.of(self.encoder)
            spoken = vocabulary_of(preprocessor).without_speakers(encoded.passages_to_read)
            found_by_words = encoded.non_answers
            encoded = with_embeddings(encoded, encoder(spoken), encoder, rule)
            encoder_record = encoder.record
            if encoded.non_answers != found_by_words:  # the dictionary has the others' words
                model, encoded = self._learn_words(encoded, preprocessor, vectors)
        word_ids = preprocessor.dictionary.token2id
        origin = Origin(word_ids, encoder_record, unit, vectors_fingerprint(model), rule)
        encoded = encoded._replace(origin=origin)

        # 3. Train the model, and name its topics.
        logger.info("Finding topics")
        label_arguments = fit_inputs.label_arguments(model, y)
        model.update(encoded.corpus, embeddings=encoded.embeddings, **label_arguments)
        remember_labels(model, raw_texts, label_arguments.get("labels"))
        descriptions = describe(model, encoded, preprocessor, range(model.num_topics))

        self.model_ = model
        self.preprocessor_ = preprocessor
        self.unit_ = unit
        self.codebook_ = {}
        self._encoder_record = encoder_record
        self._fitted_source = FittedSource.of(model)
        self._non_answer_rule = rule
        self._descriptions = descriptions
        self._opened_encoder = encoder
        return encoded

    def _learn_words(
        self, encoded: Encoded, preprocessor: Preprocessor, vectors: VectorSource | None
    ) -> tuple[Any, Encoded]:
        """Fit a preprocessor. Return an untrained model of its words, and the texts with theirs."""
        fit_inputs.check_some_answer(encoded)
        has_vectors = vectors is not None or "word_vectors" in (self.model_options or {})
        counted = fit_vocabulary(
            preprocessor, encoded.passages_to_read, source_texts(encoded.spans), has_vectors
        )
        encoded = encoded._replace(corpus=KeptCorpus(counted.counts))
        fit_inputs.check_enough_texts(encoded, self.encoder is not None, self.num_topics)
        model = self._untrained_model(preprocessor, vectors)
        return model, encoded._replace(corpus=with_rare_words(counted, model))

    def _untrained_model(self, preprocessor: Preprocessor, vectors: VectorSource | None) -> Any:
        """Return the model that the arguments ask for, with a fitted preprocessor's dictionary."""
        options = {
            "random_state": self.random_state,
            "seed_topics": fit_inputs.respelled_seed_topics(self.seed_topics, preprocessor),
        }
        if vectors is not None:
            options["word_vectors"] = vectors
        options.update(self.model_options or {})
        return self.model_class(None, self.num_topics, preprocessor.dictionary, **options)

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
        changes, _ = self.update_encode(texts, y, **options)
        return changes

    def update_encode(self, texts: Any, y: Any = None, **options: Any) -> tuple[Table, Encoded]:
        """Call `update` and `encode`, and read and encode the texts only once."""
        model = self.model
        earlier_names = model.names
        encoded = self.encode(texts) if isinstance(texts, Encoded) else self._uncounted(texts)
        if fit_inputs.has_only_non_answers(encoded):  # which is nothing to learn, and no mistake
            return Table(), self._counted(encoded)

        # A copy learns the words, since the model may yet refuse the texts. It shares the pipeline.
        nlp = self.preprocessor.nlp
        preprocessor = copy.deepcopy(self.preprocessor, memo={id(nlp): nlp})
        keep_rare_words = self._attach_word_vectors()
        counted = vocabulary_of(preprocessor).update(
            encoded.passages_to_read, source_texts(encoded.spans), keep_rare_words
        )
        encoded = encoded._replace(corpus=with_rare_words(counted, model))

        label_arguments = fit_inputs.label_arguments(model, y)
        changes = model.update(
            encoded.by_text, embeddings=encoded.embeddings, **label_arguments, **options
        )
        remember_labels(model, encoded.texts, label_arguments.get("labels"))
        self.preprocessor_ = preprocessor
        model.id2word = preprocessor.dictionary
        encoded = encoded._replace(origin=self._origin)

        changed_topics = newly_named(model, earlier_names)
        if changed_topics:
            descriptions = describe(model, encoded, preprocessor, changed_topics)
            new_descriptions = {topic: descriptions.get(topic, "") for topic in changed_topics}
            self._descriptions = {**self._descriptions, **new_descriptions}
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
        refitted, _ = self.refit_encode(texts, y, num_topics=num_topics)
        return refitted

    def refit_encode(
        self, texts: Any, y: Any = None, *, num_topics: int | str | None = None
    ) -> tuple[Self, Encoded]:
        """Call `refit` and the new model's `encode`, and encode the texts only once."""
        old = self.encode(texts)
        fit_inputs.check_some_answer(old)
        preprocessor = copy.copy(self.preprocessor)  # for its options; the fit replaces the rest
        keep_rare_words = self._attach_word_vectors()
        counted = fit_vocabulary(
            preprocessor, old.passages_to_read, source_texts(old.spans), keep_rare_words
        )

        model = untrained_like(self.model, num_topics, preprocessor.dictionary)
        refitted = self._with_model(model)
        refitted.preprocessor_ = preprocessor
        if num_topics is not None:
            refitted.num_topics = num_topics
        new = old._replace(corpus=with_rare_words(counted, model), origin=refitted._origin)
        fit_inputs.check_enough_texts(new, self._encoder_record is not None, model.num_topics)

        labels = fit_inputs.label_arguments(model, y).get("labels")
        train_in_place_of(
            model,
            self.model,
            old.by_text,
            new.by_text,
            old.embeddings,
            labels,
            old.texts,
            keeps_count=num_topics is None,
        )

        # Name the topics that took over no name, and show those names in the table too.
        inherited_names = model.snapshot().learned.names.shown
        unnamed = [topic for topic in range(model.num_topics) if topic not in inherited_names]
        refitted._descriptions = describe(model, new, preprocessor, unnamed)
        names = model.names
        for row in model.refit_table:
            row["name"] = "" if row["topic"] is None else names[row["topic"]]
        return refitted, new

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
        if codebook is None:
            codebook = self.codebook_
        check_codebook(codebook)
        encoded = self.encode(texts)
        bags = None
        codebook_embeddings = None
        if codebook:
            bags = codebook_bags(codebook, self.preprocessor)
            codebook_embeddings = self._embed(codebook_texts(codebook))
        self.model.label(
            encoded.by_text,
            labels,
            codebook=bags,
            codebook_embeddings=codebook_embeddings,
            texts=encoded.texts,
            embeddings=encoded.embeddings,
            replace=replace,
        )
        self.codebook_ = dict(codebook)
        return self

    # Texts

    def encode(self, texts: Any) -> Encoded:
        """Return the texts as the model reads them, for several calls to share."""
        if not isinstance(texts, Encoded):
            return self._counted(self._uncounted(texts))
        if texts.origin is None:
            return texts
        if not texts.origin.suits(self._origin):
            raise ValueError(
                "These texts were encoded with another dictionary, encoder, unit, word vectors "
                "or non-answers, as before a new fit. Pass the texts themselves, or call "
                "encode again."
            )
        has_learned_words = len(texts.origin.word_ids) < len(self._origin.word_ids)
        return self._counted(texts) if has_learned_words else texts

    def transform(self, texts: Any) -> Floats:
        """Return each text's share of each topic, as an array of texts by topics."""
        encoded = self.encode(texts)
        if not encoded.spans.are_cut:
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
        by_passage = self.model.document_table(
            encoded.corpus, encoded.passages, threshold=threshold, embeddings=encoded.embeddings
        )
        spans = np.transpose(encoded.spans).tolist()
        rows = []
        for row, (text, start, stop) in zip(by_passage, spans, strict=True):
            del row["document"]  # which is the position of the passage
            rows.append({"document": text, "start": start, "stop": stop} | row)
        return Table(rows)

    # Topics

    def table(self, num_words: int = 10, texts: Any = None) -> Table:
        """Return all topics, largest first, as the model's ``table`` does.

        Each also has a ``description``: its most central short passage, among `texts` or those
        that it was learned from. That is never saved, so a loaded model needs `texts` for it.
        """
        if texts is None:
            table = self.model.table(num_words)
            descriptions = self._descriptions
        else:
            encoded = self.encode(texts)
            table = self.model.table(num_words, encoded.corpus)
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
        model = self.model
        encoded = self.encode(texts)
        if llm is None:
            self._descriptions = describe(model, encoded, self.preprocessor, unnamed_topics(model))
            return

        prompts = NamingPrompts(model, encoded, whole_number("quotations", quotations, 0))
        wordings = prompts.ask(llm)
        suggest_names(model, {topic: wording.name for topic, wording in wordings.items()})
        descriptions = dict(self._descriptions)
        for topic, wording in wordings.items():
            if wording.description:
                descriptions[topic] = wording.description
        self._descriptions = descriptions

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
        edited = self._edited(model)
        parts = newly_named(model, self.names)
        edited._descriptions = describe(model, encoded, self.preprocessor, parts)
        return edited

    def _edited(self, model: TopicModel) -> Self:
        """Return a `TextModel` of an edited model. A topic keeps its first origin's description."""
        edited = self._with_model(model)
        edited._descriptions = {
            topic: self._descriptions.get(origins[0], "")
            for topic, origins in enumerate(model.origins)
        }
        return edited

    def _with_model(self, model: TopicModel) -> Self:
        """Return a shallow copy that has another model."""
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self))
        duplicate.model_ = model
        return duplicate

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

    reduce_topics = as_edit(TopicModel.reduce_topics, _edited)
    merge_topics = as_edit(TopicModel.merge_topics, _edited)
    drop_topics = as_edit(TopicModel.drop_topics, _edited)

    hierarchy = on_topics(TopicModel.hierarchy)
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
    code_pairs = on_texts(TopicModel.code_pairs)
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
        preprocessor_file = io.BytesIO()
        self.preprocessor.save(preprocessor_file)
        state = {
            "arguments": only_json(without_unknown_words(self.get_params(), self.model)),
            "model": list(saved_state(self.model, "labels" in ignore)),
            "preprocessor": preprocessor_file.getvalue(),
            **sources_of(self),
            "unit": self.unit_,
            "non_answers": saved_non_answers(self),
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
        loaded = model_file.read(path, None, trusted, text_model=partial(restored, cls))
        if not isinstance(loaded, cls):
            raise TypeError(f"{path} holds a {type(loaded).__name__}. Open it with gensim_ot.load.")
        return loaded

    @classmethod
    def of(
        cls, model: Any, preprocessor: Any, encoder: EncoderRecord | None = None, unit: str = "text"
    ) -> Self:
        """Join a fitted model and the `Preprocessor` that made its corpus.

        If the model had embeddings, give their encoder with ``set_params(encoder=...)``.
        """
        topics = cls(model.num_topics, unit=unit, model_class=type(model))
        topics.model_ = model
        topics.preprocessor_ = preprocessor
        topics.unit_ = one_of("unit", unit, UNITS)
        if encoder:
            topics._encoder_record = encoder
        elif model.snapshot().fit.embedding_head:  # it had an encoder, of which nothing is known
            topics._encoder_record = {"name": None, "probe": None}
        topics._fitted_source = FittedSource.of(model)
        return topics

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        state.pop("_descriptions", None)
        state.pop("_opened_encoder", None)
        if hasattr(self, "model_"):
            state.update(without_unknown_words(self.get_params(), self.model))
            # A pipeline's own pickle has every word that it has met. The preprocessor's has not.
            if self.preprocessor is not None and self.language is self.preprocessor.nlp:
                del state["language"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "language" not in state:
            self.language = self.preprocessor.nlp

    # Reading texts as the fit did

    @property
    def _origin(self) -> Origin:
        """What this model encodes texts with."""
        return Origin(
            word_ids=self.preprocessor.dictionary.token2id,
            encoder=self._encoder_record,
            unit=self.unit_,
            vectors=vectors_fingerprint(self.model),
            non_answer_rule=self._non_answer_rule,
        )

    def _uncounted(self, texts: Any) -> Encoded:
        """Cut raw texts, set their non-answers aside, and embed the others without any speakers."""
        rule = self._non_answer_rule
        encoded = unread(fit_inputs.listed_texts(texts), self.unit_, self.preprocessor, rule)
        if self._encoder_record is None:
            return encoded
        spoken = vocabulary_of(self.preprocessor).without_speakers(encoded.passages_to_read)
        embeddings = self._embed(spoken)
        if embeddings is None or self._opened_encoder is None:
            return encoded
        return with_embeddings(encoded, embeddings, self._opened_encoder, rule)

    def _counted(self, encoded: Encoded) -> Encoded:
        """Add a bag of words per passage, with its rare words if the model reads them."""
        keep_rare_words = self._attach_word_vectors()
        counted = vocabulary_of(self.preprocessor).transform(
            encoded.passages_to_read, keep_rare_words
        )
        return encoded._replace(corpus=with_rare_words(counted, self.model), origin=self._origin)

    def _attach_word_vectors(self) -> bool:
        """Give the model its source of word vectors, and say whether it then reads rare words."""
        if self._fitted_source is not None:
            self._fitted_source.attach(self.word_vectors, self.model)
        return reads_rare_words(self.model)

    def _embed(self, texts: list[str]) -> Floats | None:
        """Return the texts' embeddings, if the model uses any. Open the encoder, if need be."""
        if self._encoder_record is None:
            return None
        encoder = self._opened_encoder
        if encoder is None or not (self.encoder is encoder.given or self.encoder is encoder):
            encoder = Encoder.reopen(self._encoder_record, self.encoder, earlier=encoder)

        embeddings = None
        embedding_head = self.model.snapshot().fit.embedding_head
        if embedding_head:
            embeddings = encoder(texts, len(embedding_head.projection.centre))

        is_newly_opened = encoder is not self._opened_encoder
        if is_newly_opened and not self._encoder_record["probe"]:
            # The record cannot tell encoders apart, so later ones will be held to this one.
            self._check_model_accepts(texts, embeddings)
            self._encoder_record = encoder.record
        self._opened_encoder = encoder
        return embeddings

    def _check_model_accepts(self, texts: list[str], embeddings: Floats | None) -> None:
        """Let the model refuse the embeddings of a wrong encoder."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the user's own call gives any warnings
            corpus = self.preprocessor.transform(texts).corpus
            self.model.transform(corpus, embeddings=embeddings)


def restored(cls: type[AnyTextModel], state: dict[str, Any], trusted: bool) -> AnyTextModel:
    """Return a `TextModel` from the state that its `save` wrote."""
    class_name, model_state = state["model"]
    model = model_file.restored(class_name, model_state)
    preprocessor = Preprocessor.load(io.BytesIO(state["preprocessor"]), trusted=trusted)
    model.id2word = preprocessor.dictionary

    topics = cls.of(model, preprocessor, state["encoder"], state["unit"])
    topics.codebook_ = state["codebook"]
    # A file's encoder must not pass for the user's choice. `Encoder.reopen` decides on it.
    arguments = state["arguments"] | {"encoder": None}
    topics.set_params(**arguments)
    with_saved_vectors(topics, state.get("word_vectors"))
    with_saved_non_answers(topics, state.get("non_answers"))
    return topics


def sources_of(topics: TextModel) -> dict[str, Any]:
    """Return what is saved of the encoder and the word vectors, by which they are opened again."""
    vectors = topics._fitted_source
    return {
        "encoder": topics._encoder_record,
        "word_vectors": None if vectors is None else vectors.name,
    }


def with_saved_vectors(topics: TextModel, name: str | None) -> None:
    """Take the name of word vectors from a file. They are opened only if that can run no code."""
    topics._fitted_source = None if name is None else FittedSource(name)
    topics.set_params(word_vectors=name if name and is_safe_to_open(name) else None)


def saved_non_answers(topics: TextModel) -> list[str] | None:
    """Return what is saved of non-answers: the user's own, or None if all are kept."""
    return topics._non_answer_rule.saved()


def with_saved_non_answers(topics: TextModel, saved: list[str] | None) -> None:
    """Set aside the non-answers that a saved fit did."""
    topics._non_answer_rule = NonAnswerRule.from_saved(saved)


def joined(topics: TextModel, parts: Sequence[Encoded], order: Sequence[int]) -> Encoded:
    """Take texts from several encoded parts, and count their words in the present dictionary.

    `order` has the positions of the wanted texts, among those of all the parts in a row.
    """
    all_texts = [text for part in parts for text in part.texts]
    all_spans = reduce(Spans.followed_by, (part.spans for part in parts))
    texts = [all_texts[position] for position in order]
    spans, passage_rows = all_spans.take(order)
    is_non_answer = np.concatenate([part.is_non_answer for part in parts])
    non_answers = np.flatnonzero(is_non_answer[list(order)]).tolist()
    embedded_parts = [part.embeddings for part in parts if part.embeddings is not None]
    embeddings = np.vstack(embedded_parts)[passage_rows] if embedded_parts else None
    return topics._counted(Encoded(texts, spans, None, embeddings, non_answers=non_answers))
