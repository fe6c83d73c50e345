"""Reads every kind of ``id2word`` that gensim accepts, and follows one whose ids change."""

import numbers
from dataclasses import replace
from typing import Any

import numpy as np
from gensim.corpora import Dictionary, HashDictionary
from gensim.utils import FakeDict

from gensim_ot.core.arrays import Ints
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import ParsedCorpus
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.messages import warn

_FEW = 1000  # ids, past which a set of all of them is quicker than looking each up


def count_terms(id2word: Any) -> int:
    """Return one more than the largest id."""
    if not hasattr(id2word, "keys"):
        raise TypeError(
            "id2word must map ids to words, as a gensim Dictionary does; got "
            f"{type(id2word).__name__}. For a list of words, pass dict(enumerate(words))."
        )
    ids = list(id2word.keys())
    if not len(id2word):
        raise ValueError("id2word is empty. If filter_extremes emptied it, relax the limits.")
    if not all(issubclass(kind, numbers.Integral) for kind in set(map(type, ids))) or min(ids) < 0:
        raise TypeError(
            "id2word must map non-negative integer ids to words. If yours maps words to ids, "
            "invert it: {i: word for word, i in mapping.items()}."
        )
    return int(max(ids)) + 1


def has_id(id2word: Any, word_id: int) -> bool:
    """Say whether the vocabulary, as it is now, holds an id."""
    if isinstance(id2word, HashDictionary):
        return word_id < len(id2word)
    return word_id in id2word


def words_by_id(id2word: Any) -> dict[int, str]:
    """Return the spelling of each id that has one. Of words that share a hash, one is taken."""
    if isinstance(id2word, HashDictionary):
        return {i: min(tokens) for i, tokens in id2word.id2token.copy().items() if tokens}
    if id2word is None or isinstance(id2word, FakeDict):
        return {}
    # Copying takes one step, which another thread that adds words cannot come between.
    if isinstance(id2word, Dictionary):
        return {int(i): str(word) for word, i in id2word.token2id.copy().items()}
    return {int(i): str(word) for i, word in list(id2word.items())}


def word_of(id2word: Any, word_id: int) -> str:
    """Return an id's word. Words that share a hash are joined, and one without any is its id."""
    word = id2word[word_id] if has_id(id2word, word_id) else word_id
    return "/".join(sorted(word)) or str(word_id) if isinstance(word, set) else str(word)


def ids_by_word(id2word: Any) -> dict[str, int]:
    """Return each word's id."""
    return getattr(id2word, "token2id", None) or {w: i for i, w in words_by_id(id2word).items()}


def find_id(id2word: Any, word: str) -> int:
    """Return a word's id."""
    if isinstance(id2word, HashDictionary):  # its own method would add the word
        return int(id2word.myhash(word.encode()) % id2word.id_range)
    ids = ids_by_word(id2word)
    if word not in ids:
        raise KeyError(f"{word!r} is not in id2word. Spell it as the dictionary does.")
    return int(ids[word])


def latest(id2word: Any, corpus: Any) -> Any:
    """Return the corpus's own dictionary, if that is this one with more words."""
    own = getattr(corpus, "dictionary", None)
    if isinstance(own, Dictionary) and isinstance(id2word, Dictionary) and len(own) > len(id2word):
        return own if id2word.token2id.items() <= own.token2id.items() else id2word
    return id2word


def check_corpus(corpus: ParsedCorpus, id2word: Any, known: VocabularyIndex) -> None:
    """Do as `check_ids` does, and look at the documents only to name a faulty one."""
    if _strangers(corpus.id_counts.ids, id2word, known):
        for block in corpus.blocks():
            check_ids(block, id2word, known)


def check_ids(block: Block, id2word: Any, known: VocabularyIndex) -> None:
    """Refuse a block with an id that neither training nor the vocabulary knows."""
    if strangers := _strangers(block.words, id2word, known):
        entry = np.isin(block.words, strangers).argmax()
        raise ValueError(
            f"Document {block.positions[block.rows[entry]]} has the word id "
            f"{block.words[entry]}, outside the vocabulary of {len(id2word)} words. Build the bags "
            "of words with the dictionary given as id2word, after any filter_extremes, or set "
            "model.id2word to the one that has grown."
        )


def _strangers(ids: Ints, id2word: Any, known: VocabularyIndex) -> list[int]:
    unseen = set(ids[known.find(ids) < 0].tolist())
    if not unseen or not isinstance(id2word, Dictionary):
        return [i for i in unseen if not has_id(id2word, i)]
    missing = unseen if len(unseen) > _FEW else [i for i in unseen if i not in id2word]
    # Its look-up can also miss a word while another thread is adding some.
    return list(set(missing).difference(id2word.keys())) if missing else []


def with_words(columns: VocabularyIndex, id2word: Any) -> VocabularyIndex:
    """Record the words of the columns that have none yet, if the vocabulary has words."""
    if not _has_words(id2word) or (columns.ids[len(columns.words) :] < 0).any():
        return columns
    if not (unspelled := columns.ids[len(columns.words) :].tolist()):
        return columns
    words = words_by_id(id2word)
    return replace(columns, words=(*columns.words, *(words.get(i, str(i)) for i in unspelled)))


def relocated(columns: VocabularyIndex, id2word: Any) -> VocabularyIndex:
    """Give each column the id that its word has now, or -1."""
    if len(columns.words) < len(columns) or not _has_words(id2word):
        return columns
    free, before = dict(ids_by_word(id2word)), columns.ids.tolist()
    ids = [free.pop(word, -1) for word in columns.words]
    if ids == before:
        return columns
    if not isinstance(id2word, Dictionary) and all(old in id2word for old in before):
        words = tuple(word_of(id2word, old) for old in before)
        stayed = (new in (old, -1) for old, new in zip(before, ids, strict=True))
        if words == columns.words or all(stayed):  # the user has only renamed words
            return replace(columns, words=words)
    return VocabularyIndex(np.array(ids, np.int64), columns.words)


def followed(fit: Fit, id2word: Any) -> Fit:
    """Return the fit in the ids that the vocabulary has now."""
    if id2word is None:
        return fit
    columns, num_terms = with_words(relocated(fit.vocabulary, id2word), id2word), fit.num_terms
    if not np.array_equal(columns.ids, fit.vocabulary.ids):
        if not columns.present.any():
            raise ValueError(
                "id2word holds none of the model's words any more. Set model.id2word to the "
                "dictionary that it was trained with, or train a new model."
            )
        warn(
            "The dictionary's ids have been reassigned since training, as filter_extremes does. "
            f"The model follows them, and has lost {np.count_nonzero(~columns.present)} of its "
            f"{len(columns)} words. Build your bags of words again, since the old ids are wrong."
        )
        num_terms = count_terms(id2word)
    return (
        fit if columns is fit.vocabulary else replace(fit, vocabulary=columns, num_terms=num_terms)
    )


def _has_words(id2word: Any) -> bool:
    """Say whether ids stand for words. A hash cannot be reassigned."""
    return id2word is not None and not isinstance(id2word, (FakeDict, HashDictionary))
