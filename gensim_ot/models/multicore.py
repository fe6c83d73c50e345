"""`OTLdaModel` under the name and the arguments of gensim's ``LdaMulticore``."""

from __future__ import annotations

from typing import Any

import numpy as np

from gensim_ot.models.otlda import OTLdaModel


class LdaMulticore(OTLdaModel):
    """An `OTLdaModel` whose arguments are in the order of gensim's ``LdaMulticore``.

    Every model here uses all cores. This class is for scripts that call ``LdaMulticore``, so that
    they need only a new import.

    Parameters
    ----------
    corpus, num_topics, id2word
        As for `OTLdaModel`.
    workers : int, optional
        The number of threads. By default the cores available.
    chunksize, passes, batch, alpha, eta, decay, offset, eval_every, iterations, gamma_threshold, \
random_state, minimum_probability, minimum_phi_value, per_word_topics, dtype
        gensim's other arguments. `docs/reference/ldamodel.md` says what each means here.
    **options
        Any other arguments of `OTLdaModel`.

    Examples
    --------
    >>> from gensim.test.utils import common_corpus, common_dictionary
    >>> LdaMulticore(common_corpus, 2, common_dictionary, 3).workers
    3
    """

    _saved_as = "LdaMulticore"
    _opens = OTLdaModel

    def __init__(
        self,
        corpus: Any = None,
        num_topics: int | str = 100,
        id2word: Any = None,
        workers: int | None = None,
        chunksize: int = 2000,
        passes: int | None = None,
        batch: bool = False,
        alpha: Any = None,
        eta: Any = None,
        decay: float = 0.5,
        offset: float = 1.0,
        eval_every: int | None = 10,
        iterations: int = 50,
        gamma_threshold: float = 0.001,
        random_state: Any = None,
        minimum_probability: float = 0.01,
        minimum_phi_value: float = 0.01,
        per_word_topics: bool = False,
        dtype: Any = np.float32,
        **options: Any,
    ) -> None:
        """Check the arguments, which the class's docstring lists, and train on any corpus."""
        super().__init__(
            corpus,
            num_topics,
            id2word,
            workers=workers,
            chunksize=chunksize,
            passes=passes,
            batch=batch,
            alpha=alpha,
            eta=eta,
            decay=decay,
            offset=offset,
            eval_every=eval_every,
            iterations=iterations,
            gamma_threshold=gamma_threshold,
            random_state=random_state,
            minimum_probability=minimum_probability,
            minimum_phi_value=minimum_phi_value,
            per_word_topics=per_word_topics,
            dtype=dtype,
            **options,
        )
