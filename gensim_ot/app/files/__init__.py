"""Reads texts, with their dates and groups, from files as people save them.

`reader.read_rows` is the way in. `sources` finds the file's format and calls its reader, which
gives a `Grid` of strings. `picking` then finds which column holds what, which gives `Rows`. The
command works on those, and `read_texts` hands them to Python users as `Texts`.
"""
