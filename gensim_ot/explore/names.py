"""Short names for topics, from their words or from the user."""

import numbers
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gensim_ot.support.alerts import either

_PARTS, _LONGEST, _STEM = 3, 40, 4


def suggest(words: Sequence[Sequence[str]], given: Sequence[str | None]) -> list[str]:
    """Name each unnamed topic by its first words that say something new, and unlike any other."""
    taken = {_key(name) for name in given if name}
    names = []
    for topic, (own, name) in enumerate(zip(words, given, strict=True)):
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


def renamed(given: Sequence[str | None], changes: Mapping[int, Any]) -> tuple[str | None, ...]:
    """Apply changes, in which ``None`` takes a name away, and refuse a name that is in use."""
    names = list(given)
    for topic, name in changes.items():
        if name is not None and not (isinstance(name, str) and name.strip()):
            raise ValueError(f"The name of topic {topic} must be some text, or None; got {name!r}.")
        names[topic] = name and " ".join(name.split())
    for name, uses in Counter(filter(None, names)).items():
        if uses > 1:
            topics = [topic for topic, other in enumerate(names) if other == name]
            raise ValueError(
                f"Topics {topics} would all be named {name!r}. Give each a name of its own, or "
                f"join them with {either(f'merge_topics([{topics}])', 'gensim-ot merge')}."
            )
    return tuple(names)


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
