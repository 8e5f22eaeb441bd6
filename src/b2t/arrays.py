"""Array types and the few operations on embeddings that every layer needs."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from b2t.errors import B2TError, some

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]

BLOCK, CELLS_AT_ONCE = 8192, 1_000_000


def unit(vectors: FloatArray) -> FloatArray:
    """Scale each vector along the last axis to length one."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def matrix(column: pl.Series) -> FloatArray:
    """A column of fixed-size arrays as a float32 matrix."""
    return column.to_numpy().astype(np.float32)


class Vectors:
    """The embedding of each row's image, turned into float32 only for the rows asked for."""

    def __init__(self, rows: pl.DataFrame, embeddings: pl.DataFrame) -> None:
        places = embeddings.select("image").with_row_index()
        found = rows.select("image").join(places, on="image", how="left", maintain_order="left")[
            "index"
        ]
        if found.has_nulls():
            raise B2TError(
                "Only the audited images are embedded. Set the data set's `embed` to all."
            )
        self._places = found.to_numpy()
        # Views of the chunks. polars' own gather would copy them all into one on every call.
        self._chunks = [chunk.to_numpy() for chunk in embeddings["embedding"].get_chunks()]
        self._starts = np.cumsum([0, *map(len, self._chunks)])

    def __getitem__(self, positions: IntArray) -> FloatArray:
        places = self._places[positions]
        homes = np.searchsorted(self._starts, places, side="right") - 1
        vectors = np.empty((len(places), self._chunks[0].shape[-1]), np.float32)
        for home in np.unique(homes):
            vectors[homes == home] = self._chunks[home][places[homes == home] - self._starts[home]]
        return vectors


def vectors_of(rows: pl.DataFrame, embeddings: pl.DataFrame) -> FloatArray:
    """The embedding of each row's image, in the order of `rows`."""
    return Vectors(rows, embeddings)[np.arange(rows.height)]


def blockwise(
    measure: Callable[[FloatArray], FloatArray], vectors: Vectors | FloatArray, positions: IntArray
) -> FloatArray:
    """`measure(vectors[positions])`, without ever holding all those vectors."""
    first = measure(vectors[positions[:BLOCK]])
    result = np.empty((len(positions), first.shape[1]), first.dtype, order="F")
    result[:BLOCK] = first
    for start in range(BLOCK, len(positions), BLOCK):
        result[start : start + BLOCK] = measure(vectors[positions[start : start + BLOCK]])
    return result


def column_blocks(values: FloatArray) -> list[FloatArray]:
    """Views that are small enough to work on in float64. There is always at least one."""
    width = max(CELLS_AT_ONCE // max(len(values), 1), 1)
    return [values[:, start : start + width] for start in range(0, max(values.shape[1], 1), width)]


def indices(names: pl.Series, known: list[str]) -> IntArray:
    """Each name's position in `known`."""
    if unknown := sorted(set(names.unique()) - set(known)):
        raise B2TError(f"The classes {some(unknown)} are not among those to fit on: {some(known)}.")
    return names.cast(pl.Enum(known)).to_physical().to_numpy().astype(np.int64)
