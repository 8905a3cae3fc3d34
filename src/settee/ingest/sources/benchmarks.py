"""Benchmark folders as their authors published them, recognised by their file names.

Held-out choices go to the `validation` and `test` tables, which no model trains on.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from pathlib import Path

import polars as pl

from settee.data import ReadReport, Tables
from settee.ingest.formats.delimited import read_text
from settee.ingest.formats.files import File
from settee.ingest.formats.frames import read_frame
from settee.ingest.formats.table import number_rows
from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError
from settee.support.files import StrPath

_FOR_ONE_PERSON = "held out to test recommendations for one person"


def read_layout(folder: StrPath) -> Tables | None:
    """Read a benchmark folder. Give None if `folder` is laid out in some other way."""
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

    def table(self, name: str, **headings: str) -> pl.DataFrame:
        """Read a CSV file's columns, each given as our name=its heading."""
        table = read_text(File.at(self.folder / name))
        if not table.candidate_headers():
            raise SetteeError(f"{table.name} is empty.")
        return self._columns(Sheet(table), headings)

    def words(self, name: str, *columns: str, rest: str | None = None) -> pl.DataFrame:
        """Read a file with no header: the first words of each line, and the `rest` as a list."""
        file = File.at(self.folder / name)
        lines = pl.Series("words", file.read().decode("utf-8-sig", "replace").split("\n"))
        words = pl.col("words").str.extract_all(r"[^\s,()]+")
        first = {column: words.list.get(n, null_on_oob=True) for n, column in enumerate(columns)}
        cells = lines.to_frame().select(**first, rest=words.list.slice(len(columns)))
        rows = number_rows(cells, 1).drop_nulls("0")
        sheet = Sheet(
            replace(read_frame(cells.clear(), file.name), below=lambda *_: rows, unit="line")
        )
        table = self._columns(sheet, {column: column for column in columns})
        return table.with_columns(sheet.raw("rest").alias(rest)) if rest else table

    def skip(self, reason: str, rows: int) -> None:
        self.report = self.report.skip(reason, rows)

    def _columns(self, sheet: Sheet, headings: dict[str, str]) -> pl.DataFrame:
        columns = {}
        for name, heading in headings.items():
            if name in ("rating", "rank"):
                columns[name] = sheet.numbers(heading)
            else:
                columns[name] = sheet.text(heading)
                sheet.refuse(columns[name].is_null(), heading, "is missing.")
        self.report += sheet.report
        if "item" in columns:
            self.items.append(columns["item"])
        return pl.DataFrame(columns)


def _agree(files: _Files) -> dict[str, pl.DataFrame]:
    """Cao et al. 2018: `id item [rating]`, and a line of negatives for each line of the test."""
    frames = {
        "ratings": files.words("userRatingTrain.txt", "person", "item", "rating"),
        "history": files.words("groupRatingTrain.txt", "group", "item", "rating"),
        "groups": files.words("groupMember.txt", "group", rest="person")
        .explode("person")
        .drop_nulls(),
    }
    for name in files.has("userRatingTest.txt", "userRatingNegative.txt"):
        files.skip(_FOR_ONE_PERSON, len(files.words(name, "person", "item")))
    for name in files.has("groupRatingTest.txt"):
        frames["test"] = files.words(name, "group", "item")
    for name in files.has("groupRatingNegative.txt"):
        rows = files.words(name, "group", "item", rest="negatives")
        if "test" in frames and not frames["test"].equals(rows["group", "item"]):
            raise SetteeError(
                f"{files.folder / name} must have a line for each line of groupRatingTest.txt, "
                "with the same group and item, in the same order."
            )
        frames["test"] = rows
        files.items.append(rows["negatives"].explode())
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
    return frames


def _ranked_choices(files: _Files) -> dict[str, pl.DataFrame]:
    """Delic et al. 2018: each group's first choice, against what all its members rated."""
    ratings = files.table("ratings.csv", person="user", item="item", rating="rating")
    groups = files.table("groups.csv", group="group", person="person")
    ranked = files.table("group_choices.csv", group="group_id", item="item", rank="rank")
    chosen = ranked.filter(pl.col("rank") == 1)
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
    """List the items in training rows, then the others in an order that says nothing about them.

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
