"""Passes, convergence and progress."""
