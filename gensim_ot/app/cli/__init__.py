"""The ``gensim-ot`` command: files in, a `TextModel`, and a folder of files out.

`commands` declares every command and its flags. The work of each is in a ``*_command`` file, and
most of them end in `outputs`, which writes the report and the tables. The ``folder*`` files keep
the output folder, the ``row_*`` files choose and identify the user's rows, and `console` is what
the user reads meanwhile.
"""
