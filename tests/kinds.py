"""Every model, behind one way of calling it, so that the contract is tested once."""

import gensim_ot


class Kind:
    def __init__(self, cls):
        self.cls, self.name = cls, cls.__name__

    def extras(self, corpus):
        """The arguments that this model needs beside a corpus."""
        return {}

    def __call__(self, corpus=None, *args, like=None, **options):
        """Fit; `like` is a list of the same documents, where `corpus` cannot be read twice."""
        options.setdefault("random_state", 0)
        return self.cls(corpus, *args, **self.extras(like or corpus), **options)

    def update(self, model, corpus, **options):
        model.update(corpus, **self.extras(corpus), **options)


KINDS = [Kind(gensim_ot.OTLdaModel)]
