"""Pretrained models that users name: sentence encoders, and word vectors.

`encoder` opens a sentence encoder, through sentence-transformers or else through `onnx`.
`vector_sources` opens word vectors, and `dictionary_vectors` keeps those of a dictionary's words.
"""
