"""Bags of words to validated sparse blocks."""
