"""`StcModel`: its arguments, and the calls that show its codes.

The algorithm is in `gensim_ot.core.stc`, and the calls that all models share are in `TopicModel`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ot.analysis import document_plots
from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.checks import one_of, optional_number, whole_number
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsing import parse_document
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.labels.scheme import Classes
from gensim_ot.core.solver import Method
from gensim_ot.core.stc.exact_stc import ExactStc
from gensim_ot.core.stc.penalties import StcOptions
from gensim_ot.core.stc.unsupervised import Stc
from gensim_ot.models.answers import SparseVector, as_pairs
from gensim_ot.models.arguments import SharedArguments
from gensim_ot.models.topic_model import TopicModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from typing_extensions import Unpack

_NORMS = ("l1", "l2")  # that a penalty may have
_MOST_PLOTTED_TOPICS = 15  # in `plot_word_codes`


class StcModel(TopicModel):
    """Sparse codes for documents and for each of their words, in place of ``LdaModel``.

    This is sparse topical coding (Zhu and Xing, 2011).

    Parameters
    ----------
    corpus : iterable of bags of words, optional
        Counts or float weights. It is read once. Left out, call `update` to train.
    num_topics : int, "auto", "broad" or "fine"
        The number of topics.
    id2word : Dictionary or mapping, optional
        Word ids to words.
    *args, **kwargs
        The other arguments of ``LdaModel`` and ``LdaMulticore``, and those that `OTLdaModel`
        describes for every model.
    word_penalty : float, optional
        ρ. Under l1, a larger value gives sparser word codes.
    document_penalty : float, optional
        λ. Under l1, a larger value gives sparser document codes.
    coupling : float, optional
        γ, which holds word codes close to their document's code.
    word_norm : {"l1", "l2"}
        The penalty on word codes. ``"l2"`` is the paper's gaussSTC.
    document_norm : {"l1", "l2"}
        The penalty on document codes.
    smoothing : float, optional
        Pseudo-counts spread evenly over the topics' words, as a multiple of the corpus's weight.
        Zero runs the exact method, on the weights that `tfidf` gives.
    tfidf : bool, optional
        Code ``log(1 + count)`` times idf in place of the paper's raw counts. By default this is
        done for whole counts, and other weights are taken as they are.
    exact : bool
        Use the paper's method: its objective on raw counts, its updates and its stopping rule.
        Every call then shows its own topics and codes, and ``tolerance`` is a relative change of
        the objective. The paper also starts from ``init="random"``.

    Examples
    --------
    >>> from gensim.test.utils import common_corpus, common_dictionary
    >>> model = StcModel(common_corpus, num_topics=2, id2word=common_dictionary)
    >>> model.document_codes(common_corpus).shape
    (9, 2)
    """

    _saved_as = "StcModel"
    _options: StcOptions

    def __init__(
        self,
        corpus: Any = None,
        num_topics: int | str = 100,
        id2word: Any = None,
        *args: Any,
        word_penalty: float | None = None,
        document_penalty: float | None = None,
        coupling: float | None = None,
        word_norm: str = "l1",
        document_norm: str = "l1",
        smoothing: float | None = None,
        tfidf: bool | None = None,
        exact: bool = False,
        **kwargs: Unpack[SharedArguments],
    ) -> None:
        """Check the arguments, which the class's docstring lists, and train on any corpus."""
        self._options = read_stc_options(
            word_penalty=word_penalty,
            document_penalty=document_penalty,
            coupling=coupling,
            word_norm=word_norm,
            document_norm=document_norm,
            smoothing=smoothing,
            tfidf=tfidf,
            exact=exact,
        )
        super().__init__(corpus, num_topics, id2word, *args, **kwargs)

    @property
    def penalties(self) -> dict[str, float]:
        """The values in use, given or derived, by their arguments' names."""
        objective = self._solver.objective
        return {
            "word_penalty": objective.word_penalty,
            "document_penalty": objective.document_penalty,
            "coupling": objective.coupling,
            "smoothing": objective.smoothing,
        }

    @property
    def bases(self) -> Floats:
        """The paper's β, of shape (num_topics, num_terms): what the codes are coefficients of.

        `get_topics` gives the probabilities of words in each topic's documents instead.
        """
        return self.snapshot().solver_topics()

    def document_codes(self, corpus: Any) -> Floats:
        """Return the documents' codes θ, over the `bases`.

        Parameters
        ----------
        corpus : iterable of bags of words
            The documents.

        Returns
        -------
        ndarray of shape (documents, num_topics)
            Non-negative, with exact zeros.
        """
        snapshot = self.snapshot()
        return snapshot.rows(corpus, snapshot.solver.document_codes)

    def word_codes(self, bow: Any) -> list[tuple[int, SparseVector]]:
        """Return the code s of each distinct word in one document.

        A word's code is close to its document's, so its largest entry is not the word's topic. For
        that, call ``get_document_topics(bow, per_word_topics=True)``, or `plot_word_codes`.

        Parameters
        ----------
        bow : list of (int, float)
            The document.

        Returns
        -------
        list of (int, list of (int, float))
            Each word id, with the topics and values of its code's non-zero entries. A word that
            training never saw has none.
        """
        snapshot = self.snapshot()
        fit = snapshot.fit
        document = snapshot.checked(parse_document(bow))
        codes = np.zeros((len(document.words), self.num_topics), self.dtype)
        codes[fit.kept(document)] = snapshot.solver.word_codes(fit.translate(document))
        above_zero = float(np.finfo(self.dtype).smallest_subnormal)
        return [
            (word_id, as_pairs(code, minimum=above_zero))
            for word_id, code in zip(document.words.tolist(), codes, strict=True)
        ]

    def sparsity(self, corpus: Any) -> dict[str, float]:
        """Return the share of exact zeros in a corpus's codes.

        Parameters
        ----------
        corpus : iterable of bags of words
            The documents. Empty ones, and words that training never saw, do not count.

        Returns
        -------
        dict
            From 0 (dense) to 1, under ``"words"`` and ``"documents"``.
        """
        snapshot = self.snapshot()

        def count_entries(block: Block) -> tuple[list[int], list[int]]:
            """Count the non-zero entries and all entries, of words' and of documents' codes."""
            document_codes, word_codes = snapshot.solver.codes(block)
            document_codes = document_codes[block.sizes > 0]
            non_zero = [int(np.count_nonzero(word_codes)), int(np.count_nonzero(document_codes))]
            return non_zero, [word_codes.size, document_codes.size]

        non_zero, entries = np.sum(list(snapshot.map(corpus, count_entries)), axis=0)
        if not entries.all():
            raise ValueError("The documents have no words to code. Pass at least one that does.")
        of_words, of_documents = (1 - non_zero / entries).tolist()
        return {"words": of_words, "documents": of_documents}

    def plot_word_codes(self, bow: Any, num_words: int = 20, ax: Axes | None = None) -> Axes:
        """Draw which topic each word has in one document, and the word's code.

        A dot is a topic's share of the word, as ``per_word_topics=True`` gives it. The cell behind
        it is the code ``s``, which is much the same for every word. At most 15 topics are shown:
        those that account for most of the words.

        Parameters
        ----------
        bow : list of (int, float)
            The document.
        num_words : int
            The most words to show; those that the topics reconstruct most strongly are chosen.
        ax : Axes, optional
            Where to draw. By default a new figure.

        Returns
        -------
        Axes
            What was drawn on.
        """
        snapshot = self.snapshot()
        document = snapshot.document(bow)
        num_words = whole_number("num_words", num_words, 1)
        codes = snapshot.solver.word_codes(document)
        word_shares = snapshot.fit.inferencer.word_shares(document)

        reconstruction = (codes * snapshot.solver.topics.T[document.words]).sum(axis=1)
        rows = np.argsort(-reconstruction, kind="stable")[:num_words]
        topics = _topics_to_plot(codes[rows], word_shares[rows])
        # Words of one topic go together.
        main_topics = word_shares[np.ix_(rows, topics)].argmax(axis=1)
        rows = rows[np.argsort(main_topics, kind="stable")]

        cells = np.ix_(rows, topics)
        words = snapshot.words_of(document.words[rows])
        summary = snapshot.summary(3, topics)
        return document_plots.plot_word_codes(words, summary, codes[cells], word_shares[cells], ax)

    def _method(self, vocabulary: VocabularyIndex, classes: Classes) -> Method:
        return ExactStc(self._options) if self._options.exact else Stc(self._options)


