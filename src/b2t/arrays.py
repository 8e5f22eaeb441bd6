"""Array types and the few operations on embeddings that every layer needs."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from b2t.errors import B2TError, some

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]


def unit(vectors: FloatArray) -> FloatArray:
    """Scale each vector along the last axis to length one."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def matrix(column: pl.Series) -> FloatArray:
    """A column of fixed-size arrays as a float32 matrix."""
    return column.to_numpy().astype(np.float32)


def vectors_of(rows: pl.DataFrame, embeddings: pl.DataFrame) -> FloatArray:
    """The embedding of each row's image, in the order of `rows`."""
    joined = rows.select("image").join(embeddings, on="image", how="left", maintain_order="left")
    if joined["embedding"].has_nulls():
        raise B2TError("Only the audited images are embedded. Set the data set's `embed` to all.")
    return matrix(joined["embedding"])


def indices(names: pl.Series, known: list[str]) -> IntArray:
    """Each name's position in `known`."""
    if unknown := sorted(set(names.unique()) - set(known)):
        raise B2TError(f"The classes {some(unknown)} are not among those to fit on: {some(known)}.")
    return names.cast(pl.Enum(known)).to_physical().to_numpy().astype(np.int64)
