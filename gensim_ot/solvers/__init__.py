"""The maths of each model, on arrays."""
