"""Learning the user's own categories from a few labelled documents.

A category is a *class*, and a document's class is its *label*. Public names and messages call a
class a "code". Here a label is a place among the classes, with -1 for none.

- `label_sample` holds the documents that are learned from, and gives each a vector.
- `choosing` picks the documents that are most worth labelling.
- `spreading` carries the labels to the other documents, and fits the classifier to all of them.
- `codebook_guesses` makes weak labels from a sentence about each class.
- `calibration` turns the classifier's scores into probabilities.
- `classifier` is what a model keeps, and `known_labels` what it remembers until it is saved.
"""
