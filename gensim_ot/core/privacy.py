"""The size from which a corpus's texts are kept private."""

FEW_TEXTS = 20  # in fewer, a word that only one holds may well be a topic's own
