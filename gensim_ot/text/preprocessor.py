"""`Preprocessor`: from raw texts to tokens, a dictionary and a corpus.

The class checks its arguments, and holds a `Vocabulary`, which does the work. The rest of the
package reaches that through `vocabulary_of` and `fit_vocabulary`.
"""

from __future__ import annotations

import copy
import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from gensim.corpora import Dictionary

from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Ints
from gensim_ot.text.preprocessing import preprocessor_file
from gensim_ot.text.preprocessing.bags import Bag, CountedTexts
from gensim_ot.text.preprocessing.language_rules import LanguageRules
from gensim_ot.text.preprocessing.options import CONTENT_WORDS, PreprocessorOptions, as_texts
from gensim_ot.text.preprocessing.pipelines import find_pipeline
from gensim_ot.text.preprocessing.tracing import explain
from gensim_ot.text.preprocessing.vocabulary import Vocabulary

if TYPE_CHECKING:
    from spacy.language import Language
    from typing_extensions import Self

_SAVED_ATTRIBUTES = ("_options", "_nlp", "_vocabulary")  # those that `load` restores


class Prepared(NamedTuple):
    """Texts as gensim wants them, with a row for every text that came in.

    Attributes
    ----------
    texts : list of list of str
        Each text's words and phrases that are in the dictionary, in order.
    dictionary : gensim.corpora.Dictionary
        The preprocessor's dictionary.
    corpus : list of list of (int, int)
        Each text's bag of words.
    """

    texts: list[list[str]]
    dictionary: Dictionary
    corpus: list[Bag]