def read_stc_options(
    *,
    word_penalty: float | None,
    document_penalty: float | None,
    coupling: float | None,
    word_norm: str,
    document_norm: str,
    smoothing: float | None,
    tfidf: bool | None,
    exact: bool,
) -> StcOptions:
    """Check the arguments that `StcModel` describes."""
    smoothing = optional_number("smoothing", smoothing, 0, 1e6)
    if exact:
        _refuse_with_exact("smoothing", smoothing)
        _refuse_with_exact("tfidf", tfidf)
        smoothing = 0.0
        tfidf = False
    return StcOptions(
        word_penalty=optional_number("word_penalty", word_penalty, 0, 1e6),
        document_penalty=optional_number("document_penalty", document_penalty, 0, 1e6),
        coupling=optional_number("coupling", coupling, 1e-9, 1e6),
        word_norm=one_of("word_norm", word_norm, _NORMS),
        document_norm=one_of("document_norm", document_norm, _NORMS),
        smoothing=smoothing,
        tfidf=None if tfidf is None else bool(tfidf),
    )


def _refuse_with_exact(name: str, value: float | None) -> None:
    """Refuse one of our additions to the paper's method, unless it is switched off."""
    if value:
        raise ValueError(
            f"exact=True is the paper's method, which has no {name}, but {name}={value} was "
            f"given too. Leave out {name}, or exact."
        )


def _topics_to_plot(codes: Floats, word_shares: Floats) -> Ints:
    """Return the topics that are in a word's code or lead a word, by their share of the words."""
    is_used = np.count_nonzero(codes, axis=0) > 0
    is_used[word_shares.argmax(axis=1)] = True
    largest_first = np.argsort(-word_shares.sum(axis=0), kind="stable")
    return largest_first[is_used[largest_first]][:_MOST_PLOTTED_TOPICS]
