"""Learning from further documents, and finding the themes that are new in them.

Begin with `update.updated`, which names every stage. The other files serve it:

- `fading` lets the earlier documents count for less.
- `recent` holds the sums that a model keeps from one update to the next.
- `evidence` compares those sums with the model's word counts.
- `gathering` clusters the documents that no topic explains, and `new_themes` tests the clusters.
- `new_topics` gives a theme its topic.
- `surges` finds single words that have become much commoner.

`refit_matching` serves the alternative to an update: a new fit under the old topics' numbers.
"""
