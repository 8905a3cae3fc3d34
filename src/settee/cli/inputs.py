"""The DATA arguments, and the options for reading them, that several commands share."""

import csv
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from settee.cli.lists import split
from settee.cli.output import say
from settee.support.errors import SetteeError, quoted

if TYPE_CHECKING:
    from settee.data import Dataset

ALIAS_FILE = "settee-aliases.csv"


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """Each field is the keyword of `settee.read` with the same name."""

    ratings: str | None = None
    """A table of person, item, rating, or a grid."""
    groups: str | None = None
    """A table of group, person."""
    history: str | None = None
    """A table of group, item: what groups did together."""
    items: str | None = None
    """A table of item, title and any other columns."""
    people: str | None = None
    """A table of person, age, role, weight."""
    relations: str | None = None
    """A table of person, other, kind, strength."""
    views: str | None = None
    """A viewing log: person, start, end, and a channel or a series."""
    guide: str | None = None
    """A TV guide, as a table or XMLTV."""
    scale: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """The rating scale as low,high. By default, the narrowest usual one that fits."""
    columns: Annotated[list[str] | None, Parameter(negative="", allow_leading_hyphen=True)] = None
    """What a table's columns hold: in order, as person,item,rating, or as Film=item,Who=person."""
    ignore: Annotated[list[str] | None, Parameter(negative="")] = None
    """Columns, or rows of a grid, to leave out, as Seasons,Pages."""
    rows: Literal["people", "items"] | None = None
    """What runs down a grid whose corner cell does not say."""
    dates: Literal["day-first", "month-first", "year-first"] | None = None
    """How to read 3/4/24, where the file does not show it."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where the file does not show it."""
    encoding: str | None = None
    """For text that is not UTF-8, UTF-16 or Windows-1252."""
    sheet: str | None = None
    """The sheet to read, in a workbook with several."""
    zone: str | None = None
    """The time zone of times that name none, such as Europe/Paris. UTC by default."""
    min_minutes: float | None = None
    """How long a view must last to count. 15 by default."""
    accounts: Annotated[list[str] | None, Parameter(name="--account", negative="")] = None
    """A log's shared account and its people, as "Ada & Bo=Ada,Bo". May be repeated."""
    aliases: str | None = None
    """The CSV file that lists ambiguous titles and takes your answers."""

    def given(self) -> dict[str, Any]:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        for option in {"columns", "ignore"} & given.keys():
            given[option] = [
                name for text in given[option] for name in next(csv.reader([text]), [])
            ]
        if self.accounts:
            given["accounts"] = dict(map(_account, self.accounts))
        return given


def _account(text: str) -> tuple[str, list[str]]:
    account, _, people = text.rpartition("=")
    if not account.strip() or not split(people):
        raise SetteeError(f"Write --account as ACCOUNT=PERSON,PERSON, not {quoted(text)}.")
    return account.strip(), split(people)


def read_data(
    sources: list[str], reading: Reading | None, names: list[str] | None = None
) -> "Dataset":
    """Read DATA and print its report. `names` are people known from other arguments."""
    from settee.ingest import read

    options = {"aliases": ALIAS_FILE, **(reading or Reading()).given()}
    data = read(*sources, **options, names=names)
    say(data.report)
    return data
