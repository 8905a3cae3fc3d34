from typing import Annotated

from cyclopts import Parameter

from settee.cli.arguments import FitArguments, RecommendArguments, load_with_group
from settee.cli.inputs import Reading
from settee.cli.output import Json, show_picks


def run(
    data: list[str],
    /,
    *,
    members: str | None = None,
    group: str | None = None,
    k: Annotated[int, Parameter(name="-k")] = 10,
    why_not: str | None = None,
    as_json: Json = False,
    arguments: RecommendArguments | None = None,
    fitting: FitArguments | None = None,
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
    why_not
        Also say why this item was not picked.
    """
    arguments = arguments or RecommendArguments()
    rec, who = load_with_group(members, group, arguments, data, reading, fitting)
    picks = rec.recommend(who, k, options=arguments.parse(rec))
    show_picks(picks, as_json, why_not)
