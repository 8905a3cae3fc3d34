"""The rule for children: a member under 18 is offered only what is known to suit them."""

import numpy as np
import polars as pl

from settee.catalogue.certificates import ADULT, find_unknown_labels, parse_certificate
from settee.catalogue.genres import has_genres, is_for_children
from settee.support.arrays import Bools, Floats
from settee.support.errors import some_of

AGE_COLUMNS = (
    *("age_limit", "age_rating", "min_age", "minimum_age", "certificate", "certification", "cert"),
    *("content_rating", "parental_rating", "maturity_rating"),
    *("bbfc", "fsk", "mpaa", "mpaa_rating", "pegi"),
)
TOO_YOUNG = "the youngest member is under its age limit"
UNRATED = "a member is under 18, and it has no certificate and no children's or family genre"
UNRATED_ADVICE = (
    "To add certificates, give a file of items with an age_limit column. To judge such titles "
    "yourself, use --allow-unrated (unrated=True)."
)
UNCHECKED = (
    "A member is under 18, but no item has a certificate or a genre, so none was left out for that."
)
AGE_OF_ROLE = {"child": 0, "kid": 0, "toddler": 0, "baby": 0, "teen": 13, "teenager": 13}


def member_ages(people: pl.DataFrame) -> pl.Series:
    """Each person's `age`, or else the lowest that their `role` allows.

    >>> member_ages(pl.DataFrame({"age": [9, None, None], "role": ["child", "Teen", "host"]}))[1]
    13.0
    """
    roles = people["role"].str.strip_chars().str.to_lowercase()
    by_role = roles.replace_strict(AGE_OF_ROLE, default=None, return_dtype=pl.Float64)
    return people["age"].cast(pl.Float64).fill_null(by_role)


def age_limits(catalogue: pl.DataFrame) -> Floats | None:
    """Each item's minimum age: by certificate, else 0 for a children's genre, else NaN.

    None means a list that its owners must judge: nothing in it has a certificate or a genre, or
    is known to be a film or a series.

    >>> films = {"age_limit": ["R", None, "NR"], "genres": ["Family", "Family", "Crime"]}
    >>> age_limits(pl.DataFrame(films)).tolist()
    [17.0, 0.0, nan]
    """
    certified = certified_ages(catalogue)
    is_screen = "kind" in catalogue and catalogue["kind"].cast(str).is_in(["film", "series"]).any()
    if np.isnan(certified).all() and not has_genres(catalogue) and not is_screen:
        return None
    return np.where(np.isnan(certified) & is_for_children(catalogue), 0.0, certified)


def find_unsuitable(limits: Floats, youngest: Floats, unrated: bool = False) -> dict[str, Bools]:
    """For each reason to withhold an item, a mask of groups x items. `unrated` allows those."""
    reasons = {TOO_YOUNG: limits > youngest[:, None]}
    if not unrated and (youngest < ADULT).any():
        reasons[UNRATED] = np.isnan(limits) & (youngest[:, None] < ADULT)
    return reasons


def suits_age(limits: Floats, age: float, unrated: bool = False) -> Bools:
    """Mark the items, given their `age_limits`, that may be offered to someone of this age."""
    reasons = find_unsuitable(limits, np.array([age], float), unrated)
    return np.asarray(~np.concatenate(list(reasons.values())).any(axis=0))


def certified_ages(catalogue: pl.DataFrame) -> Floats:
    """The strictest age that any of an item's certificates gives, or NaN."""
    ages = np.full(len(catalogue), np.nan)
    for cells in certificate_columns(catalogue):
        lenient, strict = _parse_cells(cells, True), _parse_cells(cells, False)
        ages = np.fmax(ages, np.where(is_for_children(catalogue), lenient, strict))
    return ages


def _parse_cells(cells: pl.Series, for_children: bool) -> Floats:
    parsed = {cell: parse_certificate(cell, for_children) for cell in cells.drop_nulls().unique()}
    if not parsed:
        return np.full(len(cells), np.nan)
    return cells.replace_strict(parsed, default=None, return_dtype=pl.Float64).to_numpy()


def certificate_columns(catalogue: pl.DataFrame) -> list[pl.Series]:
    """The columns that hold certificates, as text."""
    names = (name for name in catalogue.columns if name.lower().replace(" ", "_") in AGE_COLUMNS)
    return [catalogue[name].cast(pl.String) for name in names]


def describe_unknown_labels(catalogue: pl.DataFrame) -> list[str]:
    """A note that names the certificates that were not understood, if there are any."""
    cells = {cell for cells in certificate_columns(catalogue) for cell in cells.unique() if cell}
    labels = sorted({label for cell in cells for label in find_unknown_labels(cell)})
    note = f"Certificates that Settee does not know count as {ADULT}: {some_of(labels, 8)}."
    return [note] if labels else []
