"""Learning the user's own categories from a few labels."""
