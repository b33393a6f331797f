"""NumPy arrays and texts to and from Arrow.

pyarrow's own conversions import pandas wherever it is installed, which takes about half a second: longer than a
whole small command. These go through buffers instead.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import pyarrow as pa

_NAN = pa.Array.from_buffers(pa.float64(), 1, [None, pa.py_buffer(np.array([np.nan]))])[0]


def as_numbers(values: pa.ChunkedArray | pa.Array) -> np.ndarray:
    """A numeric column, with NaN for NULL."""
    if values.null_count or pa.types.is_decimal(values.type) or pa.types.is_null(values.type):
        values = values.cast(pa.float64(), safe=False)
        values = values.fill_null(_NAN) if values.null_count else values
    if not len(values):
        return values.to_numpy(zero_copy_only=False)
    chunks = [np.from_dlpack(chunk) for chunk in getattr(values, "chunks", [values])]
    return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)


def _bits(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def from_numbers(values: np.ndarray, known: np.ndarray | None = None) -> pa.Array:
    """NaN becomes NULL, and so does what is not `known`."""
    if values.dtype.kind == "f":
        known = ~np.isnan(values)
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), [None if known is None else _bits(known), data]
    )


def from_texts(texts: Sequence[str | None]) -> pa.Array:
    encoded = [(text or "").encode(errors="replace") for text in texts]
    offsets = np.fromiter(accumulate(map(len, encoded), initial=0), np.int32, len(texts) + 1)
    known = _bits(np.array([text is not None for text in texts])) if None in texts else None
    return pa.Array.from_buffers(
        pa.string(), len(texts), [known, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    )
