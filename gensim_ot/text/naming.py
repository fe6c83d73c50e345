"""Names each topic by a few phrases that are typical of its texts, and rare in the others.

1. Read a sample of each topic's texts, and find the phrases that many of them hold.
2. Rate each phrase by the share of the topic's texts that hold it, times the share of its holders
   that are in the topic.
3. Let the topics take turns in choosing phrases, so that no phrase is in two names.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from gensim_ot.analysis.names import stems
from gensim_ot.core.arrays import Ints
from gensim_ot.core.privacy import FEW_TEXTS
from gensim_ot.text.name_phrases import (
    CommonPhrases,
    NameRules,
    Run,
    SpelledText,
    count_holders,
    num_words,
)

# The sample.
_TEXTS_READ = 4000  # in all topics together, within the next two limits
_FEWEST_READ = 100  # texts of a topic, if it has so many
_MOST_READ = 400  # texts of a topic
_CHARACTERS_READ = 1500  # of a text

# The phrases.
_TYPICAL_SHARE = 0.1  # of a topic's texts, which hold a typical phrase
_LEAST_SHARE = _TYPICAL_SHARE / 2  # which hold a phrase that serves if none is typical
_FEWEST_HOLDERS = 3  # texts, for any phrase
_FRAGMENT_SHARE = 0.7  # of a phrase's holders: if so many have a longer one, it is a fragment
_SEVERAL_WORDS_BONUS = 3  # a phrase of several words is so many times as good as one word
_CANDIDATES = 20  # phrases, among which a topic chooses

# The name.
_MOST_PHRASES = 3
_LONGEST_NAME = 44  # characters, unless it is one phrase
_WORTH_ADDING = 0.15  # a further phrase's least score, as a share of the first one's


class _TopicSample(NamedTuple):
    """Some of a topic's texts."""

    texts: list[SpelledText]
    topic_size: int  # the number of all its texts


class _NamePart(NamedTuple):
    """A phrase that may go into a topic's name."""

    spelling: str
    holders: set[int]  # the sampled texts that have it
    value: float  # that each of them adds to its score


def find_names(
    pieces: Sequence[str],
    sources: Ints,
    topics: Ints,
    wanted: Collection[int],
    taken: Collection[str],
    lexicon: NameRules,
) -> dict[int, str]:
    """Return names for some topics. A topic whose texts share no phrase is left out.

    Parameters
    ----------
    pieces : sequence of str
        The passages of all the topics.
    sources, topics : array
        By passage: the number of its text, and its main topic or -1.
    wanted : collection of int
        The topics to name.
    taken : collection of str
        The names of the other topics, whose phrases are not used again.
    lexicon : NameRules
        What a phrase may be made of.
    """
    samples = _sample_topics(pieces, sources, topics, lexicon)
    phrases_by_topic = {}
    for topic in sorted(samples.keys() & wanted):
        texts = samples[topic].texts
        fewest = max(round(_LEAST_SHARE * len(texts)), _FEWEST_HOLDERS)
        phrases_by_topic[topic] = CommonPhrases(texts, lexicon, fewest)

    all_phrases = {phrase for common in phrases_by_topic.values() for phrase in common.holders}
    corpus_holders = _estimate_holders(all_phrases, samples.values())
    candidates = {
        topic: _best_parts(common, samples[topic], corpus_holders)
        for topic, common in phrases_by_topic.items()
    }
    return _choose_names(candidates, taken)


