"""Sentence encoders, opened by name."""
