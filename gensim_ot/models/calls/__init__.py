"""The calls that every model has beyond ``LdaModel``'s, each written once.

Each is a function of a model. `TopicModel` takes it as a method, and `TextModel` offers the same
method on raw texts.
"""
