"""The format of a saved model: every key, with its type and shape.

Read it from the end: `MODELS` lists the classes, `_learned` is what a trained one holds, and the
parts come before those. `fields` explains the notation. The order of a record's keys matters,
since an array of indices must come after an array that has the axis which they point into.

The keys and tags here are the format. Once it is released, changing one needs a new
`gensim_ot.storage.container.FORMAT` and a migration.
"""

from typing import Any, NamedTuple

from gensim_ot.core.corpus.repeated_text import Boilerplate
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.entropic_lda import EntropicOptions, EntropicSolver
from gensim_ot.core.geometry.projection import Projection
from gensim_ot.core.geometry.word_vectors import WordVectors
from gensim_ot.core.inference.edited import TopicMapping
from gensim_ot.core.inference.embedding_head import EmbeddingHead
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.mixture import MixtureModel, TopicCounts
from gensim_ot.core.inference.prototypes import Prototypes
from gensim_ot.core.inference.regression import Regression
from gensim_ot.core.inference.typicality import Profiles, Typicality
from gensim_ot.core.labels.classifier import LabelClassifier, RidgeHead
from gensim_ot.core.labels.known_labels import KnownLabels
from gensim_ot.core.labels.scheme import LabelScheme
from gensim_ot.core.otlda.dense_kernel import DenseGeometry
from gensim_ot.core.otlda.exact_otlda import ExactTransportSolver
from gensim_ot.core.otlda.fast import FastTransportSolver
from gensim_ot.core.otlda.near_far import NearFarGeometry, NearFarKernel, Quantised
from gensim_ot.core.otlda.transport import OtldaOptions, Regularizers
from gensim_ot.core.stc.exact_stc import ExactMedStcSolver, ExactStcSolver
from gensim_ot.core.stc.max_margin import MeanCodes
from gensim_ot.core.stc.penalties import Objective, StcOptions
from gensim_ot.core.stc.supervised import MedStcSolver
from gensim_ot.core.stc.unsupervised import StcSolver
from gensim_ot.core.updating.recent import Candidates, Recent, Window
from gensim_ot.storage.fields import (
    Array,
    ArrayOrRecord,
    AxisLength,
    Builtin,
    Field,
    Nullable,
    Offsets,
    Record,
    Renamed,
    Sizes,
    Sparse,
    Tagged,
    TupleAlong,
    WithTopics,
)

# The attributes that a model cannot work without. Any others are saved too, unless ignored.
REQUIRED_ATTRIBUTES = {
    "id2word",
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
}

BOOL = Builtin(bool)
INT = Builtin(int)
FLOAT = Builtin(float)
STR = Builtin(str)
TUPLE = Builtin(tuple)

# Parts that several records have. The axis "words" has the words that training has seen, and
# "ids" has all of the dictionary's ids.

_FREQUENCIES = Record(DocumentFrequencies, documents=INT, by_word=Array("i8", "words"))
_RELEVANCE = Nullable(Array("f4", "first words"))
_WORD_VECTORS = Record(
    WordVectors,
    words=Record(VocabularyIndex, ids=Array("i8", "vectors"), words=TUPLE),
    vectors=Array("f2", "vectors", "width"),
    centre=Array("f8", "width"),
)


def _regression(features: str, targets: str) -> Record:
    return Record(
        Regression,
        weights=Array("f4", features, targets),
        precision=Array("f4", features),
        unit=FLOAT,
    )


def _solver(kind: type, topics_dtype: str = "f4", /, **fields: Field | Renamed) -> Record:
    """Return the record of a solver: the keys that all have, and then its other `fields`."""
    return Record(
        kind,
        topics=Array(topics_dtype, "topics", "words"),
        mass=Array("f8", "topics"),
        frequencies=_FREQUENCIES,
        mixed=BOOL,
        **fields,
    )


# OTLDA


def _word_table(columns: str) -> Field:
    """Return a table with a row per word, which is quantised if the vocabulary is large."""
    quantised = Record(
        Quantised,
        levels=Array("f4", "levels"),
        codes=Array("u1", "words", columns, into="levels"),
    )
    return ArrayOrRecord(Array("f4", "words", columns), quantised)


