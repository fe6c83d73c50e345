"""What the topics are called.

A topic's name is the first of these that it has:

1. the name that the user gave, which `read_names` reads;
2. a name that its texts or a language model suggested;
3. its top words, as `suggest` joins them.

`TopicNames` keeps the first two, and carries them through edits. The third is never stored.
"""

from __future__ import annotations

import numbers
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gensim_ot.core.arrays import Floats

NAMING_WORDS = 12  # of a topic, from which its name is chosen
_MOST_PARTS = 3  # words or phrases in a name, between commas
_LONGEST_NAME = 40  # characters
_STEM_LETTERS = 4  # words that share so many first letters are taken for one
_SAME_TOPIC = 2 / 3  # of a topic before an edit, and of the one after it, for the name to stay


@dataclass(frozen=True)
class TopicNames:
    """The names that some of a model's topics have, by their numbers."""

    given: Mapping[int, str] = field(default_factory=dict)  # by the user
    suggested: Mapping[int, str] = field(default_factory=dict)  # by the texts, or a language model

    @property
    def shown(self) -> dict[int, str]:
        """Each topic's given name, or else its suggested one, unless another topic has that."""
        names = dict(self.given)
        taken = set(names.values())
        for topic, name in sorted(self.suggested.items()):
            if topic not in names and name not in taken:
                names[topic] = name
                taken.add(name)
        return names

    def renamed(self, changes: Mapping[int, Any]) -> TopicNames:
        """Give names, or take them away with ``None``. Refuse one that is in use."""
        given = dict(self.given)
        for topic, name in changes.items():
            if name is None:
                given.pop(topic, None)
            elif isinstance(name, str) and name.strip():
                given[topic] = " ".join(name.split())
            else:
                raise ValueError(
                    f"The name of topic {topic} must be some text, or None; got {name!r}."
                )
        _check_distinct(given)
        return replace(self, given=given)

    def suggesting(self, names: Mapping[int, str | None]) -> TopicNames:
        """Replace some of the suggested names, or take them away with ``None``."""
        suggested = {**self.suggested, **names}
        return replace(self, suggested={topic: name for topic, name in suggested.items() if name})

    def renumbered(self, transfer: Floats, mass: Floats) -> TopicNames:
        """Follow the topics to new numbers. `transfer` has new topics by old, `mass` the old sizes.

        The given name of a split topic goes to its first part. Merged topics take that of their
        largest.
        """
        given: dict[int, str] = {}
        for old_topic in sorted(self.given, key=lambda topic: (-mass[topic], topic)):
            new_topics = np.flatnonzero(transfer[:, old_topic])
            if len(new_topics):
                given.setdefault(int(new_topics[0]), self.given[old_topic])
        suggested = {topic: self._inherited(row, mass) for topic, row in enumerate(transfer)}
        return TopicNames(given).suggesting(suggested)

    def _inherited(self, received: Floats, mass: Floats) -> str | None:
        """Suggest a name for a new topic, which has `received` some part of each old one.

        A topic that stays much the same keeps its name. Merged ones join the first parts of theirs.
        """
        received_mass = received * mass
        largest = np.argsort(-received_mass)[:_MOST_PARTS].tolist()
        absorbed = [topic for topic in largest if received[topic] >= _SAME_TOPIC]
        if absorbed and received_mass[absorbed[0]] >= _SAME_TOPIC * received_mass.sum():
            return self.suggested.get(absorbed[0])
        names = [self.suggested[topic] for topic in absorbed if self.suggested.get(topic)]
        return ", ".join(name.split(", ")[0] for name in names) or None


# Names from the user


def read_names(names: Any, count: int) -> dict[int, Any]:
    """Read a mapping of some topics to names, or a list of names for all `count` topics."""
    if hasattr(names, "items"):  # a mapping, or one of pandas' series
        for topic, _ in names.items():
            if not (isinstance(topic, numbers.Integral) and 0 <= int(topic) < count):
                raise IndexError(f"There is no topic {topic!r}: use 0 to {count - 1}.")
        return {int(topic): name for topic, name in names.items()}
    if isinstance(names, (str, bytes)) or not isinstance(names, Iterable):
        raise TypeError('names must be a mapping such as {3: "Billing"}, a list, or a function.')
    listed = list(names)
    if len(listed) != count:
        raise ValueError(f"There are {len(listed)} names for {count} topics. Or pass a mapping.")
    return dict(enumerate(listed))


def _check_distinct(names: Mapping[int, str]) -> None:
    """Refuse a name that several topics have."""
    for name, uses in Counter(names.values()).items():
        if uses > 1:
            topics = sorted(topic for topic in names if names[topic] == name)
            raise ValueError(
                f"Topics {topics} would all be named {name!r}. Give each a name of its own, or "
                f"join them with merge_topics([{topics}])."
            )


# Names from the top words


def names_from_words(words: Sequence[Sequence[str]], given: Mapping[int, str]) -> list[str]:
    """Return every topic's name: the `given` one, or else its top `words`, unlike any other's."""
    taken = {_parts(name) for name in given.values()}
    names = []
    for topic, top_words in enumerate(words):
        name = given.get(topic)
        if not name:
            name = _unused_name(topic, top_words, taken)
            taken.add(_parts(name))
        names.append(name)
    return names


def stems(phrase: str) -> set[str]:
    """Return the starts of a phrase's words, so that card and cards count as one."""
    return {word[:_STEM_LETTERS] if word.isalpha() else word for word in phrase.casefold().split()}


def _parts(name: str) -> frozenset[str]:
    """Return what makes two names the same: their parts, in any order and case."""
    return frozenset(name.casefold().split(", "))


def _unused_name(topic: int, words: Sequence[str], taken: set[frozenset[str]]) -> str:
    """Return the best name that is not taken, or else the best one with the topic's number."""
    names = _possible_names(words)
    for name in names:
        if _parts(name) not in taken:
            return name
    return f"{names[0] if names else 'Topic'} ({topic})"


def _possible_names(words: Sequence[str]) -> list[str]:
    """Return the best name, and then those that end in a later word instead."""
    phrases = _distinct_phrases(words)
    size = min(_MOST_PARTS, len(phrases))
    while size > 1 and len(", ".join(phrases[:size])) > _LONGEST_NAME:
        size -= 1
    names = []
    for last in phrases[size - 1 :]:
        name = ", ".join([*phrases[: size - 1], last])[:_LONGEST_NAME]
        names.append(name[0].upper() + name[1:])
    return names


def _distinct_phrases(words: Sequence[str]) -> list[str]:
    """Keep the words that say something new. A phrase takes the place of its own words."""
    phrases: list[str] = []
    for word in words:
        phrase = " ".join(word.replace("_", " ").split())
        new_stems = stems(phrase)
        if not phrase or any(new_stems <= stems(other) for other in phrases):
            continue
        covered = [other for other in phrases if stems(other) < new_stems]
        phrases.insert(phrases.index(covered[0]) if covered else len(phrases), phrase)
        phrases = [other for other in phrases if other not in covered]
    return phrases
