"""Topics from raw texts: `Preprocessor`, `TextModel` and the spaCy component."""
