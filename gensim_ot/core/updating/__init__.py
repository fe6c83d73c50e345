"""Learning from further documents, and finding the themes that are new in them."""
