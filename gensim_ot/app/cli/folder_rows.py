"""A folder's ``rows.npz``: the user's rows, with their texts as the model reads them.

So an edit needs neither the user's file, nor a spaCy pipeline or an encoder. The file is a NumPy
archive without pickles.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gensim_ot.analysis.spans import Spans
from gensim_ot.app.files.user_rows import Rows
from gensim_ot.core.corpus.block import RareWords
from gensim_ot.models.snapshot import KeptCorpus
from gensim_ot.text.encoded import Encoded

_RareWordsByPassage = NDArray[np.object_]  # a `RareWords`, or None, for each


def save_rows(path: Path, rows: Rows, encoded: Encoded) -> None:
    """Write the archive."""
    table = json.dumps([rows.header, rows.cells, rows.text_column, rows.groups, rows.places])
    arrays: dict[str, Any] = {"table": np.frombuffer(table.encode(), np.uint8)}
    if rows.dates is not None:
        arrays["dates"] = rows.dates
    arrays["spans"] = encoded.spans
    if encoded.non_answers:
        arrays["non_answers"] = encoded.non_answers
    if encoded.embeddings is not None:
        arrays["embeddings"] = encoded.embeddings

    rare_words = encoded.corpus.rare_words
    if rare_words is not None:
        arrays["rare_counts"] = [words.count if words else 0 for words in rare_words]
        arrays["rare_vectors"] = [words.vector for words in rare_words if words]

    counts = encoded.corpus.counts
    arrays["data"] = counts.data
    arrays["indices"] = counts.indices
    arrays["indptr"] = counts.indptr
    arrays["shape"] = counts.shape
    np.savez(path, **arrays)


def load_rows(path: Path) -> tuple[Rows, Encoded]:
    """Read the archive. The rows have no column of ids, since the record is what names it."""
    with np.load(path, allow_pickle=False) as archive:
        header, cells, text_column, groups, *since_0_3 = json.loads(archive["table"].tobytes())
        counts = sparse.csr_matrix(
            (archive["data"], archive["indices"], archive["indptr"]), tuple(archive["shape"])
        )
        counts.check_format(full_check=True)  # SciPy's own loops check no bounds

        if since_0_3:
            places = since_0_3[0]
            texts, starts, stops = archive["spans"]
            spans = Spans(texts, starts, stops)
        else:  # release 0.2 had whole texts, and no places
            places = []
            spans = Spans.whole([len(row[text_column]) for row in cells])
        if len(set(places)) < len(cells):  # release 0.3 could give several rows one place
            places = [f"text {number:,}" for number in range(1, len(cells) + 1)]

        rows = Rows(
            header=header,
            cells=cells,
            text_column=text_column,
            dates=archive.get("dates"),
            groups=groups,
            places=places,
        )
        corpus = KeptCorpus(counts, _load_rare_words(archive))
        embeddings = archive.get("embeddings")
        non_answers = archive["non_answers"].tolist() if "non_answers" in archive else []
        return rows, Encoded(rows.texts, spans, corpus, embeddings, non_answers=non_answers)


def _load_rare_words(archive: Mapping[str, NDArray[Any]]) -> _RareWordsByPassage | None:
    if "rare_counts" not in archive:
        return None
    counts = archive["rare_counts"].tolist()
    vectors = iter(archive["rare_vectors"])  # one for each passage whose count is not 0
    return np.array([RareWords(count, next(vectors)) if count else None for count in counts])
