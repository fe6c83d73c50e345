"""Finds the texts that only decline to answer, which a `TextModel` then reads as blank.

`by_words` knows the words of `english`, other languages' stock replies, and the user's own.
`by_meaning` compares a short text's embedding with the `examples`, if the encoder knows several
languages. `rule` is what a model remembers.
"""
