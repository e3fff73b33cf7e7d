"""Looking for many strings in many texts, in a time that does not grow with the number of strings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

_START = np.dtype("<u4")
_SLOTS = 1_048_573  # a prime


class Needles:
    """Each is at least four bytes long. A text is looked at closely only where it has those four."""

    def __init__(self, needles: Iterable[str]) -> None:
        self._needles = {needle.encode() for needle in needles}
        self._lengths: dict[bytes, set[int]] = defaultdict(set)
        for needle in self._needles:
            self._lengths[needle[: _START.itemsize]].add(len(needle))
        self._starts = np.zeros(_SLOTS, np.bool_)
        self._starts[np.frombuffer(b"".join(self._lengths), _START) % _SLOTS] = True

    def found_in(self, texts: Sequence[str]) -> Iterator[tuple[int, str]]:
        """The index of a text and the needle, for each time that one stands in one."""
        encoded = [text.encode() for text in texts]
        ends = np.cumsum([len(text) for text in encoded])
        joined = b"".join(encoded)
        everywhere = np.ndarray(max(0, len(joined) - _START.itemsize + 1), _START, joined, strides=(1,))
        for at in np.flatnonzero(self._starts[everywhere % _SLOTS]).tolist():
            for length in self._lengths.get(joined[at : at + _START.itemsize], ()):
                if (needle := joined[at : at + length]) in self._needles:
                    index = int(np.searchsorted(ends, at, side="right"))
                    if at + length <= ends[index]:
                        yield index, needle.decode()
