"""Reads every kind of ``id2word`` that gensim accepts, and follows one whose ids change.

``id2word`` may be a ``Dictionary``, a ``HashDictionary``, any mapping from ids to words, or the
``FakeDict`` that gensim makes when there is none. It stays the user's, who may add words to it or
filter it at any time, even from another thread. So a fit records the spelling of each of its
words, and finds them again by that.
"""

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

_MOST_LOOKUPS = 1000  # ids, past which a pass over the dictionary is quicker than looking each up

# Looking words and ids up


def count_terms(id2word: Any) -> int:
    """Return one more than the largest id, and refuse what does not map ids to words."""
    if not hasattr(id2word, "keys"):
        raise TypeError(
            "id2word must map ids to words, as a gensim Dictionary does; got "
            f"{type(id2word).__name__}. For a list of words, pass dict(enumerate(words))."
        )
    ids = list(id2word.keys())
    if not len(id2word):
        raise ValueError("id2word is empty. If filter_extremes emptied it, relax the limits.")
    are_integers = all(issubclass(kind, numbers.Integral) for kind in set(map(type, ids)))
    if not are_integers or min(ids) < 0:
        raise TypeError(
            "id2word must map non-negative integer ids to words. If yours maps words to ids, "
            "invert it: {i: word for word, i in mapping.items()}."
        )
    return int(max(ids)) + 1


def words_by_id(id2word: Any) -> dict[int, str]:
    """Return the spelling of each id that has one. Of words that share a hash, one is taken."""
    if id2word is None or isinstance(id2word, FakeDict):
        return {}
    # Each is copied in one step, which another thread that adds words cannot come between.
    if isinstance(id2word, HashDictionary):
        return {i: min(words) for i, words in id2word.id2token.copy().items() if words}
    if isinstance(id2word, Dictionary):
        return {int(i): str(word) for word, i in id2word.token2id.copy().items()}
    return {int(i): str(word) for i, word in list(id2word.items())}


def ids_by_word(id2word: Any) -> dict[str, int]:
    """Return each word's id. This may be the dictionary's own mapping, so do not change it."""
    token2id = getattr(id2word, "token2id", None)
    if token2id:
        return token2id
    return {word: word_id for word_id, word in words_by_id(id2word).items()}


def word_of(id2word: Any, word_id: int) -> str:
    """Return an id's word. Words that share a hash are joined, and an id without any is itself."""
    if not _has_id(id2word, word_id):
        return str(word_id)
    word = id2word[word_id]
    if isinstance(word, set):
        return "/".join(sorted(word)) or str(word_id)
    return str(word)


def find_id(id2word: Any, word: str) -> int:
    """Return a word's id, or raise `KeyError`."""
    if isinstance(id2word, HashDictionary):  # its own method would add the word
        return int(id2word.myhash(word.encode()) % id2word.id_range)
    ids = ids_by_word(id2word)
    if word not in ids:
        raise KeyError(f"{word!r} is not in id2word. Spell it as the dictionary does.")
    return int(ids[word])


def latest(id2word: Any, corpus: Any) -> Any:
    """Return the dictionary that a corpus carries if that is `id2word` with more words.

    Otherwise return `id2word`.
    """
    carried = getattr(corpus, "dictionary", None)
    if not isinstance(carried, Dictionary) or not isinstance(id2word, Dictionary):
        return id2word
    if len(carried) > len(id2word) and id2word.token2id.items() <= carried.token2id.items():
        return carried
    return id2word


def _has_id(id2word: Any, word_id: int) -> bool:
    if isinstance(id2word, HashDictionary):
        return word_id < len(id2word)
    return word_id in id2word


# Checking documents' ids


def check_ids(block: Block, id2word: Any, known: VocabularyIndex) -> None:
    """Refuse a block that has an id which is neither in `known` nor in the dictionary."""
    unknown = _unknown_ids(block.words, id2word, known)
    if unknown:
        entry = np.isin(block.words, unknown).argmax()
        raise ValueError(
            f"Document {block.positions[block.rows[entry]]} has the word id "
            f"{block.words[entry]}, outside the vocabulary of {len(id2word)} words. Build the bags "
            "of words with the dictionary given as id2word, after any filter_extremes, or set "
            "model.id2word to the one that has grown."
        )


