"""STC's penalties: what the user chose, and the defaults that the data gives for the rest."""

from dataclasses import dataclass

import numpy as np

from gensim_ot.core.arrays import Floats
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.weighting import DocumentFrequencies

# The defaults, free of the data's units.
# `docs/reference/models.md#stcmodel` says what each one trades.
_WORD_PENALTY = 8.0  # ρ under l1, as a multiple of a typical word's probability in its topic
_DOCUMENT_PENALTY = 0.1  # λ, as a share of ρ for each distinct word of the mean document
_SMOOTHING = 1.0  # the topics' pseudo-counts, as a multiple of the corpus's weight

# γ, as a multiple of ρ's default under l2.
_COUPLING_PER_SQUARED_TOPIC = 0.4  # with less, hundreds of topics lose their coherence
_LEAST_COUPLING = 1000.0  # with less, a word's code says little about its document
_LEAST_SUPERVISED_COUPLING = 5000.0  # a classifier sees only θ, so less is left to the word codes

# The floor of μ.
_FLOOR_SHARE = 0.9  # of what smoothing gives every word
LEAST_FLOOR = 1e-12  # as a share of a word's mean weight; it keeps log μ finite


@dataclass(frozen=True)
class StcOptions:
    """The user's arguments to `StcModel` or `MedStcModel`. ``None`` asks for the default."""

    word_penalty: float | None
    document_penalty: float | None
    coupling: float | None
    word_norm: str
    document_norm: str
    smoothing: float | None
    tfidf: bool | None
    label_weight: float | None = None  # MedSTC's C
    margin: float | None = None  # MedSTC's ℓ

    @property
    def exact(self) -> bool:
        """Whether the paper's method is asked for, which is the one without smoothing."""
        return self.smoothing == 0


@dataclass(frozen=True)
class Objective:
    """The settings of the objective that a solver minimises, and the scales of its data."""

    word_penalty: float  # ρ
    document_penalty: float  # λ
    coupling: float  # γ
    word_norm: str
    document_norm: str
    smoothing: float  # the topics' pseudo-counts, as a multiple of the corpus's weight
    floor: float  # the part of every μ that no topic has to explain
    tfidf: bool  # whether counts are turned into log tf-idf weights
    unit: float  # the mean weight of a word in a document that holds it
    code_size: float  # about the sum of a document's code
    words: float  # the number of distinct words in the mean document


def derive_objective(
    options: StcOptions,
    documents: Block,
    frequencies: DocumentFrequencies,
    topics: Floats,
    mass: Floats,
    supervised: bool,
) -> Objective:
    """Fill in what the user left open, from some documents and the first topics.

    ρ competes with a word's probability in its topic, so it follows a typical one. A code then
    has a size of about weight / ρ, which gives γ its unit. λ is paid once a document and the
    rest once a word, so it follows the documents' length.
    """
    num_topics, num_words = topics.shape
    tfidf = _holds_counts(documents) if options.tfidf is None else options.tfidf
    weighted = frequencies.log_tfidf(documents) if tfidf else documents
    unit = float(weighted.weights.mean(dtype=float))
    distinct_words = float(documents.sizes[documents.sizes > 0].mean())
    typical_probability = float(np.average(np.square(topics).sum(axis=1), weights=mass))

    l1_penalty = _WORD_PENALTY * typical_probability
    l2_penalty = l1_penalty**2 / unit  # costs the same at a code's usual size
    by_norm = {"l1": l1_penalty, "l2": l2_penalty}
    word_penalty = _given_or(options.word_penalty, by_norm[options.word_norm])
    document_penalty = _DOCUMENT_PENALTY * distinct_words * by_norm[options.document_norm]

    # A word's code strays from θ by about 1 / √γ, which should stay below an entry of size 1 / K.
    least_coupling = _LEAST_SUPERVISED_COUPLING if supervised else _LEAST_COUPLING
    coupling = max(_COUPLING_PER_SQUARED_TOPIC * num_topics**2, least_coupling) * l2_penalty

    # Smoothing gives every word a probability in every topic. The floor explains part of that,
    # or else a rare word would take a sliver of each topic, and have no zeros in its code.
    # A classifier of long documents does better with the slivers.
    smoothing = _given_or(options.smoothing, _SMOOTHING)
    smoothed_probability = smoothing / (1 + smoothing) / num_words
    floor_share = _FLOOR_SHARE * frequencies.shortness if supervised else _FLOOR_SHARE
    floor = floor_share * smoothed_probability / max(l1_penalty, word_penalty)

    return Objective(
        word_penalty=word_penalty,
        document_penalty=_given_or(options.document_penalty, document_penalty),
        coupling=_given_or(options.coupling, coupling),
        word_norm=options.word_norm,
        document_norm=options.document_norm,
        smoothing=smoothing,
        floor=max(floor, LEAST_FLOOR) * unit,
        tfidf=tfidf,
        unit=unit,
        code_size=unit / l1_penalty,
        words=distinct_words,
    )


def _holds_counts(documents: Block) -> bool:
    """Say whether most weights are whole numbers. If not, the user has weighted them already."""
    is_whole = documents.weights == np.round(documents.weights)
    return bool(is_whole.mean() > 0.5)


def _given_or(value: float | None, default: float) -> float:
    return default if value is None else value
