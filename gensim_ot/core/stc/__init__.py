"""Sparse topical coding, and its supervised form MedSTC (Zhu and Xing, 2011)."""
