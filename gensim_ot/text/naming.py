"""Names each topic by a few phrases that are typical of its texts, and rare in the others."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from gensim_ot.analysis.names import stems
from gensim_ot.core.arrays import Ints
from gensim_ot.core.privacy import FEW_TEXTS
from gensim_ot.text.name_phrases import Key, Lexicon, Text, Usage, count_holders, num_words

LEAST_SHARE, FEWEST_TEXTS = 0.1, 3  # that hold a phrase
_ALL_READ, _FEWEST_READ, _MOST_READ, _CHARACTERS_READ = 4000, 100, 400, 1500
_CANDIDATES = 20
_SEVERAL_WORDS = 3  # times as good as one
_WHOLE = 0.7  # of a phrase's texts: if so many have a longer one, it is a fragment of that
_PARTS, _LONGEST, _WORTH_ADDING = 3, 44, 0.15  # the last is against the first phrase's score


class _Phrase(NamedTuple):
    spelling: str
    holders: set[int]
    value: float  # of each text that holds it


def find_names(
    pieces: Sequence[str],
    sources: Ints,
    topics: Ints,
    wanted: Collection[int],
    taken: Collection[str],
    lexicon: Lexicon,
) -> dict[int, str]:
    """Name the wanted topics, unless one has too few texts. `sources` gives each piece's text."""
    if not (sizes := Counter(topics[topics >= 0].tolist())):
        return {}
    most = int(np.clip(_ALL_READ // len(sizes), _FEWEST_READ, _MOST_READ))
    order = np.random.default_rng(0).permutation(len(pieces))
    # In a few books a passage stands for a text, and no word is private to one.
    is_private = sources[-1] + 1 >= FEW_TEXTS and len(set(pieces)) >= FEW_TEXTS
    sources = sources if is_private else np.arange(len(pieces))
    texts, totals = {}, {}
    for topic in sizes:
        parts = defaultdict(list)  # by text; one with more passages here tends to come sooner
        rows = order[topics[order] == topic].tolist()
        if is_private:  # one text's phrase is no topic's, however often it was sent
            rows = list({" ".join(pieces[row].casefold().split()): row for row in rows}.values())
        for row in rows:
            parts[sources[row]].append(pieces[row])
        joined = ("\n\n".join(own)[:_CHARACTERS_READ] for own in islice(parts.values(), most))
        texts[topic] = [Text(text, lexicon.language, lexicon.cleaning) for text in joined]
        totals[topic] = len(parts)
    usages = {
        k: Usage(texts[k], lexicon, max(round(LEAST_SHARE / 2 * len(texts[k])), FEWEST_TEXTS))
        for k in sizes.keys() & wanted
    }
    keys, everywhere = {key for usage in usages.values() for key in usage.holders}, Counter[Key]()
    for topic, own in texts.items():
        scale = totals[topic] / len(own)
        everywhere.update({key: n * scale for key, n in count_holders(own, keys).items()})

    def phrases(topic: int) -> list[_Phrase]:
        usage, read, values = usages[topic], len(texts[topic]), {}
        for key in _typical(usage.holders, read, totals[topic]):
            own = len(usage.holders[key]) / read * totals[topic] / everywhere[key]
            values[key] = own * (_SEVERAL_WORDS if num_words(key) >= 2 else 1) / read
        best = sorted(values, key=lambda key: -values[key] * len(usage.holders[key]))[:_CANDIDATES]
        return [_Phrase(usage.spelling(key), usage.holders[key], values[key]) for key in best]

    return _distinct({topic: phrases(topic) for topic in sorted(usages)}, taken)


def _typical(holders: dict[Key, set[int]], read: int, size: int) -> list[Key]:
    """Return the whole phrases that enough texts hold or, if there is none, the commonest."""
    shared = {key: len(own) for key, own in holders.items()}
    # A sample must clear the bar by twice its standard error.
    error = np.sqrt(LEAST_SHARE * (1 - LEAST_SHARE) / read * (1 - read / size))
    bar = min((LEAST_SHARE + 2 * error) * read, max(shared.values(), default=0))
    kept = {key: count for key, count in shared.items() if count >= bar}
    fragments = {
        part
        for key, count in kept.items()
        for part in (key[a:b] for a in range(len(key)) for b in range(a + 1, len(key) + 1))
        if part != key and count >= _WHOLE * kept.get(part, 0)
    }
    return [key for key in kept if key not in fragments]


def _distinct(candidates: dict[int, list[_Phrase]], taken: Collection[str]) -> dict[int, str]:
    """Let the topics choose in rounds, the surest first. No phrase goes into two names."""
    used = {phrase for name in taken for phrase in name.casefold().split(", ")}
    chosen: dict[int, list[_Phrase]] = {topic: [] for topic in candidates}

    def best(topic: int) -> tuple[float, _Phrase | None]:
        free = (p for p in candidates[topic] if p.spelling.casefold() not in used)
        scored = ((_score(phrase, chosen[topic]), phrase) for phrase in free)
        return max(scored, key=lambda pair: pair[0], default=(0.0, None))

    for _ in range(_PARTS):
        for topic in sorted(candidates, key=lambda topic: -best(topic)[0]):
            (score, phrase), own = best(topic), chosen[topic]
            if phrase and score > (_WORTH_ADDING * _score(own[0], []) if own else 0):
                own.append(phrase)
                used.add(phrase.spelling.casefold())
    return {k: ", ".join(phrase.spelling for phrase in own) for k, own in chosen.items() if own}


def _score(phrase: _Phrase, chosen: list[_Phrase]) -> float:
    """Count a text half for each chosen phrase that it holds. No word is repeated."""
    spellings = [other.spelling for other in chosen]
    if chosen and len(", ".join((*spellings, phrase.spelling))) > _LONGEST:
        return 0.0
    if stems(phrase.spelling) & stems(" ".join(spellings)):
        return 0.0
    weights = (0.5 ** sum(row in other.holders for other in chosen) for row in phrase.holders)
    return phrase.value * sum(weights)
