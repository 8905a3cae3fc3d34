"""Parses dates and times as exports and spreadsheets write them."""

import re

import polars as pl

from settee.data import TIME

NAIVE = pl.Datetime("us")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTH = {name: str(number) for number, name in enumerate(_MONTHS.split(), 1)}
# Hours ahead of UTC. Another abbreviation, such as IST, may mean several zones, and is ignored.
_ZONES = {
    "z": 0,
    "utc": 0,
    "gmt": 0,
    "wet": 0,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
    "edt": -4,
    "est": -5,
    "cdt": -5,
    "cst": -6,
    "mdt": -6,
    "mst": -7,
    "pdt": -7,
    "pst": -8,
    "jst": 9,
    "kst": 9,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
}
_PARTS = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
    r"(?<a>[0-9]{1,4}|[a-z]{3,9})[-/. ]+(?<b>[0-9]{1,2}|[a-z]{3,9})[-/., ]+(?<c>[0-9]{1,4})\.?"
    r"(?:[t, ]+(?:at )?(?<hour>[0-9]{1,2})[:.](?<minute>[0-9]{2})"
    r"(?:[:.](?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]+))?)? ?(?<half>[ap]m)?)?"
    r" ?(?<zone>z|utc|[a-z]{1,4}[tzk])?"
    r" ?(?:(?<sign>[+-])(?<hours>[0-9]{1,2}):?(?<minutes>[0-9]{2})?)?$"
)
_RESPELLINGS = (
    (r"^(\d{4})(\d\d)(\d\d)t?(\d\d)(\d\d)(\d\d)", "$1-$2-$3 $4:$5:$6"),
    (r"^(\d{4})(\d\d)(\d\d)t?(\d\d)(\d\d)", "$1-$2-$3 $4:$5"),
    (r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3"),
    (r"^\w{3} (\w{3} +\d+) ([\d:]+) (\d{4})$", "$1 $3 $2"),
    (r"\b([ap])\. ?m\.", "${1}m"),
    (r"(\d)(st|nd|rd|th)\b", "$1"),
)
_DAY_OR_MONTH = r"^\s*([0-9]{1,2})([-/.]) ?([0-9]{1,2})[-/.] ?([0-9]{1,4})\b"
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d)?(?:\.\d+)?(Z|[+-]\d\d:\d\d)?)?")
_DAY, _SPREADSHEET_1970 = 86_400, 25_569


