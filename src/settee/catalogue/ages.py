"""Age limits, parsed from certificates such as PG-13."""

import polars as pl

from settee.support.arrays import Floats

AGE_COLUMNS = (
    *("age_limit", "age_rating", "min_age", "minimum_age", "certificate", "certification", "cert"),
    *("content_rating", "parental_rating", "bbfc", "fsk", "mpaa", "mpaa_rating", "pegi"),
)
_ADULT = 18
_UNRATED = ("", "NA", "NAN", "NONE", "NR", "NOTRATED", "UNRATED")
# Labels that hold no number, or a misleading one. Any other number is the age: 12A, PG-13, FSK 16.
_LABELS = {
    **dict.fromkeys(["ALL", "G", "PG", "U", "UC", "TVG", "TVPG", "TVY"], 0),
    "R": 17,
    "TVMA": 17,
    "NC17": 18,
}


def age_limits(catalogue: pl.DataFrame, unrated: float = 0) -> Floats | None:
    """Parse each item's minimum age, or give `unrated`. A label that is not understood means 18.

    >>> age_limits(pl.DataFrame({"age_limit": ["PG-13", "R", None, "adults", "U|15"]})).tolist()
    [13.0, 17.0, 0.0, 18.0, 15.0]
    """
    columns = [name for name in catalogue.columns if name.lower().replace(" ", "_") in AGE_COLUMNS]
    return (
        catalogue.select(pl.max_horizontal(_age(name, unrated) for name in columns)).to_numpy()[
            :, 0
        ]
        if columns
        else None
    )


def _age(column: str, unrated: float) -> pl.Expr:
    """The strictest of a cell's labels, which `|` separates."""
    label = pl.element().str.to_uppercase().str.replace_all(r"[\s\pP]", "")
    ages = {name: float(age) for name, age in (_LABELS | dict.fromkeys(_UNRATED, unrated)).items()}
    age = pl.coalesce(
        label.replace_strict(ages, default=None, return_dtype=pl.Float64),
        pl.element().str.extract(r"([0-9]+)").cast(pl.Float64),
        _ADULT,
    )
    return pl.col(column).cast(pl.String).fill_null("").str.split("|").list.eval(age).list.max()
