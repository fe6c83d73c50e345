"""What a model's texts add to its topics: names, and central passages."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from gensim_ot.analysis.representatives import representative_table
from gensim_ot.analysis.summary import Mixtures
from gensim_ot.models.for_texts import suggest_names
from gensim_ot.text.encoded import Encoded
from gensim_ot.text.name_phrases import Lexicon
from gensim_ot.text.naming import find_names
from gensim_ot.text.preprocessor import Preprocessor


def describe(
    model: Any,
    encoded: Encoded,
    preprocessor: Preprocessor | None = None,
    to_name: Collection[int] = (),
) -> dict[int, str]:
    """Return each topic's most central short passage, and name some topics in place."""
    snapshot, passages, main = model.snapshot(encoded.embeddings), encoded.passages, []

    def batches() -> Iterator[Mixtures]:
        for batch in snapshot.mixtures(encoded.corpus, True):
            main.append(batch.main_topics())
            yield batch

    examples = representative_table(batches(), names := snapshot.names(), 1, passages)
    topics = np.concatenate(main)
    if to_name:
        taken = [name for topic, name in enumerate(names) if topic not in to_name]
        lexicon = Lexicon.of(model.id2word, preprocessor)
        suggest_names(
            model, find_names(passages, encoded.spans.texts, topics, to_name, taken, lexicon)
        )
    return {r["topic"]: r["quote"] for r in examples if topics[r["document"]] == r["topic"]}


def unnamed_topics(model: Any) -> list[int]:
    """Return the topics that the user has not named."""
    given = model.snapshot().learned.names.given
    return [topic for topic in range(model.num_topics) if topic not in given]


def newly_named(model: Any, earlier_names: Collection[str]) -> list[int]:
    """Return the topics whose names are none of the earlier ones, as after an edit."""
    return [topic for topic, name in enumerate(model.names) if name not in earlier_names]
