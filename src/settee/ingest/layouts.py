"""Benchmark folders as their authors published them, recognised by their file names.

Held-out choices go to the `validation` and `test` tables, which no model trains on.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path

import polars as pl

from settee.data import ReadReport, Tables
from settee.support.errors import SetteeError, quoted
from settee.support.files import StrPath

_FOR_ONE_PERSON = "held out to test recommendations for one person"


def read_layout(folder: StrPath) -> Tables | None:
    """The tables of a benchmark folder, or None if `folder` is laid out in some other way."""
    folder = Path(folder)
    for names, read in _LAYOUTS.items():
        if all((folder / name).is_file() for name in names):
            files = _Files(folder)
            frames = read(files)
            return Tables({**frames, "items": _catalogue(frames, files.items)}, files.report)
    return None


@dataclass
class _Files:
    """Reads a folder's files, keeping count of their rows and of every item that they name."""

    folder: Path
    report: ReadReport = field(default_factory=ReadReport)
    items: list[pl.Series] = field(default_factory=list)

    def has(self, *names: str) -> list[str]:
        return [name for name in names if (self.folder / name).is_file()]

    def words(self, name: str, *columns: str) -> pl.DataFrame:
        """A file with no header: the first words of each line by name, and the `rest` as a list."""
        text = (self.folder / name).read_text("utf-8-sig", errors="replace")
        words = pl.Series("rest", text.split("\n")).str.extract_all(r"[^\s,()]+").to_frame()
        rows = words.with_row_index("line", 1).filter(pl.col("rest").list.len() > 0)
        named = {
            column: pl.col("rest").list.get(place, null_on_oob=True)
            for place, column in enumerate(columns)
        }
        rows = rows.with_columns(pl.col("rest").list.slice(len(columns)), **named)
        return self._counted(name, rows, columns)

    def table(self, name: str, **columns: str) -> pl.DataFrame:
        """A CSV file's columns, as new name=name in the file."""
        try:
            rows = pl.read_csv(self.folder / name, infer_schema=False, row_index_name="line")
            rows = rows.select(pl.col("line") + 2, **columns)
        except pl.exceptions.PolarsError as error:
            raise SetteeError(
                f"{self.folder / name} should be a CSV file with the columns "
                f"{', '.join(columns.values())}: {str(error).splitlines()[0]}"
            ) from None
        return self._counted(name, rows, tuple(columns))

    def numbers(self, name: str, rows: pl.DataFrame, column: str) -> pl.DataFrame:
        numbers = rows[column].str.strip_chars().cast(pl.Float64, strict=False)
        wrong = rows.filter(rows[column].is_not_null() & ~numbers.is_finite().fill_null(False))
        if len(wrong):
            raise self.error(
                name, wrong, f"column {column}: {quoted(wrong[column][0])} is not a number"
            )
        return rows.with_columns(numbers)

    def skip(self, reason: str, rows: int) -> None:
        self.report = self.report.skip(reason, rows)

    def error(self, name: str, rows: pl.DataFrame, fault: str) -> SetteeError:
        return SetteeError(f"{self.folder / name}, line {rows['line'][0]}, {fault}.")

    def _counted(self, name: str, rows: pl.DataFrame, columns: tuple[str, ...]) -> pl.DataFrame:
        for column in columns:
            if len(short := rows.filter(pl.col(column).is_null())):
                raise self.error(name, short, f"column {column}: the value is missing")
        self.report += ReadReport.of(name, len(rows))
        if "item" in columns:
            self.items.append(rows["item"])
        return rows


