"""From a fit to shares and typicality."""
