"""The file format.

A model becomes a file in three steps, and a file becomes a model by the same steps in reverse:

1. `model_state` turns the model into a *state* of plain values and arrays, as `schema` prescribes.
2. `values` turns the state into JSON and binary chunks.
3. `container` writes those as one file, with checksums.

`model_file` is the way in. `format1`, `format2` and `format3` each migrate to the next format.
"""
