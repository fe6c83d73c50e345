"""What a model's texts add to its topics: names, and a passage that describes each."""

from collections.abc import Collection

import numpy as np

from gensim_ot.analysis.given_texts import with_texts
from gensim_ot.analysis.representatives import Representatives
from gensim_ot.models.for_texts import suggest_names
from gensim_ot.models.topic_model import TopicModel
from gensim_ot.text.encoded import Encoded
from gensim_ot.text.name_phrases import NameRules
from gensim_ot.text.naming import find_names
from gensim_ot.text.preprocessor import Preprocessor


def describe(
    model: TopicModel,
    encoded: Encoded,
    preprocessor: Preprocessor | None = None,
    to_name: Collection[int] = (),
) -> dict[int, str]:
    """Return each topic's most central short passage, and name the topics `to_name` in place.

    A topic that is no passage's main topic gets no description.
    """
    passages = encoded.passages
    data = model.snapshot(encoded.embeddings).topic_data(encoded.corpus, passages)
    representatives = Representatives(data.names, topn=1)
    topics_by_batch = []
    for batch, texts in with_texts(data.batches(with_typicality=True), passages):
        representatives.add(batch, texts)
        topics_by_batch.append(batch.main_topics())
    main_topics = np.concatenate(topics_by_batch)

    if to_name:
        taken = [name for topic, name in enumerate(data.names) if topic not in to_name]
        lexicon = NameRules.of(model.id2word, preprocessor)
        names = find_names(passages, encoded.spans.texts, main_topics, to_name, taken, lexicon)
        suggest_names(model, names)
    return {
        row["topic"]: row["quote"]
        for row in representatives.table()
        if main_topics[row["document"]] == row["topic"]
    }


def unnamed_topics(model: TopicModel) -> list[int]:
    """Return the topics that the user has not named."""
    given = model.snapshot().learned.names.given
    return [topic for topic in range(model.num_topics) if topic not in given]


def newly_named(model: TopicModel, earlier_names: Collection[str]) -> list[int]:
    """Return the topics whose names are none of the earlier ones, as after an edit."""
    return [topic for topic, name in enumerate(model.names) if name not in earlier_names]
