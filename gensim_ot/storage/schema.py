"""The schema of a model: every key, with its type and shape.

The keys and tags here are the format. Once it is released, changing one needs a new
`gensim_ot.storage.container.FORMAT` and a migration.
"""

from typing import Any, NamedTuple

from gensim_ot.core import entropic_lda
from gensim_ot.core.corpus.repeated_text import Boilerplate
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.geometry.projection import Projection
from gensim_ot.core.geometry.word_vectors import WordVectors
from gensim_ot.core.inference.edited import TopicMapping
from gensim_ot.core.inference.embedding_head import EmbeddingHead, Regression
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.mixture import MixtureModel, TopicCounts
from gensim_ot.core.inference.prototypes import Prototypes
from gensim_ot.core.inference.typicality import Profiles, Typicality
from gensim_ot.core.labels.classifier import KnownLabels, LabelClassifier, RidgeHead
from gensim_ot.core.otlda import transport as otlda
from gensim_ot.core.otlda.dense_kernel import DenseGeometry
from gensim_ot.core.otlda.exact_otlda import ExactTransportSolver
from gensim_ot.core.otlda.fast import FastTransportSolver
from gensim_ot.core.otlda.near_far import NearFarGeometry, NearFarKernel, Quantised
from gensim_ot.core.stc import penalties
from gensim_ot.core.stc.exact_stc import ExactMedStcSolver, ExactStcSolver
from gensim_ot.core.stc.max_margin import MeanCodes
from gensim_ot.core.stc.supervised import MedStcSolver
from gensim_ot.core.stc.unsupervised import StcSolver
from gensim_ot.core.updating.recent import Candidates, Recent, Window
from gensim_ot.storage.fields import (
    Apart,
    Array,
    Either,
    Field,
    Offsets,
    Optional,
    Plain,
    Record,
    Size,
    Sizes,
    Sparse,
    Tagged,
)

BOOL, INT, FLOAT, STR, TUPLE = map(Plain, (bool, int, float, str, tuple))
MAYBE_FLOAT = Optional(FLOAT)

# Attributes of the model that it cannot work without. Any others are saved too, unless ignored.
SETTINGS = (
    "num_topics",
    "passes",
    "tolerance",
    "iterations",
    "gamma_threshold",
    "minimum_probability",
    "minimum_phi_value",
    "per_word_topics",
    "dtype",
    "metrics",
    "memory_budget",
)


_FREQUENCIES = Record(DocumentFrequencies, documents=INT, by_word=Array("i8", "words"))


def _solver(kind: type, precision: str = "f4", **own: Any) -> Record:
    return Record(
        kind,
        topics=Array(precision, "topics", "words"),
        mass=Array("f8", "topics"),
        frequencies=_FREQUENCIES,
        mixed=BOOL,
        **own,
    )


_RELEVANCE = Optional(Array("f4", "first words"))


def _table(*axes: str) -> Either:
    levels = Array("f4", "levels")
    return Either(
        Array("f4", *axes),
        Record(Quantised, levels=levels, codes=Array("u1", *axes, into="levels")),
    )


_KERNEL = Record(
    NearFarKernel,
    regularizer=FLOAT,
    far=_table("words", "groups"),
    group=Array("u4", "words", into="groups"),
    near=Array("u4", "words", "neighbours", into="words"),
    excess=Array("f4", "words", "neighbours"),
)
FAST_OTLDA = _solver(
    FastTransportSolver,
    proportion_regularizer=("temperature", FLOAT),
    geometry=Record(
        NearFarGeometry,
        embedding=_table("words", "dimensions"),
        cost_offset=FLOAT,
        cost_kernel=_KERNEL,
        topic_kernel=_KERNEL,
    ),
    damping=FLOAT,
    relevance=_RELEVANCE,
    shortlist=Plain(int, lambda value, sizes: 0 < value <= sizes["topics"]),
)
EXACT_OTLDA = _solver(
    ExactTransportSolver,
    "f8",
    proportion_regularizer=("temperature", FLOAT),
    geometry=Record(
        DenseGeometry,
        cost_matrix=Optional(Array("f8", "words", "words")),
        embedding=Optional(Array("f4", "words", "dimensions")),
        cost_offset=FLOAT,
        cost_regularizer=FLOAT,
        topic_regularizer=FLOAT,
        is_double=BOOL,
    ),
)

