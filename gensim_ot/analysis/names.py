"""Topics' names: those that the user gives, those that the texts suggest, and the top words."""

from __future__ import annotations

import numbers
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gensim_ot.core.arrays import Floats

NAMING_WORDS = 12  # of a topic, from which its name is chosen
_SAME = 2 / 3  # of a topic before an edit, and of the one after it
_JOINED = 3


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
        for name, uses in Counter(given.values()).items():
            if uses > 1:
                topics = sorted(topic for topic in given if given[topic] == name)
                raise ValueError(
                    f"Topics {topics} would all be named {name!r}. Give each a name of its own, or "
                    f"join them with merge_topics([{topics}])."
                )
        return replace(self, given=given)

    def suggesting(self, names: Mapping[int, str | None]) -> TopicNames:
        """Replace some of the suggested names, or take them away with ``None``."""
        suggested = {**self.suggested, **names}
        return replace(self, suggested={topic: name for topic, name in suggested.items() if name})

    def renumbered(self, transfer: Floats, mass: Floats) -> TopicNames:
        """Follow the topics to new numbers. `transfer` has new topics by old.

        The name of a split topic goes to its first part. Merged topics take that of their largest.
        """
        given: dict[int, str] = {}
        for old in sorted(self.given, key=lambda topic: (-mass[topic], topic)):
            parts = np.flatnonzero(transfer[:, old])
            if len(parts):
                given.setdefault(int(parts[0]), self.given[old])
        suggested = {topic: self._inherited(row, mass) for topic, row in enumerate(transfer)}
        return TopicNames(given).suggesting(suggested)

    def _inherited(self, received: Floats, mass: Floats) -> str | None:
        """Keep the name of a topic that stays much the same, or join those that were merged."""
        parts = received * mass
        olds = [old for old in np.argsort(-parts)[:_JOINED].tolist() if received[old] >= _SAME]
        if olds and parts[olds[0]] >= _SAME * parts.sum():
            return self.suggested.get(olds[0])
        names = filter(None, (self.suggested.get(old) for old in olds))
        return ", ".join(name.split(", ")[0] for name in names) or None


_PARTS, _LONGEST, _STEM = 3, 40, 4


def suggest(words: Sequence[Sequence[str]], given: Mapping[int, str]) -> list[str]:
    """Name each unnamed topic by its first words that say something new, and unlike any other."""
    taken = {_key(name) for name in given.values()}
    names = []
    for topic, own in enumerate(words):
        name = given.get(topic)
        if not name:
            name = next((n for n in _candidates(own) if _key(n) not in taken), None)
            name = name or f"{next(iter(_candidates(own)), 'Topic')} ({topic})"
            taken.add(_key(name))
        names.append(name)
    return names


def read_names(names: Any, count: int) -> dict[int, Any]:
    """Return what the user gave as a mapping from topics."""
    if isinstance(names, Mapping) or hasattr(names, "items"):
        if strangers := [t for t in names.keys() if not _is_topic(t, count)]:  # noqa: SIM118
            raise IndexError(f"There is no topic {strangers[0]!r}: use 0 to {count - 1}.")
        return {int(topic): name for topic, name in names.items()}
    if isinstance(names, (str, bytes)) or not isinstance(names, Iterable):
        raise TypeError('names must be a mapping such as {3: "Billing"}, a list, or a function.')
    if len(listed := list(names)) != count:
        raise ValueError(f"There are {len(listed)} names for {count} topics. Or pass a mapping.")
    return dict(enumerate(listed))


def _is_topic(topic: Any, count: int) -> bool:
    return isinstance(topic, numbers.Integral) and 0 <= int(topic) < count


def _candidates(words: Sequence[str]) -> list[str]:
    """Return the best name, and then those that end in a later word instead."""
    phrases: list[str] = []
    for phrase in (" ".join(word.replace("_", " ").split()) for word in words):
        if phrase and not any(stems(phrase) <= stems(other) for other in phrases):
            covered = [i for i, other in enumerate(phrases) if stems(other) < stems(phrase)]
            phrases.insert(covered[0] if covered else len(phrases), phrase)
            phrases = [other for other in phrases if not stems(other) < stems(phrase)]
    size = min(_PARTS, len(phrases))
    while size > 1 and len(", ".join(phrases[:size])) > _LONGEST:
        size -= 1
    names = (", ".join((*phrases[: size - 1], last))[:_LONGEST] for last in phrases[size - 1 :])
    return [name[0].upper() + name[1:] for name in names]


def stems(phrase: str) -> set[str]:
    """Take words that begin alike, as card and cards do, for one."""
    return {word[:_STEM] if word.isalpha() else word for word in phrase.casefold().split()}


def _key(name: str) -> frozenset[str]:
    return frozenset(name.casefold().split(", "))
