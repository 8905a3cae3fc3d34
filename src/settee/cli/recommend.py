from typing import Annotated

from cyclopts import Parameter

from settee.cli.asking import Asking, Fitting, audience
from settee.cli.inputs import Reading
from settee.cli.output import Json, show_picks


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
    private: bool = False,
    as_json: Json = False,
    asking: Asking | None = None,
    fitting: Fitting | None = None,
    reading: Reading | None = None,
) -> None:
    """Recommend for a group, from data or a saved model.

    For example:
      settee recommend films --members 1,2,3 --strategy least-misery
      settee recommend films.settee --members 1,2 --where 'genres=Comedy,year>=2000'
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
    rec, who = audience(members, group, asking, data, reading, fitting)
    picks = rec.recommend(who, k, strategy=strategy, at=at, private=private, **asking.options(rec))
    show_picks(picks, as_json, why_not)
