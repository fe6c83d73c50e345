"""A float32 logarithm and exponential that vectorise, which the C library's do not."""

import numpy as np

from gensim_ot.kernels.jit import helper

ZERO, ONE = np.float32(0), np.float32(1)

_LN2 = np.float32(np.log(2))
_ROOT_HALF_BITS = np.float32(np.sqrt(0.5)).view(np.int32)
_ATANH_SERIES = tuple(np.float32(2 / power) for power in (1, 3, 5, 7))
_EXP_SERIES = tuple(np.float32(1 / factorial) for factorial in (2, 6, 24, 120, 720))
_LOG2_E, _HALF, _LOWEST_POWER = np.float32(1 / np.log(2)), np.float32(0.5), np.float32(-80)


@helper
def log(x: np.float32) -> np.float32:
    """Return the logarithm of a positive, normal float32, to within a few roundings."""
    # x = 2^e m, with m between √½ and √2; then log m = 2 atanh((m - 1) / (m + 1)).
    bits = np.float32(x).view(np.int32)
    exponent = np.int32(np.int32(bits - _ROOT_HALF_BITS) >> 23)
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    z = (mantissa - ONE) / (mantissa + ONE)
    c1, c3, c5, c7 = _ATANH_SERIES
    square = z * z
    return np.float32(exponent) * _LN2 + z * (c1 + square * (c3 + square * (c5 + square * c7)))


@helper
def exp(x: np.float32) -> np.float32:
    """Return ``e^x`` for ``x`` up to 80. It levels off below -80, short of the denormals."""
    # x = n log 2 + r, with r at most ½ log 2 in size; then e^x = 2^n e^r.
    x = max(x, _LOWEST_POWER)
    n = np.floor(x * _LOG2_E + _HALF)
    r = x - n * _LN2
    c2, c3, c4, c5, c6 = _EXP_SERIES
    series = ONE + r * (ONE + r * (c2 + r * (c3 + r * (c4 + r * (c5 + r * c6)))))
    return series * np.int32((np.int32(n) + 127) << 23).view(np.float32)