def _sample_topics(
    passages: Sequence[str], sources: Ints, topics: Ints, rules: NameRules
) -> dict[int, _TopicSample]:
    """Read some texts of each topic, in a random order. Of a text, read its passages in it."""
    present_topics = dict.fromkeys(topics[topics >= 0].tolist())
    if not present_topics:
        return {}
    sample_size = int(np.clip(_TEXTS_READ // len(present_topics), _FEWEST_READ, _MOST_READ))
    order = np.random.default_rng(0).permutation(len(passages))

    # In a few books, a passage stands for a text, and no word is private to one of them.
    num_texts = sources[-1] + 1
    keeps_texts_private = num_texts >= FEW_TEXTS and len(set(passages)) >= FEW_TEXTS
    if not keeps_texts_private:
        sources = np.arange(len(passages))

    samples = {}
    for topic in present_topics:
        rows = order[topics[order] == topic].tolist()
        if keeps_texts_private:  # one text's phrase is no topic's, however often it was sent
            row_by_wording = {" ".join(passages[row].casefold().split()): row for row in rows}
            rows = list(row_by_wording.values())
        # A text with more passages in the topic tends to come sooner.
        passages_by_text = defaultdict(list)
        for row in rows:
            passages_by_text[sources[row]].append(passages[row])
        texts = [
            SpelledText("\n\n".join(parts)[:_CHARACTERS_READ], rules.language, rules.cleaning)
            for parts in islice(passages_by_text.values(), sample_size)
        ]
        samples[topic] = _TopicSample(texts, topic_size=len(passages_by_text))
    return samples


def _estimate_holders(phrases: set[Run], samples: Collection[_TopicSample]) -> dict[Run, float]:
    """Estimate how many texts of the whole corpus hold each phrase."""
    estimates: defaultdict[Run, float] = defaultdict(float)
    for sample in samples:
        scale = sample.topic_size / len(sample.texts)
        for phrase, holders in count_holders(sample.texts, phrases).items():
            estimates[phrase] += holders * scale
    return estimates


def _best_parts(
    common: CommonPhrases, sample: _TopicSample, corpus_holders: Mapping[Run, float]
) -> list[_NamePart]:
    """Return the typical phrases of a topic that score best."""
    num_read = len(sample.texts)
    values = {}
    for phrase in _typical_phrases(common.holders, num_read, sample.topic_size):
        topic_holders = len(common.holders[phrase]) / num_read * sample.topic_size
        exclusivity = topic_holders / corpus_holders[phrase]
        bonus = _SEVERAL_WORDS_BONUS if num_words(phrase) >= 2 else 1
        values[phrase] = exclusivity * bonus / num_read

    ranked = sorted(values, key=lambda phrase: -values[phrase] * len(common.holders[phrase]))
    return [
        _NamePart(common.spelling(phrase), common.holders[phrase], values[phrase])
        for phrase in ranked[:_CANDIDATES]
    ]


def _typical_phrases(holders: Mapping[Run, set[int]], num_read: int, topic_size: int) -> list[Run]:
    """Return the whole phrases that enough texts hold or, if there is none, the commonest."""
    counts = {phrase: len(texts) for phrase, texts in holders.items()}
    # A sample must clear the bar by twice its standard error.
    variance = _TYPICAL_SHARE * (1 - _TYPICAL_SHARE) / num_read * (1 - num_read / topic_size)
    bar = (_TYPICAL_SHARE + 2 * np.sqrt(variance)) * num_read
    bar = min(bar, max(counts.values(), default=0))
    typical = {phrase: count for phrase, count in counts.items() if count >= bar}

    fragments = set()
    for phrase, count in typical.items():
        for part in _shorter_runs(phrase):
            if count >= _FRAGMENT_SHARE * typical.get(part, 0):
                fragments.add(part)
    return [phrase for phrase in typical if phrase not in fragments]


def _shorter_runs(phrase: Run) -> Iterator[Run]:
    for start, stop in combinations(range(len(phrase) + 1), 2):
        if stop - start < len(phrase):
            yield phrase[start:stop]


def _choose_names(candidates: dict[int, list[_NamePart]], taken: Collection[str]) -> dict[int, str]:
    """Let each topic choose a phrase in every round, the surest topic first."""
    used = {phrase for name in taken for phrase in name.casefold().split(", ")}
    chosen: dict[int, list[_NamePart]] = {topic: [] for topic in candidates}

    def best_choice(topic: int) -> tuple[float, _NamePart | None]:
        unused = (part for part in candidates[topic] if part.spelling.casefold() not in used)
        scored = ((_score(part, chosen[topic]), part) for part in unused)
        return max(scored, key=lambda pair: pair[0], default=(0.0, None))

    for _ in range(_MOST_PHRASES):
        for topic in sorted(candidates, key=lambda topic: -best_choice(topic)[0]):
            score, part = best_choice(topic)  # a surer topic may have taken its first choice
            name = chosen[topic]
            least_score = _WORTH_ADDING * _score(name[0], []) if name else 0
            if part is not None and score > least_score:
                name.append(part)
                used.add(part.spelling.casefold())
    return {topic: _spelled(name) for topic, name in chosen.items() if name}


def _score(part: _NamePart, name: list[_NamePart]) -> float:
    """Rate a phrase as the next of a name. It must fit, and repeat none of the name's words.

    A text counts half for each phrase of the name that it already holds.
    """
    if name and len(_spelled([*name, part])) > _LONGEST_NAME:
        return 0.0
    words_so_far = " ".join(earlier.spelling for earlier in name)
    if stems(part.spelling) & stems(words_so_far):
        return 0.0
    weights = (0.5 ** sum(text in earlier.holders for earlier in name) for text in part.holders)
    return part.value * sum(weights)


def _spelled(name: list[_NamePart]) -> str:
    return ", ".join(part.spelling for part in name)