_NEAR_FAR_KERNEL = Record(
    NearFarKernel,
    regularizer=FLOAT,
    far=_word_table("groups"),
    group=Array("u4", "words", into="groups"),
    near=Array("u4", "words", "neighbours", into="words"),
    excess=Array("f4", "words", "neighbours"),
)
_FAST_OTLDA = _solver(
    FastTransportSolver,
    proportion_regularizer=Renamed("temperature", FLOAT),
    geometry=Record(
        NearFarGeometry,
        embedding=_word_table("dimensions"),
        cost_offset=FLOAT,
        cost_kernel=_NEAR_FAR_KERNEL,
        topic_kernel=_NEAR_FAR_KERNEL,
    ),
    damping=FLOAT,
    relevance=_RELEVANCE,
    shortlist=Builtin(int, lambda length, sizes: 0 < length <= sizes["topics"]),
)
_EXACT_OTLDA = _solver(
    ExactTransportSolver,
    "f8",
    proportion_regularizer=Renamed("temperature", FLOAT),
    geometry=Record(
        DenseGeometry,
        cost_matrix=Nullable(Array("f8", "words", "words")),
        embedding=Nullable(Array("f4", "words", "dimensions")),
        cost_offset=FLOAT,
        cost_regularizer=FLOAT,
        topic_regularizer=FLOAT,
        is_double=BOOL,
    ),
)
_OTLDA_SOLVERS = Tagged(otlda=_FAST_OTLDA, exact_otlda=_EXACT_OTLDA)
_OTLDA_OPTIONS = Record(
    OtldaOptions,
    regularizers=Record(
        Regularizers,
        cost=Nullable(FLOAT),
        proportion=Nullable(FLOAT),
        topic=Nullable(FLOAT),
    ),
    exact=BOOL,
    pretrained=Nullable(_WORD_VECTORS),
    cost_matrix=Nullable(Array("f8", "priced ids", "priced ids")),
    vocabulary=Nullable(Record(VocabularyIndex, ids=Array("i8", "some ids"), words=TUPLE)),
)

# STC and MedSTC

_STC_OBJECTIVE = Record(
    Objective,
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
    distinct_words=Renamed("words", FLOAT),
)


def _stc(kind: type) -> Record:
    return _solver(kind, objective=_STC_OBJECTIVE, relevance=_RELEVANCE)


def _medstc(kind: type) -> Record:
    return _solver(
        kind,
        objective=_STC_OBJECTIVE,
        relevance=_RELEVANCE,
        label_weight=FLOAT,
        margin=FLOAT,
        classes=TupleAlong("classes"),
        classifier=Nullable(Array("f8", "classes", "topics")),
        kept=Record(
            MeanCodes,
            codes=Array("f4", "some codes", "topics"),
            labels=Array("i8", "some codes", into="classes"),
            sizes=Array("i8", "some codes"),
        ),
    )


_STC_SOLVERS = Tagged(stc=_stc(StcSolver), exact_stc=_stc(ExactStcSolver))
_MEDSTC_SOLVERS = Tagged(medstc=_medstc(MedStcSolver), exact_medstc=_medstc(ExactMedStcSolver))
_STC_OPTIONS = Record(
    StcOptions,
    word_penalty=Nullable(FLOAT),
    document_penalty=Nullable(FLOAT),
    coupling=Nullable(FLOAT),
    word_norm=STR,
    document_norm=STR,
    smoothing=Nullable(FLOAT),
    tfidf=Nullable(BOOL),
    label_weight=Nullable(FLOAT),
    margin=Nullable(FLOAT),
)

# Entropy-regularised LDA

_ENTROPIC_SOLVERS = Tagged(
    entropic=_solver(
        EntropicSolver,
        penalty=FLOAT,
        alpha=Array("f8", "topics"),
        eta=FLOAT,
        fits_alpha=BOOL,
        iterations=INT,
        threshold=FLOAT,
    )
)
_ENTROPIC_OPTIONS = Record(
    EntropicOptions,
    penalty=FLOAT,
    alpha=Nullable(Array("f8", "alphas")),
    eta=Nullable(FLOAT),
)

# What a fit holds beside its solver

_BOILERPLATE = Record(
    Boilerplate,
    words=Array("i4", "some repeated words", into="words"),
    counts=Array("f4", "some repeated words"),
    indptr=Offsets("passages", "some repeated words"),
)
_TOPIC_COUNTS = Record(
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
    """Return the record of the prototypes of "topics" or of "classes"."""
    rows = f"some prototypes of {groups}"
    return Record(
        Prototypes,
        means=Array("f4", rows, "projected dimensions"),
        sizes=Array("f8", rows),
        groups=Array("i8", rows, into=groups),
        metric=Array("f4", "projected dimensions", "projected dimensions"),
        has_singles=Renamed("has_small", BOOL),
    )


_EMBEDDING_HEAD = Record(
    EmbeddingHead,
    projection=Record(
        Projection,
        centre=Array("f4", "encoder dimensions"),
        axes=Array("f4", "encoder dimensions", "projected dimensions"),
    ),
    prototypes=_prototypes("topics"),
    regression=_regression("words", "topics"),
    blanks=Array("f4", "some blanks", "fingerprint"),
    classes=Nullable(_prototypes("classes")),
)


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
    embeddings=Nullable(_profiles("centres", Array("f4", "centres", "projected dimensions"))),
)


