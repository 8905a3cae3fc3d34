"""`Sheet`: the columns of a `RawTable` as text, numbers, ratings or times."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime

import polars as pl

from settee.data import TIME
from settee.ingest.options import advise
from settee.ingest.values import cells, dates
from settee.ingest.values.text import Column, TextSheet
from settee.viewing import to_utc

_EARLIEST, _LATEST = datetime(1, 1, 3, tzinfo=UTC), datetime(9999, 12, 1, tzinfo=UTC)


class Sheet(TextSheet):
    """A `TextSheet` that also parses numbers and times. Each source's reader is given one."""

    def numbers(
        self, column: Column, text: pl.Series | None = None, *, strict: bool = True
    ) -> pl.Series:
        """Read numbers. A blank or a dash is null. Other text is an error if `strict`."""
        values = self.raw(column) if text is None else text
        if values.dtype.is_numeric() or values.dtype == pl.Boolean:
            parsed = values.cast(pl.Float64)
        else:
            values = values if values.dtype == pl.String else self.text(column)
            parsed = values.cast(pl.Float64, strict=False)
            if parsed.null_count() > values.null_count() or self.options.decimal:
                parsed = self._parse_numbers(column, cells.clean(values), strict)
        if math.isfinite(parsed.sum()):
            return parsed
        self.refuse(parsed.is_infinite() & strict, column, "is not a finite number.")
        return parsed.set(~parsed.is_finite().fill_null(True), None)

    def marks(
        self, column: Column, text: pl.Series | None = None, *, strict: bool = True
    ) -> pl.Series:
        """Read numbers that may also be written as 4/5 or as stars."""
        values = self.raw(column) if text is None else text
        if (
            values.dtype == pl.String
            and values.cast(pl.Float64, strict=False).count() < values.count()
        ):
            values, tops = cells.split_marks(cells.clean(values))
            if strict and (first := tops.drop_nulls().first()):
                self.refuse(
                    tops != first, column, f"is not out of {first!s}, as other ratings are."
                )
        return self.numbers(column, values if values.dtype == pl.String else text, strict=strict)

    def ratings(self, column: Column, text: pl.Series | None = None) -> pl.Series:
        """Read marks that must lie on the sheet's scale, if it has one."""
        values = self.marks(column, text)
        if scale := self.scale:
            outside = ~values.is_between(scale.at(-1e-6), scale.at(1 + 1e-6))
            self.refuse(outside, column, f"is outside the scale {scale}.")
        return values

    def _parse_numbers(self, column: Column, text: pl.Series, strict: bool) -> pl.Series:
        parsed, in_doubt = cells.numbers(text, self.options.decimal)
        if strict:
            self.refuse(in_doubt, column, f"has a comma that may be decimal. {advise('decimal')}")
            is_bad = parsed.is_null() & text.is_not_null() & ~cells.is_unrated(text)
            self.refuse(is_bad, column, "is not a number. Write a number, or leave it empty.")
        return parsed

    def times(
        self, column: Column, *, zone: str | None = None, per: Sequence[pl.Series] | None = None
    ) -> pl.Series:
        """Read times as UTC. Those that name no zone are in `zone`, else that of the options.

        Dates such as 3/4/24 that fit both ways are an error, unless all that matters is the
        order of rows with the same values of `per`, and that is the same both ways. With
        `per=()`, not even that matters.
        """
        values, ahead = self.raw(column), None
        if values.null_count() == len(values):
            return pl.repeat(None, len(self), dtype=TIME, eager=True)
        if values.dtype.is_numeric():
            times = dates.from_numbers(
                values if values.dtype.is_integer() else self.numbers(column)
            )
        elif values.dtype in (pl.Date, pl.Datetime):
            times = values
        else:
            times, ahead = self._parse_times(column, per)
        if getattr(times.dtype, "time_zone", None):
            times = times.cast(TIME)
        else:
            times = self._in_utc(times, ahead, zone or self.options.zone or "UTC")
        self.refuse(~times.is_between(_EARLIEST, _LATEST), column, "is not a time.")
        return times

    def _in_utc(self, clocks: pl.Series, ahead: pl.Series | None, zone: str) -> pl.Series:
        clocks = clocks.cast(dates.NAIVE)
        if ahead is not None and ahead.count():
            stated = (clocks.to_physical() - ahead.cast(pl.Int64) * 60 * 10**6).cast(TIME)
            local = clocks.zip_with(ahead.is_null(), clocks.clear(len(clocks)))
            return stated.fill_null(self._in_utc(local, None, zone))
        if zone == "UTC":
            return clocks.cast(TIME)
        times, report = to_utc(clocks, zone)
        self.report += report
        return times

    def _parse_times(
        self, column: Column, per: Sequence[pl.Series] | None
    ) -> tuple[pl.Series, pl.Series | None]:
        values = self.raw(column)
        if values.dtype == pl.String:
            if (times := dates.from_iso(values)) is not None:
                return times, None
            for kind in (pl.Int64, pl.Float64):
                counts = values.cast(kind, strict=False)
                if counts.is_finite().sum() == values.count() and not self.options.decimal:
                    return dates.from_numbers(counts), None
        written = self.text(column)
        text = written.drop_nulls().unique()  # each spelling is read once
        text = text.filter(~cells.is_unrated(text))
        positions = written.cast(pl.Enum(text), strict=False).to_physical().cast(pl.UInt32)
        if (counts := self.numbers(column, text, strict=False)).count() == len(text):
            return dates.from_numbers(counts).gather(positions), None
        dated = text.set(counts.is_not_null(), None)
        columns = [values for values in self._rows if values.dtype == pl.String]
        given = self.options.dates
        order, *others = [given] if given else dates.orders_that_fit(columns)
        times, ahead = dates.from_text(dated, order)
        how = "" if others else f", read {order}"
        if (serials := dates.from_numbers(counts)).dtype == dates.NAIVE:
            times = times.fill_null(serials)  # a spreadsheet took only some of them for dates
        times = times.gather(positions)
        fault = f"is not a time{how}. Write it as 2024-03-09 20:00."
        self.refuse(times.is_null() & positions.is_not_null(), column, fault)
        if others:
            readings = {o: dates.from_text(dated, o)[0].gather(positions) for o in (order, *others)}
            times = self._choose_order(column, pl.DataFrame(readings).fill_null(pl.lit(times)), per)
        return times, ahead.gather(positions)

    def _choose_order(
        self, column: Column, readings: pl.DataFrame, per: Sequence[pl.Series] | None
    ) -> pl.Series:
        """Choose the date order that spans least time, unless the choice matters."""
        matters = readings.min_horizontal() != readings.max_horizontal()
        spans = readings.select(pl.all().max() - pl.all().min()).row(0, named=True)
        order, orders = min(spans, key=spans.__getitem__), sorted(spans)
        advice = advise("dates", orders)
        if per is not None and matters.any():
            self.note(f"its dates fit both ways, and were read {order}. {advice}")
            keys = [values.alias(str(position)) for position, values in enumerate(per)]
            ranks = readings.select(pl.all().rank("min").over(keys)) if keys else None
            matters &= ranks is not None and ranks.min_horizontal() != ranks.max_horizontal()
        parts = " or ".join(f"the {name.removesuffix('-first')}" for name in orders)
        self.refuse(matters, column, f"may have {parts} first. {advice}")
        return readings[order]

    def seconds(self, column: Column, unit: float | None = None) -> pl.Series:
        """Read durations: 0:42:00, or numbers of `unit` seconds each."""
        if isinstance((values := self.raw(column)).dtype, pl.Duration):
            return values.dt.total_milliseconds() / 1000
        text = self.text(column)
        clock = text.str.extract_groups(r"(?:^| )(-?[0-9]{1,9}):([0-9]{2}):([0-9]{2})(?:\.\d+)?$")
        hours, minutes, seconds = clock.struct.unnest().cast(pl.Float64)
        counts = self.numbers(column, text, strict=False)
        # With no unit, a fraction is a part of a day, as a spreadsheet stores a length.
        counted = counts * unit if unit else (counts.set(counts >= 1, None) * 86_400).round()
        length = (hours * 3600 + minutes * 60 + seconds).fill_null(counted)
        self.refuse(
            length.is_null() & text.is_not_null(),
            column,
            "is not a length like 0:42:00. Head a column of plain numbers 'minutes' or 'seconds'.",
        )
        return length
