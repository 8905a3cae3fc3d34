import numpy as np
import pytest

from settee.models import Trending
from tests.models.default.worlds import dataset, guests


def scores(data, **options):
    row = Trending(**options).fit(data).score(guests(data, {}))[0]
    return dict(zip(data.items, row.tolist(), strict=True))


def test_likes_fade_by_half_and_dislikes_do_not_count():
    rows = [("a", "old", 5, 0), ("b", "old", 5, 50), ("a", "new", 4, 100), ("b", "bad", 1, 100)]
    found = scores(dataset(ratings=rows), half_life=0.5)
    assert found == pytest.approx({"old": 0.25 + 0.5, "new": 1, "bad": 0})


def test_without_times_it_counts_likes():
    found = scores(dataset(ratings=[("a", "x", 5), ("b", "x", 5), ("a", "y", 5), ("b", "y", 1)]))
    assert found == {"x": 1, "y": 0.5}


@pytest.mark.parametrize(("lifetime", "half_life"), [(100, 0.01), (10**6, 0.1)])
def test_the_half_life_follows_how_fast_hits_change(lifetime, half_life):
    rng, times = np.random.default_rng(0), np.arange(2000)
    items = times // lifetime * 3 - rng.geometric(0.1, len(times))
    data = dataset(ratings=[(str(t), str(i), 5, int(t)) for t, i in zip(times, items, strict=True)])
    assert scores(data) == scores(data, half_life=half_life)
