"""From a fit to topics, shares, typicality and classes."""