def _topic_mapping(solvers: Tagged) -> Record:
    """Return the record of what read documents before an edit, which had other topics."""

    def as_trained(field: Field) -> Field:
        return WithTopics("trained topics", Nullable(field))

    mapping = Record(
        TopicMapping,
        heirs=Renamed("mapping", Array("f4", "trained topics", "topics")),
        splits=Array("f4", "some splits", "topics"),
        mixture=as_trained(_MIXTURE),
        solver=as_trained(solvers),
        guide=Renamed("embedding_head", as_trained(_EMBEDDING_HEAD)),
    )
    mapping.add("earlier", as_trained(mapping))
    return mapping


def _fit(solvers: Tagged) -> Record:
    vocabulary = Record(
        VocabularyIndex,
        ids=Array("i8", "words", into="ids", least=-1),
        words=TUPLE,
    )
    return Record(
        Fit,
        num_terms=AxisLength("ids"),
        columns=Renamed("vocabulary", vocabulary),
        solver=solvers,
        num_documents=INT,
        first_documents=INT,
        tokens=Array("f8", "topics"),
        removed=Array("f8", "words"),
        boilerplate=_BOILERPLATE,
        documents=Nullable(Array("i8", "topics")),
        typicality=Nullable(_TYPICALITY),
        counts=Nullable(_TOPIC_COUNTS),
        mixture=Nullable(_MIXTURE),
        guide=Renamed("embedding_head", Nullable(_EMBEDDING_HEAD)),
        pretrained=Nullable(_WORD_VECTORS),
        unedited=Renamed("before_edits", Nullable(_topic_mapping(solvers))),
        history=TUPLE,
        converged=BOOL,
        has_themes=BOOL,
    )


# What users and updates add to a fit. The axis "codes" has the user's labels.


def _are_topic_names(names: dict[Any, Any], sizes: Sizes) -> bool:
    topics = range(sizes["topics"])
    return all(topic in topics and isinstance(name, str) for topic, name in names.items())


_TOPIC_NAMES = Record(
    dict,
    given=Builtin(dict, _are_topic_names),
    suggested=Builtin(dict, _are_topic_names),
)


def _ridge_head(features: str) -> Record:
    return Record(
        RidgeHead,
        regression=_regression(features, "codes"),
        means=Sparse("codes", features, f"means of {features}"),
        sharpness=FLOAT,
        offsets=Nullable(Array("f4", "codes")),
    )


_LABEL_CLASSIFIER = Record(
    LabelClassifier,
    sizes=Array("f8", "codes"),
    scheme=Record(LabelScheme, classes=TupleAlong("codes"), is_multilabel=BOOL),
    frequencies=Record(DocumentFrequencies, documents=INT, by_word=Array("i8", "coded words")),
    by_words=_ridge_head("word features"),
    by_embeddings=Nullable(_ridge_head("features")),
    labelled=Record(
        KnownLabels,
        keys=Array("i8", "some labels"),  # empty, unless it was migrated from format 3
        codes=Renamed("labels", Array("i4", "some labels", into="codes")),
        count=INT,
        is_only_copy=BOOL,
    ),
    covered=Array("?", "topics"),
    abstains=BOOL,
    is_calibrated=BOOL,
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
        same_source=Array("f8", "some candidates"),
        projected=Array("f8", "some candidates", "some dimensions"),
        embedded=Array("f8", "some candidates"),
        theme_marks=Array("f8", "some candidates"),
    ),
)


def _learned(solvers: Tagged) -> Field:
    """Return the field for all that a model has learned, which is ``None`` before training.

    It and the names are loaded as dicts, since their classes are in the layers above this one.
    """
    learned = Record(
        dict,
        fit=_fit(solvers),
        names=_TOPIC_NAMES,
        origins=Nullable(TupleAlong("topics")),
        classifier=Nullable(_LABEL_CLASSIFIER),
        recent=Nullable(_RECENT),
        refit_advised=BOOL,
    )
    return Nullable(learned)


# The models


class ModelSchema(NamedTuple):
    """What is saved of one public class of model."""

    module: str  # saved files name it, so the class must stay importable from there
    options: Record  # the arguments that only this class takes
    learned: Field


MODELS = {
    "OTLdaModel": ModelSchema(
        module="gensim_ot.models.otlda",
        options=_OTLDA_OPTIONS,
        learned=_learned(_OTLDA_SOLVERS),
    ),
    "LdaMulticore": ModelSchema(
        module="gensim_ot.models.multicore",
        options=_OTLDA_OPTIONS,
        learned=_learned(_OTLDA_SOLVERS),
    ),
    "StcModel": ModelSchema(
        module="gensim_ot.models.stc",
        options=_STC_OPTIONS,
        learned=_learned(_STC_SOLVERS),
    ),
    "MedStcModel": ModelSchema(
        module="gensim_ot.models.medstc",
        options=_STC_OPTIONS,
        learned=_learned(_MEDSTC_SOLVERS),
    ),
    "EntropicLdaModel": ModelSchema(
        module="gensim_ot.models.entropic",
        options=_ENTROPIC_OPTIONS,
        learned=_learned(_ENTROPIC_SOLVERS),
    ),
}
