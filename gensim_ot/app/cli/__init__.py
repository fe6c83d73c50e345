"""The ``gensim-ot`` command: files in, files out."""
