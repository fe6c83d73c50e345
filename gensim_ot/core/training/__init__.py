"""A first fit, stage by stage, and edits of its topics."""