_CODING: dict[str, Any] = {
    "objective": Record(
        penalties.Objective,
        word_penalty=FLOAT,
        document_penalty=FLOAT,
        coupling=FLOAT,
        word_norm=STR,
        document_norm=STR,
        smoothing=FLOAT,
        floor=FLOAT,
        tfidf=BOOL,
        unit=FLOAT,
        code_size=FLOAT,
        distinct_words=("words", FLOAT),
    ),
    "relevance": _RELEVANCE,
}
_SUPERVISED_CODING: dict[str, Any] = _CODING | {
    "label_weight": FLOAT,
    "margin": FLOAT,
    "classes": Plain(
        tuple, lambda value, sizes: sizes.setdefault("classes", len(value)) == len(value)
    ),
    "classifier": Optional(Array("f8", "classes", "topics")),
    "kept": Record(
        MeanCodes,
        codes=Array("f4", "some codes", "topics"),
        labels=Array("i8", "some codes", into="classes"),
        sizes=Array("i8", "some codes"),
    ),
}
STC = _solver(StcSolver, **_CODING)
EXACT_STC = _solver(ExactStcSolver, **_CODING)
MEDSTC = _solver(MedStcSolver, **_SUPERVISED_CODING)
EXACT_MEDSTC = _solver(ExactMedStcSolver, **_SUPERVISED_CODING)
ENTROPIC = _solver(
    entropic_lda.EntropicSolver,
    penalty=FLOAT,
    alpha=Array("f8", "topics"),
    eta=FLOAT,
    fits_alpha=BOOL,
    iterations=INT,
    threshold=FLOAT,
)

_BOILERPLATE = Record(
    Boilerplate,
    words=Array("i4", "some repeated words", into="words"),
    counts=Array("f4", "some repeated words"),
    indptr=Offsets("passages", "some repeated words"),
)
_COUNTS = Record(
    TopicCounts,
    counts=Sparse("topics", "words", "counts"),
    documents=Array("f8", "topics"),
    word_totals=Array("f8", "words"),
    unit=FLOAT,
)
_MIXTURE = Record(
    MixtureModel,
    topics=Array("f4", "topics", "words"),
    tokens=Array("f8", "topics"),
    background=Array("f8", "words"),
    word_weights=Array("f4", "words"),
)


def _prototypes(groups: str) -> Record:
    rows = f"some prototypes of {groups}"
    return Record(
        Prototypes,
        means=Array("f4", rows, "projected dimensions"),
        sizes=Array("f8", rows),
        groups=Array("i8", rows, into=groups),
        metric=Array("f4", "projected dimensions", "projected dimensions"),
        has_singles=BOOL,
    )


_TEACHER = Record(
    EmbeddingHead,
    projection=Record(
        Projection,
        centre=Array("f4", "encoder dimensions"),
        axes=Array("f4", "encoder dimensions", "projected dimensions"),
    ),
    prototypes=_prototypes("topics"),
    regression=Record(
        Regression,
        weights=Array("f4", "words", "topics"),
        precision=Array("f4", "words"),
        unit=FLOAT,
    ),
    blanks=Array("f4", "some blanks", "fingerprint"),
    classes=Optional(_prototypes("classes")),
)


def _head(features: str) -> Record:
    regression = Record(
        Regression,
        weights=Array("f4", features, "codes"),
        precision=Array("f4", features),
        unit=FLOAT,
    )
    means = Sparse("codes", features, f"means of {features}")
    return Record(RidgeHead, regression=regression, means=means, sharpness=FLOAT)


_CODER = Record(
    LabelClassifier,
    sizes=Array("f8", "codes"),
    codes=Plain(tuple, lambda value, sizes: len(value) == sizes["codes"]),
    frequencies=Record(DocumentFrequencies, documents=INT, by_word=Array("i8", "coded words")),
    by_words=_head("word features"),
    by_embeddings=Optional(_head("features")),
    labelled=Record(
        KnownLabels,
        keys=Array("i8", "some labels"),  # empty, unless it was migrated from format 3
        codes=Array("i4", "some labels", into="codes"),
        count=INT,
        is_only_copy=BOOL,
    ),
    covered=Array("?", "topics"),
    abstains=BOOL,
    is_calibrated=BOOL,
)


def _are_names(names: dict[Any, Any], sizes: Sizes) -> bool:
    topics = range(sizes["topics"])
    return all(topic in topics and isinstance(name, str) for topic, name in names.items())


_NAMES = Record(dict, given=Plain(dict, _are_names), suggested=Plain(dict, _are_names))
_ORIGINS = Plain(tuple, lambda value, sizes: len(value) == sizes["topics"])


def _profiles(rows: str, sums: Field) -> Record:
    return Record(
        Profiles,
        topics=Array("i8", rows, into="topics", least=-1),
        sums=sums,
        documents=Array("f8", rows),
        means=Array("f4", rows),
        spreads=Array("f4", rows),
        quantiles=Array("f4", f"some ranks of {rows}"),
    )


