from pathlib import Path

from settee.cli.arguments import FitArguments, load_or_fit
from settee.cli.inputs import Reading
from settee.cli.output import Json, show_json, show_text


def run(
    data: list[str],
    /,
    *,
    out: Path,
    as_json: Json = False,
    fitting: FitArguments | None = None,
    reading: Reading | None = None,
) -> None:
    """Fit a model and save it.

    For example:
      settee fit films --out films.settee
      settee fit films --model user-knn:k=30 --approach merged --out knn.settee

    Parameters
    ----------
    data
        A folder, files, or NAME=FILE for one person's export.
    out
        The folder to save the model in. An earlier model there is replaced once this one is whole.
    """
    from settee.bundle import check_target

    check_target(out)
    rec = load_or_fit(data, reading, fitting)
    rec.save(out)
    sizes = {
        name: len(getattr(rec.data, name)) for name in ("people", "items", "groups", "ratings")
    }
    if as_json:
        fitted = {"model": rec.model, "approach": rec.approach, "notes": rec.notes}
        show_json({"out": str(out), **fitted, **sizes})
    else:
        show_text(f"Saved {out}: " + ", ".join(f"{n:,} {name}" for name, n in sizes.items()) + ".")
