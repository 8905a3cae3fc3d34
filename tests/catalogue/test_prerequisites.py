import polars as pl
import pytest

import settee
from settee.catalogue.sequels import find_prerequisites


@pytest.mark.parametrize(
    ("raters", "both", "library", "waits"),
    [(40, 30, {}, True), (40, 3, {}, False), (9, 0, {}, True), (40, 3, {"in_library": True}, True)],
)
def test_a_sequel_waits_unless_its_many_raters_skipped_the_first_film(raters, both, library, waits):
    rows = (
        [("0", "1")]
        + [(f"p{n}", "2") for n in range(raters)]
        + [(f"p{n}", "1") for n in range(both)]
    )
    data = settee.read(
        ratings=pl.DataFrame(rows, ["person", "item"], orient="row"),
        items=pl.DataFrame(
            {"item": ["1", "2"], "title": ["Tin Owl (2001)", "Tin Owl 2 (2004)"], **library}
        ),
    )
    earlier = find_prerequisites(data)[data.items.number("2")]
    assert earlier == (data.items.number("1") if waits else -1)
