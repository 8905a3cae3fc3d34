from typing import Annotated

from cyclopts import Parameter

from settee.cli.asking import Asking, Fitting, recommender
from settee.cli.inputs import Reading
from settee.cli.lists import split
from settee.cli.output import Json, say, show_json, show_text
from settee.support.errors import SetteeError


def run(
    data: list[str],
    /,
    *,
    members: str | None = None,
    group: str | None = None,
    k: Annotated[int, Parameter(name="-k")] = 10,
    strategy: str | None = None,
    at: str | None = None,
    why_not: str | None = None,
    private: Annotated[bool, Parameter(negative="")] = False,
    as_json: Json = False,
    asking: Asking | None = None,
    fitting: Fitting | None = None,
    reading: Reading | None = None,
) -> None:
    """Recommend for a group, from data or a saved model.

    Examples:
      settee recommend films --members 1,2,3 --strategy least-misery
      settee recommend films.settee --members 1,2 --where 'genres=Comedy,runtime<100'
      settee recommend films me=letterboxd.zip partner=imdb.csv --members me,partner
      settee recommend logs --group smiths --at now

    Parameters
    ----------
    data
        A folder, files, NAME=FILE for one person's export, or a saved model.
    members
        The people, with commas between them.
    group
        The id of a known group, in place of --members.
    k
        How many picks.
    strategy
        How to combine the members; `settee strategies` lists them.
    at
        Offer only what is on air at this time, or now.
    why_not
        Also say why this item was not picked.
    private
        Keep every member's ratings out of the result.
    """
    asking = asking or Asking()
    if (members is None) == (group is None) and not (asking.guest and members is None):
        raise SetteeError("Say who is watching, with either --members a,b,c or --group ID.")
    rec = recommender(data, reading, fitting, split(members or ""))
    who = split(members or "", rec.data.people) if group is None else group
    picks = rec.recommend(who, k, strategy=strategy, at=at, private=private, **asking.options(rec))
    answer = (
        [] if why_not is None else [picks.why_not(rec.data.items[rec.item_names.number(why_not)])]
    )
    show_json(picks.to_dict()) if as_json else show_text(picks.table())
    say(*picks.notes, *answer)
