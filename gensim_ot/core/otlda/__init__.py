"""OTLDA: topics as optimal-transport barycenters of documents (Huynh, Zhao and Phung, 2020).

A document ``d_i`` and a topic ``β_k`` are both distributions over words. Their distance
``OT(β_k, d_i)`` is the cheapest way to move one onto the other, where a move between similar words
is cheap. OTLDA minimises

    Σ_ik π_ik OT(β_k, d_i) - γ H(π)

over the topics and the proportions ``π``, by repeating three steps. The equations' numbers are
those of the paper's supplement.

1. costs: ``c_ik = OT(β_k, d_i)``, as in equation 2;
2. proportions: ``π_ik ∝ n_i softmax_k(-c_ik / γ)``, equation 4;
3. topics: ``β_k`` is the barycenter of the documents, weighted by ``π_ik``, equation 5.

`exact_otlda` is the paper's algorithm, and `fast` the approximation that is used by default.
`transport` has what they share.
"""
