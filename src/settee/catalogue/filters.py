"""Filters on catalogue columns, such as `year>=1990,genres=Comedy|Drama`."""

import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from settee.catalogue.ages import certificate_columns, certified_ages
from settee.catalogue.availability import as_times
from settee.catalogue.certificates import find_unknown_labels, parse_certificate
from settee.catalogue.genres import split_genres
from settee.catalogue.names import listed
from settee.support.arrays import Bools
from settee.support.errors import SetteeError, quoted, unknown

_ORDERINGS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_SIGN = r"\s*(>=|<=|!=|==|=|>|<)\s*"
_CONDITION = re.compile(rf"([^<>!=]+?){_SIGN}(.*)", re.DOTALL)
_NEXT_CONDITION = re.compile(r",(?=[^,<>!=]+(?:[<>=]|!=))")
_DATED = re.compile(r"now$|\d{4}-\d\d-\d\d")
_LONGEST = 2000

Condition = tuple[str, str, list[Any]]  # a column, a sign, and the values that it may take


def apply_filter(
    catalogue: pl.DataFrame, where: Any, offered: Bools | None = None
) -> tuple[Bools, list[str]]:
    """Mark the items that meet every condition. An item with an empty cell meets only `!=`.

    Also returns a note if a column leaves out most of the `offered` items only because it is empty.

    >>> films = pl.DataFrame({"year": [1985, 1999, None], "genres": ["Drama", "War|Drama", "War"]})
    >>> apply_filter(films, "year>1990, genre=drama")[0].tolist()
    [False, True, False]
    >>> apply_filter(films, {"year": (1980, 1989), "genre": ["War", "Drama"]})[0].tolist()
    [True, False, False]
    """
    if isinstance(where, pl.Expr):
        try:
            met = catalogue.with_columns(where.fill_null(False).alias("met?"))["met?"]
            return met.cast(pl.Boolean).to_numpy(), []
        except pl.exceptions.PolarsError as error:
            raise SetteeError(f"where: {str(error).splitlines()[0]}") from error
    kept, sparse = np.ones(len(catalogue), bool), {}
    for name, sign, values in _parse(where):
        column = _find_column(catalogue, name)
        kept &= _meets(column, sign, values).to_numpy()
        column = column if offered is None else column.filter(offered)
        if sign != "!=" and 2 * column.null_count() > len(column):
            sparse[column.name] = column.is_null()
    if not sparse:
        return kept, []
    empty, lacking = (
        pl.select(pl.any_horizontal(*sparse.values()).sum()).item(),
        " or no ".join(sparse),
    )
    return kept, [f"Left out {empty:,} of the {len(column):,} items, as they have no {lacking}."]


def _parse(where: Any) -> Iterator[Condition]:
    if isinstance(where, Mapping):
        for name, wanted in where.items():
            if _is_span(wanted):
                bounds = zip((">=", "<="), wanted, strict=True)
                yield from ((name, sign, [bound]) for sign, bound in bounds if bound is not None)
            elif isinstance(wanted, str):
                signed = re.match(_SIGN, wanted)
                yield _parse_condition(f"{name}{'' if signed else '='}{wanted}")
            else:
                several = isinstance(wanted, Iterable)
                yield name, "=", listed(wanted, "values") if several else [wanted]
        return
    for text in map(str, listed(where, "conditions")):
        if len(text) > _LONGEST:
            raise SetteeError(f"where may be {_LONGEST:,} characters long at most.")
        yield from map(_parse_condition, filter(str.strip, _NEXT_CONDITION.split(text)))


def _is_span(wanted: Any) -> bool:
    """Whether this is (low, high), and not two words to choose from."""
    is_pair = isinstance(wanted, tuple) and len(wanted) == 2
    return is_pair and not any(
        isinstance(end, str) and end[:1].isalpha() and end != "now" for end in wanted
    )


def _parse_condition(text: str) -> Condition:
    if not (match := _CONDITION.fullmatch(text.strip())):
        raise SetteeError(f"Write a condition as year>=1990 or genres=Comedy, not {quoted(text)}.")
    name, sign, values = match.groups()
    return name, sign, [value.strip() for value in values.split("|")]


def _find_column(catalogue: pl.DataFrame, name: object) -> pl.Series:
    def key(text: object) -> str:
        return re.sub(r"[\s_-]", "", str(text)).casefold().removesuffix("s")

    for column in catalogue.columns:
        if key(column) == key(name):
            return catalogue[column]
    raise unknown("catalogue column", name, catalogue.columns)


def _meets(column: pl.Series, sign: str, values: list[Any]) -> pl.Series:
    if sign in _ORDERINGS and len(values) != 1:
        raise SetteeError(f"where: {column.name}{sign} takes one number.")
    if column.dtype in (pl.Date, pl.Datetime) or (
        sign in _ORDERINGS and _DATED.match(str(values[0]))
    ):
        return _meets_time(column, sign, values)
    if sign in _ORDERINGS:
        numbers, limit = column.cast(pl.Float64, strict=False), values[0]
        if certificate_columns(column.to_frame()):  # such as PG-13
            numbers = pl.Series(certified_ages(column.to_frame()))
            if re.search("[A-Za-z]", str(limit)) and not find_unknown_labels(str(limit)):
                limit = parse_certificate(str(limit))
        if numbers.is_null().all() and not column.is_null().all():
            raise SetteeError(f"where: {column.name} holds text, so compare it with = or !=.")
        met: pl.Series = _ORDERINGS[sign](numbers.fill_nan(None), _parse_number(column, limit))
        return met.fill_null(False)
    if column.dtype.is_numeric():
        equal = column.cast(pl.Float64).is_in([_parse_number(column, value) for value in values])
    else:
        equal = _has_word(column, [str(value).lower() for value in values])
    return ~equal.fill_null(False) if sign == "!=" else equal.fill_null(False)


def _meets_time(column: pl.Series, sign: str, values: list[Any]) -> pl.Series:
    """Compare with times in UTC. A date with no time stands for its whole day."""
    times, met = as_times(column), []
    if column.count() and not times.count():
        raise SetteeError(f"where: {column.name} holds no dates such as 2024-03-09.")
    for text in map(str, values):
        limit = datetime.now(UTC) if text == "now" else as_times(pl.Series([text]))[0]
        if limit is None:
            raise SetteeError(
                f"where: compare {column.name} with a date such as 2024-03-09, or with now, "
                f"not {quoted(text)}."
            )
        compared = times if ":" in text or text == "now" else times.dt.truncate("1d")
        met.append(_ORDERINGS.get(sign, operator.eq)(compared, limit).fill_null(False))
    found: pl.Series = reduce(operator.or_, met, pl.repeat(False, len(column), eager=True))
    return ~found if sign == "!=" else found


def _has_word(column: pl.Series, words: list[str]) -> pl.Series:
    """A cell such as `Comedy|Drama` matches as a whole, and by each part."""
    cells = column.cast(pl.String)
    distinct = cells.drop_nulls().unique()
    text = distinct.str.to_lowercase()
    parts = split_genres(text)
    known = set(parts.explode().drop_nulls().unique()) | set(text)
    for word in words:
        if word not in known:
            raise unknown(f"value of {column.name}", word, sorted(known))
    has_word = text.is_in(words) | parts.list.eval(pl.element().is_in(words)).list.any()
    return cells.is_in(distinct.filter(has_word).implode())


def _parse_number(column: pl.Series, value: Any) -> float:
    try:
        if np.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise SetteeError(f"where: compare {column.name} with a number, not {quoted(value)}.")
