"""STC's penalties: what the user chose, and the defaults that the data gives for the rest."""

from dataclasses import dataclass

import numpy as np

from gensim_ot.core.arrays import Floats
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.weighting import DocumentFrequencies

# The defaults, free of units. `docs/models.md#stcmodel` says what each one trades.
_WORD_PENALTY, _DOCUMENT_PENALTY, _SMOOTHING = 8.0, 0.1, 1.0
_COUPLING_PER_SQUARED_TOPIC, _LEAST_COUPLING = 0.4, 1000.0
_BACKGROUND, LEAST_FLOOR = 0.9, 1e-12
_LEAST_SUPERVISED_COUPLING = 5000.0  # a classifier sees only θ, so less is left to the word codes


@dataclass(frozen=True)
class StcOptions:
    """`StcModel`'s arguments; ``None`` derives a value from the data."""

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
    """The values in use."""

    word_penalty: float  # ρ
    document_penalty: float  # λ
    coupling: float  # γ
    word_norm: str
    document_norm: str
    smoothing: float  # the topics' pseudo-counts, as a multiple of the corpus's weight
    floor: float  # the part of every μ that no topic has to explain
    tfidf: bool
    unit: float  # the mean weight of a word in a document that holds it
    code_size: float  # about the sum of a document's code
    words: float  # distinct ones, in the mean document


def derive_objective(
    options: StcOptions,
    documents: Block,
    frequencies: DocumentFrequencies,
    topics: Floats,
    mass: Floats,
    supervised: bool,
) -> Objective:
    """Fill in what the user left open.

    ρ competes with a word's probability in its topic, so it follows a typical one. A code then
    has a size of about weight / ρ, which gives γ its unit. λ is paid once a document and the
    rest once a word, so it follows the documents' length.
    """
    counts = bool((documents.weights == np.round(documents.weights)).mean() > 0.5)
    tfidf = counts if options.tfidf is None else options.tfidf  # others are weighted already
    unit = float(
        (frequencies.log_tfidf(documents) if tfidf else documents).weights.mean(dtype=float)
    )
    words = float(documents.sizes[documents.sizes > 0].mean())
    probability = float(np.average(np.square(topics).sum(axis=1), weights=mass))
    linear = _WORD_PENALTY * probability
    penalty = {"l1": linear, "l2": linear**2 / unit}
    # A word's code strays from θ by about 1 / √γ, which should stay below an entry of size 1 / K.
    least = _LEAST_SUPERVISED_COUPLING if supervised else _LEAST_COUPLING
    coupling = max(_COUPLING_PER_SQUARED_TOPIC * len(topics) ** 2, least)

    def chosen(value: float | None, default: float) -> float:
        return default if value is None else value

    word_penalty = chosen(options.word_penalty, penalty[options.word_norm])
    smoothing = chosen(options.smoothing, _SMOOTHING)
    # Smoothing gives every word a probability in every topic. The floor explains part of that,
    # or else a rare word would take a sliver of each topic, and have no zeros in its code.
    # A classifier of long documents does better with the slivers.
    background = _BACKGROUND * (frequencies.shortness if supervised else 1)
    evenly = smoothing / (1 + smoothing) / topics.shape[1]
    return Objective(
        word_penalty,
        chosen(
            options.document_penalty, _DOCUMENT_PENALTY * words * penalty[options.document_norm]
        ),
        chosen(options.coupling, coupling * penalty["l2"]),
        options.word_norm,
        options.document_norm,
        smoothing,
        max(background * evenly / max(linear, word_penalty), LEAST_FLOOR) * unit,
        tfidf,
        unit,
        unit / linear,
        words,
    )
