from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from settee.cli.arguments import RecommendArguments
from settee.cli.inputs import Reading
from settee.cli.lists import split
from settee.cli.output import Json, say, show_json, show_picks, show_text
from settee.support.errors import SetteeError

if TYPE_CHECKING:
    from settee.results import Picks

_SIDE_BY_SIDE = 10  # picks that the table of all strategies shows, unless -k says otherwise


def run(
    table: str,
    /,
    *,
    members: str | None = None,
    every: Annotated[bool, Parameter(name="--all")] = False,
    k: Annotated[int | None, Parameter(name="-k")] = None,
    missing: Literal["estimate", "drop", "error"] = "estimate",
    sequence: str | None = None,
    why_not: str | None = None,
    as_json: Json = False,
    arguments: RecommendArguments | None = None,
    reading: Reading | None = None,
) -> None:
    """Choose from a table of known ratings.

    For example:
      settee decide club.csv -k 3 --strategy least-misery
      settee decide club.csv --all
      settee decide club.csv -k 1 --past Heat --past Up --weights Ada=2
      settee decide club.csv --sequence Heat,Up,Alien

    Parameters
    ----------
    table
        A grid of people by items, or rows of person, item, rating.
    members
        Who is watching, with commas between them. By default, everyone in the table.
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
    """
    from settee.recommend import from_table
    from settee.strategies.describe import list_strategies

    arguments = arguments or RecommendArguments()
    if every + (arguments.strategy is not None) + (sequence is not None) > 1:
        raise SetteeError("Give only one of --strategy, --all and --sequence.")
    if every and why_not is not None:
        raise SetteeError("--why-not needs one strategy, not --all.")
    rec = from_table(table, missing=missing, **(reading or Reading()).given())
    say(rec.data.report)
    who = list(rec.data.people) if members is None else split(members, rec.data.people)
    options = arguments.parse(rec)
    if every:
        count = k if k is not None or as_json else min(len(rec.data.items), _SIDE_BY_SIDE)
        results = [
            rec.recommend(who, count, options=options, strategy=n) for n in list_strategies()
        ]
        _compare(results, as_json)
        return
    picks = rec.recommend(who, k, options=options)
    if sequence is not None:
        picks = picks.instead(split(sequence, rec.item_names))
    show_picks(picks, as_json, why_not)


def _compare(results: list["Picks"], as_json: bool) -> None:
    from settee.results.comparison import side_by_side

    if as_json:
        show_json([picks.to_dict() for picks in results])
    else:
        show_text(side_by_side(results))
    say(*dict.fromkeys(note for picks in results for note in picks.notes))
