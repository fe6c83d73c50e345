"""The topic models' mathematics, on arrays."""
