"""Raw texts, an encoder and a model, as one object."""