class Preprocessor:
    """Turns raw texts into tokens, a dictionary and a corpus, through spaCy.

    Parameters
    ----------
    nlp : spacy.Language, str or path, optional
        A pipeline, its package's name, its folder, or a language for a blank one, such as ``"de"``,
        ``"pt-BR"`` or ``"Bengali"``. Defaults to an installed English pipeline. One of spaCy's own
        that is not installed gives way to the blank pipeline of its language, with a warning.
    lemmas : bool
        Count a word's forms as one, if the pipeline has lemmas. With a blank pipeline, a small
        corpus's words that share a stem count as the commonest of them.
    parts_of_speech : collection of str, or None
        The universal tags to keep; None keeps all. A token that has no tag is kept.
    stop_words : collection of str, optional
        Replaces the default: the language's stop words, less a few that short English queries
        need, or for ``"xx"`` those of the languages in the texts. By default, a negation joins
        its word, as in ``not_good``.
    extra_stop_words : collection of str
        More words, lemmas or phrases to drop, in any case.
    phrases : bool
        Join two to four words that belong together, as in ``new_york``.
    no_below : int, optional
        Drop words that fewer documents hold. Defaults to half the fourth root of their number,
        to at least 2 from 20 documents on, and to at most 3 under 600,000 words.
    no_above : float, optional
        Drop words that a larger share of the documents hold. By default none is too common.
    keep_n : int or None
        Then keep at most this many words, those that the most documents hold.
    workers : int
        Processes that tag the texts, if every one is tagged. The result does not depend on it.
    tagging : {"auto", "full", "sample"}
        ``"full"`` runs the pipeline's components on every text. ``"sample"`` runs them on a sample,
        and gives each distinct word the tags that it mostly had there. ``"auto"`` samples, unless
        the corpus is small or a component needs context.

    Examples
    --------
    >>> texts, dictionary, corpus = Preprocessor("en").fit_transform(["The red moon!", None])
    >>> texts
    [['red', 'moon'], []]
    """

    def __init__(
        self,
        nlp: Any = None,
        *,
        lemmas: bool = True,
        parts_of_speech: Iterable[str] | None = CONTENT_WORDS,
        stop_words: Iterable[str] | None = None,
        extra_stop_words: Iterable[str] = (),
        phrases: bool = True,
        no_below: int | None = None,
        no_above: float | None = None,
        keep_n: int | None = 100_000,
        workers: int = 1,
        tagging: str = "auto",
    ) -> None:
        self._options = PreprocessorOptions(
            lemmas=lemmas,
            parts_of_speech=parts_of_speech,
            stop_words=stop_words,
            extra_stop_words=extra_stop_words,
            phrases=phrases,
            no_below=no_below,
            no_above=no_above,
            keep_n=keep_n,
            workers=workers,
            tagging=tagging,
        )
        self._nlp: Language | None = find_pipeline(nlp)
        self._vocabulary: Vocabulary | None = None

    @property
    def nlp(self) -> Language:
        """The spaCy pipeline. After `load`, it has only the components that words depend on."""
        return vocabulary_of(self).lexicon.reader.nlp if self._nlp is None else self._nlp

    @property
    def dictionary(self) -> Dictionary:
        """The dictionary of the last fit, which `update` extends."""
        return vocabulary_of(self).dictionary

    def fit_transform(self, texts: Iterable[str | None]) -> Prepared:
        """Learn the phrases and a new dictionary. If that fails, any earlier fit stays.

        Parameters
        ----------
        texts : iterable of str
            A list, a generator or a column, which is read once. None and NaN count as empty.

        Returns
        -------
        Prepared
            ``texts``, ``dictionary`` and ``corpus``.
        """
        return _as_prepared(fit_vocabulary(self, as_texts(texts)))

    def update(self, texts: Iterable[str | None]) -> Prepared:
        """Learn the new words and phrases of more texts. If that fails, nothing changes.

        The dictionary grows in place and its words keep their ids, so a model of the earlier
        texts can be updated with the result.

        Parameters
        ----------
        texts : iterable of str
            As for `fit_transform`.

        Returns
        -------
        Prepared
            ``texts``, ``dictionary`` and ``corpus``, as `transform` now gives for these texts.

        Examples
        --------
        >>> preprocessor = Preprocessor("en")
        >>> preprocessor.fit_transform(["moon sun"]).corpus
        [[(0, 1), (1, 1)]]
        >>> preprocessor.update(["comet sun"]).corpus
        [[(1, 1), (2, 1)]]
        """
        return _as_prepared(vocabulary_of(self).update(as_texts(texts)))

    def transform(self, texts: Iterable[str | None]) -> Prepared:
        """Treat new texts exactly as the fitted ones were. Unknown words are dropped.

        Parameters
        ----------
        texts : iterable of str
            As for `fit_transform`.

        Returns
        -------
        Prepared
            ``texts``, ``dictionary`` and ``corpus``.
        """
        return _as_prepared(vocabulary_of(self).transform(as_texts(texts)))

    def stream(self, texts: Iterable[str | None]) -> Iterator[Bag]:
        """Yield the corpus of `transform` as it is read, for texts that do not fit in memory.

        Parameters
        ----------
        texts : iterable of str
            As for `fit_transform`.

        Returns
        -------
        iterator of list of (int, int)
            It can be read once.
        """
        batches = vocabulary_of(self).transform_in_batches(as_texts(texts))
        return (bag for batch in batches for bag in batch.bags())

    def explain(self, text: str) -> Table:
        """Show what `transform` does to one text, token by token.

        Parameters
        ----------
        text : str
            One raw text.

        Returns
        -------
        Table
            A row for each token: its ``start`` in the text, the ``token`` as it stands there, the
            ``word`` or phrase that it was read as, and the ``outcome``, which is ``"kept"`` or the
            reason why it was not.
        """
        if not isinstance(text, str):
            raise TypeError(f"text must be one string; got {type(text).__name__}.")
        plain_text = str.__str__(text)  # spaCy refuses subclasses, such as NumPy's
        return explain(vocabulary_of(self), plain_text)

    def save(self, path: Any) -> None:
        """Save the fit and its pipeline as one file. If that fails, any earlier file stays.

        Of the texts' words, the file has only those of the dictionary.

        Parameters
        ----------
        path : str, path or binary file
            A name that ends in ``.gz`` or ``.bz2`` is compressed.
        """
        preprocessor_file.write(path, vocabulary_of(self))

    @classmethod
    def load(cls, path: Any, *, trusted: bool = True) -> Self:
        """Open a saved preprocessor. Its pipeline need not be installed.

        Parameters
        ----------
        path : str, path or binary file
            What was given to `save`.
        trusted : bool
            A file names the functions that spaCy builds its pipeline with, and may hold pickles.
            Pass False for someone else's file: no code from it runs, and its pipeline is built only
            if it needs no more than spaCy's own tokenizers, taggers and lemmatizers.

        Returns
        -------
        Preprocessor
            It treats text as the saved one did.
        """
        loaded = object.__new__(cls)
        loaded._adopt(preprocessor_file.read(path, trusted))
        return loaded

    def _adopt(self, vocabulary: Vocabulary) -> None:
        """Take over a saved fit, with its options and its pipeline."""
        self._vocabulary = vocabulary
        self._options = vocabulary.options
        self._nlp = None  # `nlp` then asks the vocabulary's reader, which builds it when needed

    # Without these two, a copy would go through `__getstate__`, and so through a whole file.

    def __copy__(self) -> Self:
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self))
        return duplicate

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        duplicate = object.__new__(type(self))
        vars(duplicate).update(copy.deepcopy(vars(self), memo))
        return duplicate

    def __getstate__(self) -> dict[str, Any]:
        """Pickle what `save` writes, since the pipeline's own pickle has every word that it met."""
        file = io.BytesIO()
        try:
            self.save(file)
        except ValueError:  # it is not fitted, or has a pipeline that only pickle can keep
            return vars(self)
        state = {name: value for name, value in vars(self).items() if name not in _SAVED_ATTRIBUTES}
        state["saved"] = file.getvalue()
        state["dictionary"] = self.dictionary  # a model in the same pickle may share this object
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        attributes = dict(state)
        if "saved" in attributes:
            vocabulary = preprocessor_file.read(io.BytesIO(attributes.pop("saved")), trusted=True)
            vocabulary.dictionary = attributes.pop("dictionary")
            self._adopt(vocabulary)
        vars(self).update(attributes)

    def __repr__(self) -> str:
        state = "not fitted" if self._vocabulary is None else f"{len(self.dictionary):,} words"
        pipeline = language_of(self).code
        if self._nlp is not None:
            pipeline += f"_{self._nlp.meta['name']}"
        return f"<{type(self).__name__}: {pipeline}, {state}>"


