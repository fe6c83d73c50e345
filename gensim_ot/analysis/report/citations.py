"""A quoted text as the page's scripts get it, with all that is known of it."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from gensim_ot.analysis.report.excerpts import short_name
from gensim_ot.analysis.report.group_columns import GroupColumn
from gensim_ot.analysis.report.quotations import Quotation
from gensim_ot.analysis.report.request import ReportRequest
from gensim_ot.core.arrays import Mask


def citation(
    quotation: Quotation,
    request: ReportRequest,
    columns: Sequence[GroupColumn],
    has_class: Mask | None,
) -> list[Any]:
    """Return a text with all that is known of it.

    It is a list, to save room. The page's ``asDocument`` names the fields.
    """
    document = quotation.position
    source = short_name(request.sources[document]) if request.sources else f"text {document + 1:,}"
    day = -1 if request.timeline is None else int(request.timeline.all_days.ids[document])
    groups = [int(column.shown.ids[document]) for column in columns]
    score = None
    if request.scores is not None and not np.isnan(request.scores[document]):
        score = float(request.scores[document])
    codes = [] if has_class is None else np.flatnonzero(has_class[document]).tolist()
    is_odd = int(quotation.is_odd)
    is_shortened = int(quotation.is_shortened)
    cuts, text = _cuts_and_text(quotation)
    return [source, quotation.topic, day, groups, score, codes, is_odd, is_shortened, cuts, text]


def _cuts_and_text(quotation: Quotation) -> tuple[list[list[int]], str]:
    """Return each passage's topic and length, if there are several, and the text.

    The text is in the form that the search compares, and lengths are in JavaScript's UTF-16 units.
    """
    if len(quotation.passages) < 2:
        return [], unicodedata.normalize("NFC", quotation.text)
    pieces = [unicodedata.normalize("NFC", passage.text) for passage in quotation.passages]
    cuts = [
        [passage.topic, len(piece.encode("utf-16-le", "replace")) // 2]
        for passage, piece in zip(quotation.passages, pieces, strict=True)
    ]
    return cuts, "".join(pieces)
