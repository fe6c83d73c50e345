"""From a corpus and word vectors to a transport kernel."""
