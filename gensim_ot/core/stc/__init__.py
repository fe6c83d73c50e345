"""Sparse topical coding, STC, and its supervised form, MedSTC (Zhu and Xing, 2011).

Each topic ``β_k`` is a distribution over words. A document has a code ``θ ≥ 0``, with an entry for
each topic. Each of its distinct words ``n``, of weight ``w_n``, has a code ``s_n ≥ 0`` of its own,
which reconstructs that weight as ``μ_n = s_n · β_n``, plus a small floor. STC minimises, over the
codes and the topics::

    Σ_documents { λ R(θ) + Σ_n [ μ_n - w_n log μ_n + γ ‖s_n - θ‖² + ρ R(s_n) ] }

That is a Poisson loss, a pull of each word's code towards its document's, and a penalty on both
kinds of code. ``R`` is the l1 norm, which gives exact zeros, or the squared l2 norm.

MedSTC also learns a classifier ``η`` from the documents' labels ``y_d``, by adding::

    ½ ‖η‖² + C Σ_d max_y [ ℓ 1(y ≠ y_d) + (η_y - η_{y_d}) · θ_d ]

Read the files in this order.

- `unsupervised`: STC's solver, which alternates between the codes and the topics.
- `core.kernels.sparse_coding`: the updates of ``s``, ``θ`` and ``β`` themselves.
- `penalties`: ρ, λ and γ, and their defaults.
- `supervised`: MedSTC's solver, in which the hinge loss steers the codes.
- `max_margin`: the hinge loss, and the SVM that gives ``η``.
- `exact_stc`: both solvers with the paper's own rounds and stopping rule, for ``exact=True``.
"""
