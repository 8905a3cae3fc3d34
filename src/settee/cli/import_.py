from pathlib import Path

from settee.cli.inputs import Reading
from settee.cli.output import Json, say, show_json, show_text
from settee.support.errors import counted


def run(
    *sources: str,
    out: Path,
    reading: Reading | None = None,
    scheduler: str | None = None,
    as_json: Json = False,
) -> None:
    """Turn exports, spreadsheets and viewing logs into one folder of tidy CSV files.

    Ambiguous titles are listed in the folder's aliases.csv. Answer there, and import again.

    For example:
      settee import films me=letterboxd.zip partner=imdb.csv --out ours
      settee import log.csv guide.xml --zone Europe/London --out tv
      settee import ViewingActivity.csv --account "Ada & Bo=Ada,Bo" --out netflix

    Parameters
    ----------
    sources
        Folders and files. NAME=FILE says whose export it is; FILE#PROFILE picks one profile.
    out
        A new folder, or one that an earlier import wrote. To add to it, name it as a source too.
    scheduler
        The address of a Dask scheduler, to share out a long log by household.
    """
    from dataclasses import asdict

    from settee.ingest import check_output, csv_text, read, write_tables
    from settee.ingest.merge.aliases import Aliases
    from settee.ingest.overwrite import check_nothing_lost
    from settee.ingest.writing import ALIASES

    check_output(out)
    options = (reading or Reading()).given()
    aliases = Aliases.at(options.pop("aliases", out / ALIASES))
    data = read(*sources, **options, aliases=aliases, scheduler=scheduler)
    check_nothing_lost(data, out)
    beside = {}
    if aliases.path != out / ALIASES:
        say(*aliases.save())
    elif len(rows := aliases.updated_rows()) > len(aliases.rows):
        beside[ALIASES] = csv_text(rows).encode()
    files = write_tables(data, out, beside)
    if as_json:
        show_json({"out": str(out), "files": files, **asdict(data.report)})
    else:
        say(data.report)
        show_text("\n".join(f"{out / name}: {counted(n, 'row')}" for name, n in files.items()))
