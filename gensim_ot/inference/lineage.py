"""What the user has said about a model's topics, and where each one came from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gensim_ot.support.arrays import Floats

_SAME = 2 / 3  # of a topic before an edit, and of the one after it
_JOINED = 3


class Change(NamedTuple):
    """What an update did to one topic, beyond refining it."""

    topic: int | None  # a new theme that was only reported has none
    kind: str  # "added", "replaced", "new theme" or "surging words"
    joined: int | None = None  # the topic that a replaced one's old theme went to
    words: tuple[int, ...] = ()  # as columns, if they are not the topic's first
    documents: int | None = None  # the new ones that it rests on


@dataclass(frozen=True)
class Lineage:
    """Each topic's names, and its numbers before the latest edit."""

    names: tuple[str | None, ...]  # given by the user
    origins: tuple[tuple[int, ...], ...]
    suggested: tuple[str | None, ...]  # from its texts

    @classmethod
    def of_new(cls, count: int) -> Lineage:
        """Return that of freshly trained topics."""
        return cls((None,) * count, tuple((topic,) for topic in range(count)), (None,) * count)

    def renumbered(self, transfer: Floats, mass: Floats) -> Lineage:
        """Follow `transfer`. A name goes to a split's first part, and a merge takes its largest."""
        origins = tuple(tuple(row.nonzero()[0].tolist()) for row in transfer)
        heirs = (transfer > 0).argmax(axis=0)
        named = (
            [old for old in olds if self.names[old] and heirs[old] == new]
            for new, olds in enumerate(origins)
        )
        names = (self.names[max(olds, key=mass.__getitem__)] if olds else None for olds in named)
        suggested = (self._inherited(row, mass) for row in transfer)
        return Lineage(tuple(names), origins, tuple(suggested))

    def suggesting(self, names: Mapping[int, str | None]) -> Lineage:
        """Replace some of the suggested names."""
        suggested = (names.get(topic, name) for topic, name in enumerate(self.suggested))
        return replace(self, suggested=tuple(suggested))

    @property
    def shown(self) -> list[str | None]:
        """Each topic's given name, or else its suggested one, unless another topic has that."""
        taken, names = set(self.names), list(self.names)
        for topic, name in enumerate(self.suggested):
            if not names[topic] and name not in taken:
                names[topic] = name
                taken.add(name)
        return names

    @property
    def named(self) -> list[int]:
        """The topics that have a given name."""
        return [topic for topic, name in enumerate(self.names) if name]

    def _inherited(self, received: Floats, mass: Floats) -> str | None:
        """Keep the name of a topic that stays much the same, or join those that were merged."""
        parts = received * mass
        olds = [old for old in np.argsort(-parts)[:_JOINED].tolist() if received[old] >= _SAME]
        if olds and parts[olds[0]] >= _SAME * parts.sum():
            return self.suggested[olds[0]]
        names = filter(None, (self.suggested[old] for old in olds))
        return ", ".join(name.split(", ")[0] for name in names) or None
