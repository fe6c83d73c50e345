"""Reads every kind of ``id2word`` that gensim accepts."""

import numbers
from typing import Any

import numpy as np
from gensim.corpora import Dictionary, HashDictionary
from gensim.utils import FakeDict

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.columns import Columns
from gensim_ot.corpus.parsed import ParsedCorpus
from gensim_ot.support.arrays import Ints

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


def spell(id2word: Any, word_id: int) -> str:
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


def check_corpus(corpus: ParsedCorpus, id2word: Any, known: Columns) -> None:
    """Do as `check_ids` does, and look at the documents only to name a faulty one."""
    if _strangers(corpus.id_counts.ids, id2word, known):
        for block in corpus.blocks():
            check_ids(block, id2word, known)


def check_ids(block: Block, id2word: Any, known: Columns) -> None:
    """Refuse a block with an id that neither training nor the vocabulary knows."""
    if strangers := _strangers(block.words, id2word, known):
        entry = np.isin(block.words, strangers).argmax()
        raise ValueError(
            f"Document {block.positions[block.rows[entry]]} has the word id "
            f"{block.words[entry]}, outside the vocabulary of {len(id2word)} words. Build the bags "
            "of words with the dictionary given as id2word, after any filter_extremes, or set "
            "model.id2word to the one that has grown."
        )


def _strangers(ids: Ints, id2word: Any, known: Columns) -> list[int]:
    unseen = set(ids[known.find(ids) < 0].tolist())
    if not isinstance(id2word, Dictionary):
        return [i for i in unseen if not has_id(id2word, i)]
    missing = unseen if len(unseen) > _FEW else [i for i in unseen if i not in id2word]
    # Its look-up can also miss a word while another thread is adding some.
    return list(set(missing).difference(id2word.keys())) if missing else []