def _agree(files: _Files) -> dict[str, pl.DataFrame]:
    """Cao et al. 2018: `id item [rating]`, and a line of negatives for each line of the test."""

    def feedback(name: str, who: str) -> pl.DataFrame:
        rows = files.words(name, who, "item").with_columns(rating=pl.col("rest").list.first())
        return files.numbers(name, rows, "rating").select(who, "item", "rating")

    members = files.words("groupMember.txt", "group").select("group", person="rest")
    frames = {
        "ratings": feedback("userRatingTrain.txt", "person"),
        "history": feedback("groupRatingTrain.txt", "group"),
        "groups": members.explode("person").drop_nulls(),
    }
    for name in files.has("userRatingTest.txt", "userRatingNegative.txt"):
        files.skip(_FOR_ONE_PERSON, len(files.words(name, "person", "item")))
    for name in files.has("groupRatingTest.txt"):
        frames["test"] = files.words(name, "group", "item").select("group", "item")
    for name in files.has("groupRatingNegative.txt"):
        rows = files.words(name, "group", "item")
        if "test" in frames and not frames["test"].equals(rows["group", "item"]):
            raise SetteeError(
                f"{files.folder / name} must have a line for each line of groupRatingTest.txt, "
                "with the same group and item, in the same order."
            )
        frames["test"] = rows.select("group", "item", negatives="rest")
        files.items.append(rows["rest"].explode())
    return frames


def _groupim(files: _Files) -> dict[str, pl.DataFrame]:
    """Sankar et al. 2020: `_gi` files for groups and `_ui` files for people, whose `_tr` trains."""
    known = files.has("train_ui.csv", "val_ui_tr.csv", "test_ui_tr.csv")
    members = files.table("group_users.csv", group="group", person="user")
    frames = {
        "ratings": pl.concat(files.table(name, person="user", item="item") for name in known),
        "groups": members.with_columns(pl.col("person").str.strip_suffix(".0")),
    }
    for table, part in (("history", "train"), ("validation", "val"), ("test", "test")):
        for name in files.has(f"{part}_gi.csv"):
            frames[table] = files.table(name, group="group", item="item")
    for name in files.has("val_ui_te.csv", "test_ui_te.csv"):
        files.skip(_FOR_ONE_PERSON, len(files.table(name, person="user", item="item")))
    return {name: rows.drop("line") for name, rows in frames.items()}


def _ranked_choices(files: _Files) -> dict[str, pl.DataFrame]:
    """Delic et al. 2018: each group's first choice, against what all its members rated."""
    ratings = files.table("ratings.csv", person="user", item="item", rating="rating")
    ratings = files.numbers("ratings.csv", ratings, "rating").drop("line")
    groups = files.table("groups.csv", group="group", person="person").drop("line")
    ranked = files.table("group_choices.csv", group="group_id", item="item", rank="rank")
    chosen = files.numbers("group_choices.csv", ranked, "rank").filter(pl.col("rank") == 1)
    files.skip("not the group's first choice", len(ranked) - len(chosen))
    on_offer = (
        groups.with_columns(size=pl.col("person").n_unique().over("group"))
        .join(ratings, "person", maintain_order="left_right")
        .filter(pl.col("person").n_unique().over("group", "item") == pl.col("size"))
        .group_by("group")
        .agg(negatives=pl.col("item").unique(maintain_order=True))
    )
    others = pl.col("negatives").list.set_difference(pl.concat_list("item")).list.sort()
    test = chosen.join(on_offer, "group", "left", maintain_order="left")
    return {"ratings": ratings, "groups": groups, "test": test.select("group", "item", others)}


def _catalogue(frames: dict[str, pl.DataFrame], named: list[pl.Series]) -> pl.DataFrame:
    """The items in training rows, then the others in an order that says nothing about them.

    Earlier items win ties, and both the ids' values and their places in the held-out files tell
    the answers from the negatives.
    """
    training = pl.concat(frames[name]["item"] for name in ("ratings", "history") if name in frames)
    training = training.unique(maintain_order=True)
    others = set(pl.concat(named).drop_nulls().unique()) - set(training)
    scrambled = sorted(others, key=lambda item: blake2b(item.encode()).digest())
    return pl.concat([training, pl.Series("item", scrambled, pl.String)]).to_frame()


_LAYOUTS: dict[tuple[str, ...], Callable[[_Files], dict[str, pl.DataFrame]]] = {
    ("groupMember.txt", "groupRatingTrain.txt", "userRatingTrain.txt"): _agree,
    ("group_users.csv", "train_gi.csv", "train_ui.csv"): _groupim,
    ("group_choices.csv", "groups.csv", "ratings.csv"): _ranked_choices,
}