def check_corpus(corpus: ParsedCorpus, id2word: Any, known: VocabularyIndex) -> None:
    """Do as `check_ids` does for a whole corpus, whose documents are read only to name a fault."""
    if _unknown_ids(corpus.id_counts.ids, id2word, known):
        for block in corpus.blocks():
            check_ids(block, id2word, known)


def _unknown_ids(ids: Ints, id2word: Any, known: VocabularyIndex) -> list[int]:
    unseen = set(ids[known.find(ids) < 0].tolist())
    if not unseen:
        return []
    if not isinstance(id2word, Dictionary):
        return [word_id for word_id in unseen if not _has_id(id2word, word_id)]
    if len(unseen) <= _MOST_LOOKUPS:
        unseen = {word_id for word_id in unseen if word_id not in id2word}
    # The keys decide, since a look-up can miss a word while another thread is adding some.
    return list(unseen.difference(id2word.keys())) if unseen else []


# Following a dictionary that changes. Each function returns the very value that it was given if
# there is nothing to change.


def with_words(vocabulary: VocabularyIndex, id2word: Any) -> VocabularyIndex:
    """Record the spellings that a vocabulary still lacks, if the dictionary has words."""
    unspelled = vocabulary.ids[len(vocabulary.words) :]
    if not _has_words(id2word) or not len(unspelled) or (unspelled < 0).any():
        return vocabulary
    spellings = words_by_id(id2word)
    new_words = tuple(spellings.get(word_id, str(word_id)) for word_id in unspelled.tolist())
    return replace(vocabulary, words=vocabulary.words + new_words)


def relocated(vocabulary: VocabularyIndex, id2word: Any) -> VocabularyIndex:
    """Give each word of a vocabulary the id that it has in the dictionary, or -1."""
    if len(vocabulary.words) < len(vocabulary) or not _has_words(id2word):
        return vocabulary
    old_ids = vocabulary.ids.tolist()
    unclaimed = dict(ids_by_word(id2word))  # two words with one spelling must not share an id
    new_ids = [unclaimed.pop(word, -1) for word in vocabulary.words]
    if new_ids == old_ids:
        return vocabulary

    # In a plain mapping that still has every id, the user may only have respelled some words.
    if not isinstance(id2word, Dictionary) and all(old in id2word for old in old_ids):
        words = tuple(word_of(id2word, old) for old in old_ids)
        has_moved = any(new not in (old, -1) for old, new in zip(old_ids, new_ids, strict=True))
        if words == vocabulary.words or not has_moved:
            return replace(vocabulary, words=words)
    return replace(vocabulary, ids=np.array(new_ids, np.int64))


def followed(fit: Fit, id2word: Any) -> Fit:
    """Return a fit in the dictionary's present ids, with a warning if those have changed."""
    if id2word is None:
        return fit
    vocabulary = with_words(relocated(fit.vocabulary, id2word), id2word)
    if vocabulary is fit.vocabulary:
        return fit
    if np.array_equal(vocabulary.ids, fit.vocabulary.ids):
        return replace(fit, vocabulary=vocabulary)

    if not vocabulary.present.any():
        raise ValueError(
            "id2word holds none of the model's words any more. Set model.id2word to the "
            "dictionary that it was trained with, or train a new model."
        )
    warn(
        "The dictionary's ids have been reassigned since training, as filter_extremes does. "
        f"The model follows them, and has lost {np.count_nonzero(~vocabulary.present)} of its "
        f"{len(vocabulary)} words. Build your bags of words again, since the old ids are wrong."
    )
    return replace(fit, vocabulary=vocabulary, num_terms=count_terms(id2word))


def _has_words(id2word: Any) -> bool:
    """Say whether ids stand for words that could get other ids. A hash cannot be reassigned."""
    return id2word is not None and not isinstance(id2word, (FakeDict, HashDictionary))
