"""What the command says ahead of its results: that topics are shaky, or texts were set aside."""

from gensim_ot.analysis.report import shaky_warning
from gensim_ot.analysis.stability import Stability
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.csv_files import NON_ANSWER
from gensim_ot.core.messages import counted
from gensim_ot.models.for_texts import unused_remedies
from gensim_ot.text.encoded import Encoded
from gensim_ot.text.text_model import TextModel

_HOW_TO_GIVE = {
    shaky_warning.WORD_VECTORS: "--word-vectors",
    shaky_warning.ENCODER: "--encoder",
    shaky_warning.LABELS: "gensim-ot sample",
}


def announce_shaky_topics(topics: TextModel, stability: Stability | None) -> None:
    """Say so if most topics are shaky, and which flags would help."""
    if stability is None:
        return
    has_themes = topics.model.snapshot().fit.has_themes
    remedies = [f"{remedy} ({_HOW_TO_GIVE[remedy]})" for remedy in unused_remedies(topics.model)]
    warning = shaky_warning.shaky_warning(stability.scores, has_themes, remedies)
    if warning:
        say(warning)


def announce_non_answers(encoded: Encoded) -> None:
    """Count the texts that were set aside, and say where to find them."""
    if encoded.non_answers:
        say(
            f'Set aside {counted(len(encoded.non_answers), "non-answer")}, such as "n/a", among '
            f"{counted(len(encoded.texts), 'row')}. Their topic is -1, and their name {NON_ANSWER}."
        )
