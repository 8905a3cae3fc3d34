"""The features that read viewing logs: tastes, and the habits of viewers who are new to the fit."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

import settee
from settee.data import Events, Tables, build
from settee.datasets.simulation import simulate
from settee.models import FEATURES
from settee.models.default.features import FitContext, tastes
from settee.models.default.group_batch import GroupBatch
from settee.viewing import Schedule, add_views, derive_ratings

START, HOUR = datetime(2025, 1, 6, 20, tzinfo=UTC), timedelta(hours=1)


def values(feature, data, *people):
    numbers = np.array([data.people.number(person) for person in people])
    return feature.values(GroupBatch.of_people(data.profiles.take(numbers)), slice(None))


@pytest.fixture(scope="module")
def twins():
    """A panel, and the same with a copy of one viewer who lives alone."""
    data = build(derive_ratings(simulate(homes=8, days=14)))
    busiest = data.people[np.bincount(data.occasions.who).argmax()]
    views = data.table("views").filter(person=busiest)
    copy = views.with_columns(person=pl.lit("twin"), household=pl.lit("elsewhere"))
    return data, add_views(data, Tables({"views": copy})), busiest


def test_a_new_viewer_has_the_habits_that_a_fit_would_give_them(twins):
    data, later, original = twins
    habits = FEATURES.parse("habits").fit(data, FitContext(data)).extended(later)
    found = values(habits, later, original, "twin")
    for name in ("habit", "share", "chances"):
        assert found[name][0].any()
        np.testing.assert_allclose(found[name][1], found[name][0], atol=1e-4)


def test_a_new_viewers_taste_is_the_likeliest_given_their_views(twins):
    data, later, _ = twins
    fitted = FEATURES.parse("tastes").fit(data, FitContext(data)).extended(later)
    items = np.hstack([fitted.factors, *fitted.tags.shares.values()]).astype(float)
    views = later.occasions.select(np.array([later.people.number("twin")]))
    on_air = Schedule.of(later).on_air(views.time)

    def utility(own):
        return items @ (fitted.usual[0] + np.append(0, own))

    def loss(own):
        scores = utility(own)
        return (logsumexp(scores[on_air], axis=1) - scores[views.item]).sum() + own @ own

    best = utility(minimize(loss, np.zeros(items.shape[1] - 1)).x)
    assert np.abs(best - items @ fitted.usual[0]).max() > 0.5
    np.testing.assert_allclose(values(fitted, later, "twin")["taste"][0], best, atol=0.1)


@pytest.mark.parametrize(("age", "is_dislike"), [(30, True), (6, False)])
def test_what_a_companion_was_too_young_for_was_not_turned_down(age, is_dislike):
    """Ada takes the thriller when she is alone, and the cartoon when she is with Kit."""
    days = [START + timedelta(days=day) for day in range(40)]
    channels = {"Cartoon": 0, "Thriller": 18}
    guide = [(name, day, day + HOUR, name) for day in days for name in channels]
    views = [("Ada", day, day + HOUR, "Thriller") for day in days[:4]]
    views += [(who, day, day + HOUR, "Cartoon") for day in days[4:] for who in ("Ada", "Kit")]
    views = pl.DataFrame(views, ["person", "start", "end", "channel"], orient="row")
    data = settee.read(
        views=views.with_columns(household=pl.lit("home")),
        guide=pl.DataFrame(guide, ["channel", "start", "end", "series"], orient="row"),
        items=pl.DataFrame({"item": list(channels), "age_limit": list(channels.values())}),
        people=[{"person": "Ada", "age": 40}, {"person": "Kit", "age": age}],
    )
    taste = values(FEATURES.parse("tastes").fit(data, FitContext(data)), data, "Ada")["taste"][0]
    cartoon, thriller = (taste[data.items.number(name)] for name in channels)
    assert (thriller < cartoon) == is_dislike


def test_each_view_in_company_is_set_apart_once(twins):
    from scipy.sparse import csr_array

    data, groups = twins[0], twins[0].membership
    members = csr_array((np.ones(len(groups.people)), groups.people, groups.starts))
    shared = data.occasions.take(~tastes._find_solo(data, members))
    together = data.table("group_occasions").join(data.table("groups"), "group")
    found = data.decode(shared, data.people)
    assert sorted(found["person", "item"].rows()) == sorted(together["person", "item"].rows())


def test_many_channels_are_sampled_evenly():
    times = np.arange(2000) * 1800 * 10**6
    views = replace(Events.empty(), item=np.zeros(len(times), np.int32), time=times)
    options = tastes._list_options(views, np.tile(np.arange(-5, 40), (len(times), 1)))
    assert (options[:, 0] == 0).all()
    counts = np.bincount(options[:, 1:].ravel())
    assert counts[0] == 0
    np.testing.assert_allclose(counts[1:], 2000 * 7 / 39, rtol=0.2)


def test_on_demand_this_weeks_series_leads_last_years_favourite():
    days = {"Old favourite": range(60), "Tried": range(200, 204), "This week": range(396, 400)}
    views = [
        {"person": "Ada", "series": name, "episode": f"E{day}", "minutes": 40}
        | {"start": START + timedelta(days=day)}
        for name, when in days.items()
        for day in when
    ]
    picks = settee.fit(settee.read(views=views)).recommend(["Ada"])
    assert picks.items == ["This week", "Old favourite", "Tried"]