def from_numbers(values: pl.Series) -> pl.Series:
    """Parse counts of seconds (or finer) since 1970, a spreadsheet's day numbers, or 20240309."""
    low, high = values.min(), values.max()
    if not (isinstance(low, int | float) and isinstance(high, int | float)):
        return values.cast(pl.Int64, strict=False).cast(TIME)
    if 20_000 < low <= high < 80_000:
        seconds = ((values - _SPREADSHEET_1970) * _DAY).round().cast(pl.Int64, strict=False)
        return (seconds * 10**6).cast(NAIVE)
    if any(1900 * 10**digits < low <= high < 2100 * 10**digits for digits in (4, 8, 10)):
        dates = from_text(values.cast(pl.Int64, strict=False).cast(pl.String), "day-first")[0]
        if dates.null_count() == values.null_count():
            return dates
    size = max(-low, high)
    if size >= 1e17:
        nanos = values.cast(pl.Float64).clip(-9e21, 9e21) if size > 9e18 else values
        return (nanos // 1000).cast(pl.Int64).cast(TIME)
    micros = 10**6 if size < 1e11 else 1000 if size < 1e14 else 1
    values = values.cast(pl.Int64, strict=False) if values.dtype.is_integer() else values
    return (values * micros).cast(pl.Int64, strict=False).cast(TIME)


def after(start: pl.Series, seconds: pl.Series) -> pl.Series:
    """Add seconds to times. Clipping prevents overflow; the viewing code rejects such lengths."""
    return start + (seconds.clip(-1e9, 1e9) * 1e6).cast(pl.Int64).cast(pl.Duration("us"))


def from_iso(text: pl.Series) -> pl.Series | None:
    """Parse a column that is ISO 8601 throughout, quickly. Give None for any other."""
    if not (form := _ISO.fullmatch(text.drop_nulls().first() or "")):  # type: ignore[arg-type]
        return None
    mark, seconds, zone = form.groups()
    clock = "%Y-%m-%d" + (f"{mark}%H:%M" if mark else "") + (":%S" if seconds else "")
    # Polars is several times faster on a form of fixed width.
    for rest in ("Z" if zone else "", ("%.f" if seconds else "") + ("%#z" if zone else "")):
        parse = pl.first().str.to_datetime(clock + rest, time_unit="us", strict=False, cache=False)
        times = text.to_frame().lazy().select(parse).collect().to_series()
        if times.null_count() == text.null_count():
            return times.cast(TIME) if zone else times
    return None


def from_text(text: pl.Series, order: str) -> tuple[pl.Series, pl.Series]:
    """Parse the local time, null if unreadable, and its minutes ahead of UTC, where stated.

    >>> [part[0] for part in from_text(pl.Series(["1/3/24 7:05 PM GMT+1"]), "day-first")]
    [datetime.datetime(2024, 3, 1, 19, 5), 60]
    """
    text = text.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    for spelling, usual in _RESPELLINGS:
        text = text.str.replace(spelling, usual)
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    is_named = {part: pl.col(part).str.contains("^[a-z]") for part in "ab"}
    is_year = (a.str.len_chars() == 4) | ((c.str.len_chars() < 4) & (order == "year-first"))
    year_first = ~is_named["a"] & is_year
    month_first = ~year_first & (is_named["a"] | (~is_named["b"] & (order == "month-first")))
    year = pl.when(year_first).then(a).otherwise(c).cast(pl.Int32)
    year = pl.when(year >= 100).then(year).otherwise((year - 69) % 100 + 1969)
    month = pl.when(month_first).then(a).otherwise(b).str.head(3).replace(_MONTH)
    day = pl.when(year_first).then(c).when(month_first).then(b).otherwise(a)

    def count(part: str) -> pl.Expr:
        return pl.col(part).cast(pl.Int32).fill_null(0)

    half = pl.col("half")
    hour = pl.when(half.is_null()).then(count("hour"))
    hour = hour.otherwise(count("hour") % 12 + 12 * (half == "pm"))  # type: ignore[assignment]
    is_days_end = (hour == 24) & (count("minute") + count("second") == 0)
    hour = pl.when(is_days_end).then(0).otherwise(hour)  # type: ignore[assignment]
    fraction = pl.col("fraction").str.head(6).fill_null("0")
    clock = [year, month, day, hour, count("minute"), count("second"), fraction]
    ahead = (count("hours") * 60 + count("minutes")) * (pl.col("sign") + "1").cast(pl.Int32)
    parts = text.str.extract_groups(_PARTS).struct.unnest()
    clocks, offsets = parts.select(
        clock=pl.format("{}-{}-{} {}:{}:{}.{}", *clock).str.to_datetime(
            "%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False
        )
        + pl.duration(days=is_days_end.cast(pl.Int8)),
        ahead=pl.coalesce(ahead, pl.col("zone").replace_strict(_ZONES, default=None) * 60),
    )
    return clocks, offsets


def orders_that_fit(columns: list[pl.Series]) -> list[str]:
    """List the orders of day, month and year that fit these columns, the likeliest first.

    >>> orders_that_fit([pl.Series(["13/3/24", "1/4/24"])])
    ['day-first']
    >>> orders_that_fit([pl.Series(["24/03/09", "24/03/10", "24/03/11"])])
    ['day-first', 'year-first']
    """
    dated = [text for text in columns if text.head(20).str.contains(_DAY_OR_MONTH).any()]
    if not dated:
        return ["month-first", "day-first"]
    days = pl.concat(dated).str.head(14).unique()
    first, mark, second, last = days.str.extract_groups(_DAY_OR_MONTH).struct.unnest().drop_nulls()
    is_short = (last.str.len_chars() == 1).any()
    first, second, last = (part.cast(pl.Int16) for part in (first, second, last))
    if votes := int((first > 12).sum()) - int((second > 12).sum()):
        orders = ["day-first" if votes > 0 else "month-first"]
    else:
        orders = ["day-first"] if (mark == ".").any() else ["month-first", "day-first"]
    # Years that have one digit, or vary more than the days do, may be the days.
    could_be_days = last.is_between(1, 31).all() and (second <= 12).all() and (first >= 10).all()
    seem_days = is_short or last.n_unique() > max(first.n_unique(), 2)
    return [*orders, "year-first"] if could_be_days and seem_days else orders
