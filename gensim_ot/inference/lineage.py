"""What the user has said about a model's topics, and where each one came from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from gensim_ot.support.arrays import Floats


class Change(NamedTuple):
    """What an update did to one topic, beyond refining it."""

    topic: int | None  # a new theme that was only reported has none
    kind: str  # "added", "replaced", "restarted", "new theme" or "surging words"
    joined: int | None = None  # the topic that a replaced one's old theme went to
    words: tuple[int, ...] = ()  # as columns, if they are not the topic's first
    documents: int | None = None  # the new ones that it rests on


@dataclass(frozen=True)
class Lineage:
    """Each topic's name, if the user gave one, and its numbers before the latest edit."""

    names: tuple[str | None, ...]
    origins: tuple[tuple[int, ...], ...]

    @classmethod
    def of_new(cls, count: int) -> Lineage:
        """Return that of freshly trained topics."""
        return cls((None,) * count, tuple((topic,) for topic in range(count)))

    def renumbered(self, transfer: Floats, mass: Floats) -> Lineage:
        """Follow `transfer`. A name goes to a split's first part, and a merge takes its largest."""
        origins = tuple(tuple(row.nonzero()[0].tolist()) for row in transfer)
        heirs = (transfer > 0).argmax(axis=0)
        named = (
            [old for old in olds if self.names[old] and heirs[old] == new]
            for new, olds in enumerate(origins)
        )
        names = (self.names[max(olds, key=mass.__getitem__)] if olds else None for olds in named)
        return Lineage(tuple(names), origins)

    @property
    def named(self) -> list[int]:
        """The topics that have a given name."""
        return [topic for topic, name in enumerate(self.names) if name]
