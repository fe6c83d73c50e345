"""Sentence encoders and word vectors, opened by name."""
