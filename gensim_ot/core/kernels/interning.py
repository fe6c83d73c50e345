"""Numbers the chunks between white space, without making a Python string of each."""

import numpy as np

from gensim_ot.core.arrays import Ints
from gensim_ot.core.kernels.jit import kernel
from gensim_ot.core.kernels.rows import index

_SPACE = ord(" ")
_TO_SPACES = bytes(_SPACE if chr(byte).isspace() and byte < 128 else byte for byte in range(256))
_FACTOR, _HIGH_BITS = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


def numbered_chunks(texts: list[str]) -> tuple[list[str], Ints, Ints]:
    """Return the distinct chunks of `str.split`, each chunk's number, and each text's first."""
    plain = (text if text.isascii() else " ".join(text.split()) for text in texts)
    encoded = [text.encode(errors="surrogatepass") + b" " for text in plain]
    letters = np.frombuffer(b"".join(encoded).translate(_TO_SPACES), np.uint8)
    most = int(np.count_nonzero(letters == _SPACE))
    bounds = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    slots, kept = np.zeros(2 << most.bit_length(), np.int32), np.empty_like(letters)
    starts, numbers = np.zeros(most + 1, np.int64), np.empty(most, np.int32)
    size = number_chunks(letters, bounds, slots, kept, starts, numbers)
    distinct = kept[:size].tobytes().decode(errors="surrogatepass").split()
    return distinct, numbers[: bounds[-1]].copy(), bounds


@kernel
def number_chunks(
    letters: Ints, bounds: Ints, slots: Ints, kept: Ints, starts: Ints, numbers: Ints
) -> int:
    """Turn `bounds` from bytes into chunks, and return the size of the distinct ones in `kept`.

    Those lie at their `starts`, each with its space. `slots` hashes their numbers, plus one.
    """
    mask, code = index(len(slots) - 1), index(0)
    first, count, distinct = 0, 0, 0
    for text in range(1, len(bounds)):
        for at in range(first, bounds[text]):
            if letters[index(at)] != _SPACE:
                code = (code + letters[index(at)]) * _FACTOR
                continue
            if at > first:
                slot, size = (code >> _HIGH_BITS) & mask, at + 1 - first
                while slots[slot]:
                    start, same = starts[index(slots[slot] - 1)], 0
                    while same < size and kept[index(start + same)] == letters[index(first + same)]:
                        same += 1
                    if same == size:
                        break
                    slot = (slot + index(1)) & mask
                if not slots[slot]:
                    for i in range(size):
                        kept[index(starts[distinct] + i)] = letters[index(first + i)]
                    starts[distinct + 1], slots[slot] = starts[distinct] + size, distinct + 1
                    distinct += 1
                numbers[index(count)] = slots[slot] - 1
                count += 1
            first, code = at + 1, index(0)
        bounds[text] = count
    return starts[distinct]
