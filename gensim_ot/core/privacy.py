"""The sizes below which something that a model keeps could give a text away."""

FEW_TEXTS = 20  # in a smaller corpus, a word that only one text holds may well be a topic's own
FEWEST_DOCUMENTS = 3  # distinct ones in any mean or sum that is saved