_TYPICALITY = Record(
    Typicality,
    frequencies=_FREQUENCIES,
    unit=FLOAT,
    words=_profiles("word profiles", Sparse("word profiles", "words", "document counts")),
    embeddings=Optional(_profiles("centres", Array("f4", "centres", "projected dimensions"))),
)
_WINDOW = Record(Window, by_word=Array("f8", "words"), documents=FLOAT)
_RECENT = Record(
    Recent,
    latest=_WINDOW,
    since_fit=_WINDOW,
    has_surged=Array("?", "words"),
    candidates=Record(
        Candidates,
        sizes=Array("f8", "some candidates"),
        by_word=Sparse("some candidates", "words", "candidates' counts"),
        ages=Array("f8", "some candidates"),
        same_text=Array("f8", "some candidates"),
        points=Array("f8", "some candidates", "some dimensions"),
        embedded=Array("f8", "some candidates"),
        reports=Array("f8", "some candidates"),
    ),
)

_PRETRAINED = Record(
    WordVectors,
    words=Record(VocabularyIndex, ids=Array("i8", "vectors"), words=TUPLE),
    vectors=Array("f2", "vectors", "width"),
    centre=Array("f8", "width"),
)

_OTLDA_OPTIONS = Record(
    otlda.OtldaOptions,
    regularizers=Record(
        otlda.Regularizers, cost=MAYBE_FLOAT, proportion=MAYBE_FLOAT, topic=MAYBE_FLOAT
    ),
    exact=BOOL,
    pretrained=Optional(_PRETRAINED),
    cost_matrix=Optional(Array("f8", "priced ids", "priced ids")),
    vocabulary=Optional(Record(VocabularyIndex, ids=Array("i8", "some ids"), words=TUPLE)),
)
_STC_OPTIONS = Record(
    penalties.StcOptions,
    word_penalty=MAYBE_FLOAT,
    document_penalty=MAYBE_FLOAT,
    coupling=MAYBE_FLOAT,
    word_norm=STR,
    document_norm=STR,
    smoothing=MAYBE_FLOAT,
    tfidf=Optional(BOOL),
    label_weight=MAYBE_FLOAT,
    margin=MAYBE_FLOAT,
)
_ENTROPIC_OPTIONS = Record(
    entropic_lda.EntropicOptions,
    penalty=FLOAT,
    alpha=Optional(Array("f8", "alphas")),
    eta=MAYBE_FLOAT,
)


class ModelSchema(NamedTuple):
    """One public class: its module, whose path is released too, and what it saves."""

    module: str
    options: Record
    learned: Optional


def _model(module: str, options: Record, **solvers: Record) -> ModelSchema:
    unedited = Record(
        TopicMapping,
        heirs=Array("f4", "trained topics", "topics"),
        splits=Array("f4", "some splits", "topics"),
        mixture=Apart(Optional(_MIXTURE), "trained topics"),
        solver=Apart(Optional(Tagged(solvers)), "trained topics"),
        guide=("embedding_head", Apart(Optional(_TEACHER), "trained topics")),
    )
    unedited.fields["earlier"] = "earlier", Apart(Optional(unedited), "trained topics")
    fit = Record(
        Fit,
        num_terms=Size("ids"),
        columns=(
            "vocabulary",
            Record(VocabularyIndex, ids=Array("i8", "words", into="ids", least=-1), words=TUPLE),
        ),
        solver=Tagged(solvers),
        num_documents=INT,
        first_documents=INT,
        tokens=Array("f8", "topics"),
        removed=Array("f8", "words"),
        boilerplate=_BOILERPLATE,
        documents=Optional(Array("i8", "topics")),
        typicality=Optional(_TYPICALITY),
        counts=Optional(_COUNTS),
        mixture=Optional(_MIXTURE),
        guide=("embedding_head", Optional(_TEACHER)),
        pretrained=Optional(_PRETRAINED),
        unedited=("before_edits", Optional(unedited)),
        history=TUPLE,
        converged=BOOL,
        has_themes=BOOL,
    )
    learned = Record(
        dict,
        fit=fit,
        names=_NAMES,
        origins=Optional(_ORIGINS),
        classifier=Optional(_CODER),
        recent=Optional(_RECENT),
        refit_advised=BOOL,
    )
    return ModelSchema(f"gensim_ot.models.{module}", options, Optional(learned))


MODELS = {
    "OTLdaModel": _model("otlda", _OTLDA_OPTIONS, otlda=FAST_OTLDA, exact_otlda=EXACT_OTLDA),
    "LdaMulticore": _model("multicore", _OTLDA_OPTIONS, otlda=FAST_OTLDA, exact_otlda=EXACT_OTLDA),
    "StcModel": _model("stc", _STC_OPTIONS, stc=STC, exact_stc=EXACT_STC),
    "MedStcModel": _model("medstc", _STC_OPTIONS, medstc=MEDSTC, exact_medstc=EXACT_MEDSTC),
    "EntropicLdaModel": _model("entropic", _ENTROPIC_OPTIONS, entropic=ENTROPIC),
}