class NotFittedError(ValueError, AttributeError):
    """A preprocessor was used before its fit.

    It is also an AttributeError, so that ``hasattr`` and debuggers can look at an unfitted object.
    """


def vocabulary_of(preprocessor: Preprocessor) -> Vocabulary:
    """Return a preprocessor's fitted state, which also reads passages and lists rare words."""
    if preprocessor._vocabulary is None:
        raise NotFittedError("This Preprocessor is not fitted. Call fit_transform first.")
    return preprocessor._vocabulary


def language_of(preprocessor: Preprocessor) -> LanguageRules:
    """Return the rules of a preprocessor's language, before its fit or after."""
    if preprocessor._vocabulary is None:
        return LanguageRules.of(preprocessor.nlp)
    return preprocessor._vocabulary.lexicon.reader.language


def fit_vocabulary(
    preprocessor: Preprocessor,
    texts: Iterable[str],
    sources: Ints | None = None,
    keep_rare_words: bool = False,
) -> CountedTexts:
    """Give a preprocessor a new vocabulary. The arguments are those of `Vocabulary.fit`."""
    preprocessor._vocabulary, counted = Vocabulary.fit(
        preprocessor.nlp, preprocessor._options, texts, sources, keep_rare_words
    )
    return counted


def _as_prepared(counted: CountedTexts) -> Prepared:
    return Prepared(counted.terms.tolist(), counted.dictionary, corpus=counted.bags())
