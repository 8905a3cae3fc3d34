"""The mapping between text ids and integers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from settee.support.arrays import Ints
from settee.support.errors import SetteeError, quoted, unknown
from settee.support.lazy import lazy
from settee.support.stored import stored

_MANY = 1000


def is_coded(names: pl.Series) -> bool:
    """Whether a column of ids is integer or Enum, which is far faster to group than text."""
    return names.dtype.is_integer() or isinstance(names.dtype, pl.Enum)


def coded(names: pl.Series) -> pl.Series:
    """Dictionary-encode non-null text ids as an Enum, finding the distinct ones by hash."""
    codes = names.cast(pl.Enum(names.gather(names.hash().arg_unique())), strict=False)
    return names if codes.has_nulls() else codes  # a hash collision


def as_id(name: object) -> str:
    """Convert text or an integer to an id. Ids are always text."""
    if isinstance(name, str | Integral) and not isinstance(name, bool):
        return str(name)
    raise SetteeError(f"An id is text or a whole number, not {quoted(name)}.")


@stored("ids")
@dataclass(frozen=True, eq=False)
class Ids:
    """Distinct ids of one `kind` (person, item, group), numbered in order of appearance."""

    kind: str
    names: pl.Series

    @classmethod
    def of(cls, kind: str, names: Iterable[str] = ()) -> "Ids":
        return cls(kind, pl.Series(kind, list(names), pl.String))

    @lazy
    def numbers(self) -> dict[str, int]:
        return dict(zip(self.names.to_list(), range(len(self)), strict=True))

    def number(self, name: object) -> int:
        """Look up the number of one id, or raise an error that suggests the nearest."""
        number = self.numbers.get(as_id(name))
        if number is None:
            raise unknown(self.kind, name, self.numbers)
        return number

    def encode(self, names: pl.Series) -> Ints:
        """Encode a column of ids as numbers, with -1 for unknown ones."""
        if len(names) > _MANY and is_coded(names) and not names.has_nulls():
            codes: Any = names.to_physical()
            if codes.min() >= 0 and codes.max() < len(names) // 4:  # look each up only once
                every = pl.int_range(codes.max() + 1, dtype=codes.dtype, eager=True)
                every = every if names.dtype.is_integer() else every.cat.to(names.dtype)
                return pl.Series(self.encode(every.cast(pl.String))).gather(codes).to_numpy()
            distinct = names.unique(maintain_order=True)
            numbers = pl.Series(self.encode(distinct.cast(pl.String)))
            return codes.replace_strict(distinct.to_physical(), numbers).to_numpy()  # type: ignore[no-any-return]
        names = names.cast(pl.String)
        if len(names) <= _MANY:  # spare hashing every known id again
            return np.array([self.numbers.get(name, -1) for name in names.to_list()], np.int32)
        numbers = names.cast(pl.Enum(self.names), strict=False).to_physical()
        return numbers.cast(pl.Int32).fill_null(-1).to_numpy()

    def decode(self, numbers: Ints) -> pl.Series:
        return self.names.gather(numbers)

    def including(self, *columns: pl.Series) -> "Ids":
        """Append the new ids in `columns`. Existing ids keep their numbers."""
        if sum(map(len, columns)) <= min(_MANY, len(self)):  # spare hashing every known id again
            named = (name for column in columns for name in column.cast(pl.String).to_list())
            return self._append(
                [n for n in dict.fromkeys(named) if n is not None and n not in self]
            )
        met = [column.unique(maintain_order=True).cast(pl.String) for column in columns]
        names = pl.concat([self.names, *met]).drop_nulls().unique(maintain_order=True)
        return self if len(names) == len(self) else Ids(self.kind, names.rechunk())

    def _append(self, new: list[str]) -> "Ids":
        if not new:
            return self
        ids = Ids(self.kind, pl.concat([self.names, pl.Series(new)], rechunk=True))
        vars(ids)["numbers"] = self.numbers | {name: n for n, name in enumerate(new, len(self))}
        return ids

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.numbers)

    def __contains__(self, name: object) -> bool:
        return name in self.numbers

    def __getitem__(self, number: int) -> str:
        return str(self.names[int(number)])

    def __repr__(self) -> str:
        return f"<{len(self):,} {self.kind} ids>"
