"""One fit, stage by stage; updates; edits."""
