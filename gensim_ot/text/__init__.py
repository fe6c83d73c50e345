"""Raw text to bags of words through spaCy, and topics back onto spaCy's documents."""
