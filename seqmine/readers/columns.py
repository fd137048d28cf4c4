"""Text columns that repeat themselves are stored as codes, and each distinct text is worked on once."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from seqmine.sequences import Array


def new_dictionary() -> pl.Categorical:
    """A text type with codes of its own, so that its texts are freed together with the data."""
    return pl.Categorical(pl.Categories.random())


def is_coded(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.Categorical)


def codes_of(column: pl.Series) -> Array:
    """A small number for each row, equal where the rows are; 0 for null."""
    column = column.cast(new_dictionary()) if column.dtype == pl.String else column
    return (column.to_physical() + 1).fill_null(0).to_numpy()


def each_distinct(column: pl.Series, work: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """What `work` gives for each row, having seen each text, and null, only once. Text comes back as codes."""
    column = column if is_coded(column) else column.cast(pl.String).cast(new_dictionary())
    codes = codes_of(column)
    a_row_of = np.full(codes.max(initial=0) + 1, -1, dtype=np.int32)
    a_row_of[codes] = np.arange(len(codes), dtype=np.int32)
    in_use = a_row_of >= 0
    results = work(column.gather(a_row_of[in_use]).cast(pl.String))
    if results.dtype == pl.String:
        results = results.cast(new_dictionary())
    return results.gather((np.cumsum(in_use, dtype=np.uint32) - 1)[codes]).alias(column.name)


def apply(expression: Callable[[pl.Expr], pl.Expr], texts: pl.Series) -> pl.Series:
    return texts.to_frame("text").select(expression(pl.col("text"))).to_series()


def share(flags: pl.Series) -> float:
    """The share of true among the flags that are not null."""
    return float(flags.sum()) / max(flags.count(), 1)


def plain_name(name: str) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())
