"""`TextSheet`: the columns of a `RawTable` as text, with errors that name the cell."""

import polars as pl

from settee.data import ReadReport
from settee.data.ids import coded
from settee.ingest.formats.table import LINE, DtypeHints, Header, RawTable
from settee.ingest.options import ReadOptions
from settee.ingest.values import cells
from settee.support.errors import SetteeError, quoted

_LONG = 5_000
_TELLING = 4  # columns compared to recognise a repeated header
Column = str | int | list[int]  # a heading in any spelling, a position, or several end to end


class TextSheet:
    """The rows below a header. A column that is not there reads as empty.

    Skipping rows takes them out of the sheet and counts them in its `report`.
    """

    def __init__(
        self,
        table: RawTable,
        header: Header | None = None,
        options: ReadOptions | None = None,
        hints: DtypeHints | None = None,
    ) -> None:
        header = header or table.candidate_headers()[0]
        self.table, self.options = table, options or ReadOptions()
        self.scale, self.headings = self.options.scale, header.headings
        self.keys = [cells.key(heading) for heading in self.headings]
        self._all = table.below(header, {} if self.options.decimal else hints or {})
        self._rows = _without_blanks(self._all)
        self.report = table.report + ReadReport.of(table.name, len(self))
        if (
            not (table.exact or table.header)
            and header.row >= 0
            and set(self._rows.drop(LINE).dtypes) == {pl.String}
        ):
            # Files that were joined end to end repeat their header, perhaps with its BOM.
            same = [
                pl.col(str(position)).fill_null("").is_in([heading, f"\ufeff{heading}"])
                for position, heading in enumerate(self.headings[:_TELLING])
            ]
            self.skip(self._rows.select(pl.all_horizontal(same)).to_series(), "the header again")

    def __len__(self) -> int:
        return self._rows.height

    def __contains__(self, heading: str) -> bool:
        return cells.key(heading) in self.keys

    def first(self, *headings: str) -> str:
        """Pick the first of these headings that the sheet has."""
        return next((heading for heading in headings if heading in self), headings[0])

    def raw(self, column: Column) -> pl.Series:
        if isinstance(column, list):
            block = self._rows[[str(position) for position in column]]
            kind = pl.Float64 if all(kind.is_numeric() for kind in block.dtypes) else pl.String
            parts = [
                v if v.dtype.is_numeric() or v.dtype == kind else self.text(int(v.name))
                for v in block
            ]
            return pl.concat([pl.Series([], dtype=kind), *(values.cast(kind) for values in parts)])
        if (position := self._position(column)) is None:
            return pl.repeat(None, len(self), dtype=pl.String, eager=True)
        return self._rows[str(position)]

    def text(self, column: Column) -> pl.Series:
        values = self.raw(column)
        if values.dtype.is_float():
            values = cells.float_ids(values)
        elif isinstance(values.dtype, pl.List) and not values.dtype.inner.is_nested():
            values = values.cast(pl.List(pl.String)).list.join("|")
        elif values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary, pl.Duration):
            raise self.error(0, column, f"expected text, not {values.dtype}.")
        values = values.cast(pl.String)
        if self.table.exact:
            return values.replace("", None)
        if len(values) >= _LONG:  # most long columns repeat a few clean values
            distinct = values.gather(values.hash().arg_unique())
            if cells.clean(distinct).equals(distinct):
                return values
        return cells.clean(values)

    def ids(self, column: Column) -> pl.Series:
        """Read text, or for a long column integers or an Enum, which are faster to number."""
        values = self.raw(column)
        if len(values) >= _LONG and values.dtype.is_integer():
            return values
        if len(values) >= _LONG and values.dtype == pl.String and not values.has_nulls():
            ids = coded(values)
            distinct = getattr(ids.dtype, "categories", ids)
            if self._as_ids(cells.clean(distinct)).equals(distinct):
                return ids
        return self._as_ids(self.text(column))

    def _as_ids(self, text: pl.Series) -> pl.Series:
        """pandas writes the ids 1 and 2 as 1.0 and 2.0 once one is missing."""
        is_floats = all(some.str.contains(r"^\d+\.0$").all() for some in (text[:9], text))
        return text.str.strip_suffix(".0") if is_floats and not self.table.exact else text

    def skip(self, rows: pl.Series, reason: str) -> None:
        if count := int(rows.sum()):
            self._rows = self._rows.filter(~rows.fill_null(False))
            self.report = self.report.skip(reason, count)

    def arrange(self, order: pl.Series) -> None:
        self._rows = self._rows[order]

    def skip_summaries(self, incomplete: pl.Series | None = None) -> None:
        """Skip the `incomplete` rows that carry a label such as Total.

        By default, those are the last rows, where they leave a gap in an otherwise full column.
        """
        texts = self._rows.select(pl.selectors.string())
        if not texts.width:
            return
        if incomplete is None:
            body = max(len(self) - 2, 1)
            full = [
                values for values in texts if values[:body].min() and not values[:body].has_nulls()
            ]
            gaps = [pl.lit(values[body:]).fill_null("") == "" for values in full]
            rows = pl.select(pl.any_horizontal(False, *gaps)).to_series().arg_true() + body
        else:
            rows = incomplete.arg_true()
        labelled = pl.DataFrame(map(cells.is_summary, texts[rows])).max_horizontal()
        summaries = pl.repeat(False, len(self), eager=True).scatter(rows.filter(labelled), True)
        self.skip(summaries, "a total or an average")

    def note(self, text: str) -> None:
        self.report = self.report.note(f"{self.table.name}: {text}")

    def refuse(self, rows: pl.Series, column: Column, fault: str) -> None:
        """Raise an error about the first of these rows' cells, if there is one."""
        if rows.any():
            row = rows.arg_true()[0]
            value = self.raw(column)[row : row + 1].cast(pl.String)[0]
            raise self.error(row, column, f"{quoted(value) if value else 'the cell'} {fault}")

    def error(self, row: int, column: Column, fault: str) -> SetteeError:
        if isinstance(column, list):
            column, row = column[row // len(self)], row % len(self)
        position = self._position(column)
        heading = str(column) if position is None else self.headings[position].strip()
        name = quoted(heading) if heading or position is None else position + 1
        line = self._rows[LINE][row] if len(self) else 1
        if self.table.unit == "line":
            above = self._all.filter(pl.col(LINE) < line).select(pl.selectors.string())
            line += sum(values.str.count_matches("\n").sum() for values in above)
        return SetteeError(f"{self.table.name}, {self.table.unit} {line}, column {name}: {fault}")

    def _position(self, column: str | int) -> int | None:
        if isinstance(column, int):
            return column
        wanted = cells.key(column)
        return self.keys.index(wanted) if wanted in self.keys else None


def _without_blanks(rows: pl.DataFrame) -> pl.DataFrame:
    columns = rows.drop(LINE)
    if not columns.width:
        return rows.clear()
    if any(values.dtype != pl.String and not values.has_nulls() for values in columns):
        return rows
    is_blank = [
        pl.col(name).is_null()
        | (pl.col(name).str.strip_chars() == "" if kind == pl.String else False)
        for name, kind in columns.schema.items()
    ]
    if not rows.select(is_blank[0].any()).item():  # spares a wide grid its other columns
        return rows
    return rows.remove(pl.all_horizontal(is_blank))
