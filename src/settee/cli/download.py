from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from settee.cli.output import Json, say, show_json, show_text
from settee.support.errors import counted


def run(
    name: str,
    /,
    *,
    out: Path,
    mirror: Annotated[str | None, Parameter(env_var="SETTEE_MIRROR")] = None,
    min_votes: int | None = None,
    as_json: Json = False,
) -> None:
    """Fetch public film ratings, or a current catalogue, as a folder of tidy files.

    The download is cached, in the folder that SETTEE_CACHE names or else your user's cache.

    For example:
      settee download ml-latest-small --out films
      settee download imdb --out current

    Parameters
    ----------
    name
        Ratings: ml-latest-small, ml-latest, ml-100k, ml-1m, ml-10m, ml-20m, ml-25m, ml-32m or
        movietweetings. A catalogue of the well-known films and series: imdb.
    out
        A new folder, or one that Settee wrote.
    mirror
        The address of a folder that holds the publisher's files, to use in its place.
    min_votes
        For imdb, the votes that a title needs; 5,000 by default.
    """
    from settee.datasets.download import download, release

    terms = release(name).terms
    say(terms)
    files = download(name, out, mirror, min_votes)
    if as_json:
        show_json({"out": str(out), "files": files, "terms": terms})
    else:
        show_text("\n".join(f"{out / file}: {counted(n, 'row')}" for file, n in files.items()))
