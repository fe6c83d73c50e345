"""What users hold: the gensim interface once, and one thin class per model."""
