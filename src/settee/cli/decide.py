from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from settee.cli.inputs import Reading
from settee.cli.lists import numbers, split
from settee.cli.output import Json, say, show_json, show_picks, show_text
from settee.support.errors import SetteeError

if TYPE_CHECKING:
    from settee.recommend.sheet import Sheet
    from settee.results import Picks

_SIDE_BY_SIDE = 10  # picks that the table of all strategies shows, unless -k says otherwise


@Parameter(name="*", group="The group", negative_iterable="")
@dataclass(frozen=True, kw_only=True)
class Company:
    weights: str | None = None
    """ada=2,bo=1; or roles; or activity."""

    past: list[str] | None = None
    """The items of one earlier evening; repeat it for each, oldest first."""

    satisfaction: str | None = None
    """Options of the satisfaction model: decay=0.8,assimilation=0.2."""

    def options(self, sheet: "Sheet") -> dict[str, Any]:
        by_rule = self.weights is None or "=" not in self.weights
        return {
            "weights": self.weights if by_rule else numbers(self.weights or ""),
            "past": self.past and [split(evening, sheet.items) for evening in self.past],
            "satisfaction": self.satisfaction,
        }


def run(
    table: str,
    /,
    *,
    strategy: str | None = None,
    every: Annotated[bool, Parameter(name="--all")] = False,
    k: Annotated[int | None, Parameter(name="-k")] = None,
    missing: str = "estimate",
    sequence: str | None = None,
    why_not: str | None = None,
    private: bool = False,
    as_json: Json = False,
    company: Company | None = None,
    reading: Reading | None = None,
) -> None:
    """Choose from a table of known ratings. Everyone in it is a member.

    For example:
      settee decide club.csv -k 3 --strategy least-misery
      settee decide club.csv --all
      settee decide club.csv -k 1 --past Heat --past Up --weights Ada=2
      settee decide club.csv --sequence Heat,Up,Alien

    Parameters
    ----------
    table
        A grid of people by items, or rows of person, item, rating.
    strategy
        See `settee strategies`. The default is average; with --past, the best long-term rule.
    every
        Set all the strategies side by side.
    k
        How many picks. By default, every item is ranked.
    missing
        What to do about an empty cell: estimate it, drop the item, or error.
    sequence
        Score these items in this order, in place of a strategy's.
    why_not
        Also say why this item was not picked.
    private
        Keep every member's ratings out of the result.
    """
    from settee.recommend.deciding import decide
    from settee.recommend.sheet import Sheet
    from settee.strategies.describe import list_strategies

    if every + (strategy is not None) + (sequence is not None) > 1:
        raise SetteeError("Give only one of --strategy, --all and --sequence.")
    if every and why_not is not None:
        raise SetteeError("--why-not needs one strategy, not --all.")
    company, reading = company or Company(), reading or Reading()
    sheet = Sheet.read(table, **reading.given())
    say(sheet.tables.report)
    options = {"missing": missing, "private": private, **company.options(sheet)}
    if every:
        count = k if k is not None or as_json else min(len(sheet.items), _SIDE_BY_SIDE) or None
        _compare([decide(sheet, name, count, **options) for name in list_strategies()], as_json)
        return
    picks = decide(sheet, strategy, k, **options)
    if sequence is not None:
        picks = picks.instead(split(sequence, sheet.items))
    show_picks(picks, as_json, why_not)


def _compare(results: list["Picks"], as_json: bool) -> None:
    from settee.results.display import side_by_side

    if as_json:
        show_json([picks.to_dict() for picks in results])
    else:
        show_text(side_by_side(results))
    say(*dict.fromkeys(note for picks in results for note in picks.notes))
