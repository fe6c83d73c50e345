"""Decides what to say about the ``LdaModel`` arguments that steer nothing here.

Arguments that only tune LDA's own algorithm pass in silence. Those that state a wish about the
result get a warning, since the wish would otherwise be lost unnoticed.
"""

from typing import Any

import numpy as np

from gensim_ot.support.alerts import warn


def review_alpha(alpha: Any, model_name: str) -> None:
    """Warn about a Dirichlet prior on the proportions."""
    if not _is_neutral("alpha", alpha, ("symmetric", "asymmetric", "auto")):
        warn(f"alpha has no effect: {model_name} has no Dirichlet prior. Leave it out.")


def review_eta(eta: Any, model_name: str) -> None:
    """Warn about a Dirichlet prior on the topics, whether it smooths or seeds them."""
    if not _is_neutral("eta", eta, ("symmetric", "auto")):
        warn(f"eta has no effect: {model_name} neither smooths nor seeds its topics with it.")


def review_schedule(decay: Any, offset: Any) -> None:
    """Warn about a rate of forgetting."""
    if decay not in (None, 0.5) or offset not in (None, 1.0):
        warn("decay and offset have no effect: old and new documents weigh the same per word.")


def refuse_distributed(distributed: Any, ns_conf: Any) -> None:
    """Refuse gensim's Pyro cluster."""
    if distributed or ns_conf:
        raise NotImplementedError(
            "gensim's distributed mode runs LDA only. Leave out distributed and ns_conf; "
            "training uses this machine's cores, as many as workers= allows."
        )


def _is_neutral(name: str, prior: Any, words: tuple[str, ...]) -> bool:
    problem = f"{name} must be non-negative numbers or one of {words}; got {prior!r}."
    if prior is None or isinstance(prior, str):
        if prior is not None and prior not in words:
            raise ValueError(problem)
        return prior != "asymmetric"
    try:
        values = np.asarray(prior, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(problem) from error
    if not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError(problem)
    return not values.any()  # EnsembleLda hands a model's own all-zero eta back to it
