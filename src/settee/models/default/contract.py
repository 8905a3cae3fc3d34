"""The contract that every feature of the default model keeps, as a check."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl
from numpy.testing import assert_allclose, assert_equal

from settee.data import Dataset, Tables, build, extend
from settee.data.generated import generate
from settee.models.default.features import FEATURES, Feature, FitContext, FittedFeature
from settee.models.default.group_batch import GroupBatch
from settee.support.arrays import ALL, Columns, Floats, column_count

_same = partial(assert_allclose, rtol=1e-3, atol=1e-3)


def check_feature(feature: str | Feature, data: Dataset | None = None) -> None:
    """Raise an AssertionError that says how `feature` breaks the contract, if it does.

    It is tried on `data`, or else on generated ratings and logs, for people and for groups.

    >>> check_feature("popularity")
    """
    options, applied = FEATURES.parse(feature), False
    for sample in _samples() if data is None else [data]:
        for for_groups in (False, True) if len(sample.groups) else (False,):
            context = FitContext(sample, for_groups=for_groups, by_time=sample.ratings.dated)
            if (fitted := options.fit(sample, context)) is not None:
                _check_values(options, fitted, context)
                _check_extended(fitted, context)
                applied = True
    assert_equal(applied, True, "The feature applies to none of the data. Pass some that it does.")


def _check_values(feature: Feature, fitted: FittedFeature, context: FitContext) -> None:
    groups = _groups(context.whole, context)
    unknown = set(fitted.values(groups, ALL)) - set(feature.priors)
    assert_equal(unknown, set(), "Give each value a prior.")
    values, some = _stacked(fitted, groups), np.arange(groups.members.width)[::-3]
    assert_equal(np.isfinite(values).all(), True, "Give finite numbers.")
    _same(_stacked(fitted, groups, some), values[..., some], err_msg="Values depend on `items`.")
    alone = [_stacked(fitted, one) for _, one in groups.split(1, cells=1)]
    _same(np.hstack(alone), values, err_msg="Values depend on the batch.")


def _check_extended(fitted: FittedFeature, context: FitContext) -> None:
    data = context.whole
    once = _with_new_item(data, "first")
    twice = _with_new_item(once, "second")
    values = _stacked(fitted.extended(twice), _groups(twice, context))
    assert_equal(np.isfinite(values).all(), True, "Give finite numbers for new items.")
    stepwise = _stacked(fitted.extended(once).extended(twice), _groups(twice, context))
    _same(stepwise, values, err_msg="Extending in two steps must equal extending in one.")
    groups = _groups(data, context)
    unchanged = _stacked(fitted.extended(data), groups)
    _same(unchanged, _stacked(fitted, groups), err_msg="With no new rows, nothing may change.")


def _stacked(fitted: FittedFeature, groups: GroupBatch, items: Columns = ALL) -> Floats:
    shape = len(groups), column_count(items, groups.members.width)
    return np.array([np.broadcast_to(v, shape) for v in fitted.values(groups, items).values()])


def _groups(data: Dataset, context: FitContext) -> GroupBatch:
    """A few known groups; or a few people, of whom the last is the newest."""
    if context.for_groups:
        return GroupBatch.of_known(data, np.arange(min(len(data.groups), 3)))
    return GroupBatch.of_people(data.profiles.take(np.array([0, 0, len(data.people) - 1])))


def _with_new_item(data: Dataset, name: str) -> Dataset:
    """`data` with one more item, rated by its first person and by a new one."""
    people = [data.people[0], f"the {name} new person"]
    rows = {"person": people, "item": f"the {name} new item", "rating": data.scale.high}
    return extend(data, Tables({"ratings": pl.DataFrame(rows)}))


@cache
def _samples() -> tuple[Dataset, ...]:
    tables = generate(people=30, items=40, ratings=300)
    rows, home = tables["ratings"], (pl.col("person").cast(pl.Int32) % 10).alias("group")
    frames = {
        "ratings": rows,
        "items": tables["items"].with_columns(keywords="genres", votes=pl.int_range(pl.len())),
        "groups": rows.select(home, "person"),
        "history": rows.gather_every(3).select(home, "item", "time"),
    }
    rated = build(Tables(frames))
    logged = replace(rated, feedback="viewing", occasions=rated.ratings)
    guide = rows.select(channel=pl.lit("One"), start="time", end="time", series="item").head(20)
    frames = {"guide": Tables({"guide": guide})["guide"]}
    return rated, replace(logged, group_occasions=rated.history, frames=frames)
