"""The topic models' mathematics, on arrays. It knows nothing of raw texts or saved models.

The models are `otlda`, `stc` (with MedSTC) and `entropic_lda`. Each supplies the two classes of
`solver`, and `training.fitting.first_fit` takes any of them through a whole fit.
"""
