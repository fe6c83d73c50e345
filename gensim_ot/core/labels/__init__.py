"""Learning the user's own categories from a few labelled documents.

A category is a *class*, which public names and messages call a "code". A document's *label* is its
class or, in multilabel classification, its set of classes.

- `scheme` numbers the labels of either kind.
- `label_sample` holds the documents that are learned from, and gives each a vector.
- `choosing` picks the documents that are most worth labelling.
- `spreading` carries the labels to the other documents, and fits the classifier to all of them.
- `codebook_guesses` makes weak labels from a sentence about each class.
- `calibration` turns the classifier's scores into probabilities.
- `classifier` is what a model keeps, and `known_labels` what it remembers until it is saved.
"""
