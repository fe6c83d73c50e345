"""The classes that replace ``LdaModel``: `topic_model.TopicModel`, and a small one per model."""
