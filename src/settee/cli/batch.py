from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from settee.cli.arguments import RecommendArguments
from settee.cli.output import Json, say, show
from settee.support.errors import SetteeError


def run(
    model: Path,
    /,
    *,
    out: Path,
    groups: Path | None = None,
    households: Path | None = None,
    k: Annotated[int, Parameter(name="-k")] = 10,
    scheduler: str | None = None,
    as_json: Json = False,
    arguments: RecommendArguments | None = None,
) -> None:
    """Recommend for any number of groups, into Parquet parts. Run it again to resume.

    For example:
      settee batch films.settee --groups homes.csv --out picks
      settee batch tv.settee --households logs --out picks --scheduler tcp://127.0.0.1:8786

    Parameters
    ----------
    model
        A saved model.
    groups
        A file with the columns group and person, or with group alone for known groups.
    households
        In place of groups: ratings or logs as Parquet, split by household, of people whom the
        model need not hold.
    out
        The folder for the parts. --json lists every group that was left out, with its cause.
    k
        How many picks for each group.
    scheduler
        The address of a Dask scheduler to run on.
    """
    from settee import batch
    from settee.recommend import load

    if (source := groups or households) is None or (groups and households):
        raise SetteeError("Give either --groups or --households.")
    rec = load(model)
    options = (arguments or RecommendArguments()).parse(rec)
    start = batch.run if groups else batch.run_households
    summary = start(model, source, out, k, scheduler=scheduler, options=options)
    say(*summary.describe_causes())
    show(summary, as_json)
