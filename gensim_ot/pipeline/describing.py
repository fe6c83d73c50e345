"""What a model's texts add to its topics: names, and central passages."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gensim_ot.explore.representatives import representative_table
from gensim_ot.explore.summary import Mixtures
from gensim_ot.pipeline.encoded import Encoded
from gensim_ot.pipeline.naming import find_names
from gensim_ot.pipeline.phrases import Lexicon
from gensim_ot.text.preprocessor import Preprocessor


def describe(
    model: Any,
    encoded: Encoded,
    preprocessor: Preprocessor | None = None,
    to_name: Collection[int] = (),
) -> dict[int, str]:
    """Return each topic's most central short passage, and name some topics in place."""
    query, passages, main = model._query(encoded.embeddings), encoded.passages, []

    def batches() -> Iterator[Mixtures]:
        for batch in query.mixtures(encoded.corpus, True):
            main.append(batch.main_topics())
            yield batch

    examples = representative_table(batches(), names := query.names(), 1, passages)
    topics = np.concatenate(main)
    if to_name:
        taken = [name for topic, name in enumerate(names) if topic not in to_name]
        lexicon = Lexicon.of(model.id2word, preprocessor)
        suggest(model, find_names(passages, encoded.spans.texts, topics, to_name, taken, lexicon))
    return {r["topic"]: r["quote"] for r in examples if topics[r["document"]] == r["topic"]}


def suggest(model: Any, names: Mapping[int, str]) -> None:
    """Set what some topics are called until the user names them."""
    with model._store.changing():
        fit = model._fitted
        model._store.fit = replace(fit, lineage=fit.lineage.suggesting(names))
