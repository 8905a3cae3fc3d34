import tracemalloc
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from settee import SetteeError
from settee.data import Tables, build
from settee.data.generated import generate
from settee.evaluation.groups import GROUPS, default_groups, form_groups


def formed(data, spec, seed=0):
    return form_groups(data, [GROUPS.parse(spec)], seed)


@pytest.fixture(scope="module")
def pearson(films):
    ratings = {}
    for person, item, rating, _ in films.table("ratings").rows():
        ratings.setdefault(person, {})[item] = rating

    def between(one, other):
        shared = list(ratings[one].keys() & ratings[other].keys())
        a, b = (
            np.array([own[item] for item in shared]) - np.mean(list(own.values()))
            for own in (ratings[one], ratings[other])
        )
        return a @ b / np.sqrt((a @ a) * (b @ b)) if len(shared) > 1 and a.any() and b.any() else 0

    return between


@pytest.mark.parametrize(
    ("kind", "alike"), [("similar", 4), ("minority", 3), ("divergent", 1), ("random", None)]
)
def test_each_kind_meets_its_definition_and_reports_what_it_reached(films, pearson, kind, alike):
    groups = formed(films, f"{kind}:size=4,count=30")
    assert len({frozenset(people) for people in groups.members.values()}) == 30
    for people, reported in zip(groups.members.values(), groups.frame["similarity"], strict=True):
        assert len(set(people)) == 4
        found = {(a, b): pearson(people[a], people[b]) for a, b in combinations(range(4), 2)}
        assert reported == pytest.approx(np.mean(list(found.values())), abs=1e-6)
        for (_, later), similarity in found.items() if alike else ():
            assert similarity >= 0.3 - 1e-6 if later < alike else similarity <= 0.1 + 1e-6
    assert f"{groups.frame['similarity'].mean():.2f}" in groups.notes[0]


def test_groups_are_seeded_and_come_in_several_sizes(films):
    first, again, other = (formed(films, "random:count=10", seed) for seed in (0, 0, 1))
    assert first.members == again.members != other.members
    assert first.frame["size"].to_list() == [2, 2, 3, 3, 4, 4, 5, 5, 6, 6]


def test_consumed_rows_are_compared_over_the_whole_catalogue(films):
    data = build(Tables({"ratings": films.table("ratings").drop("rating")}))
    groups = formed(data, "similar:size=2,count=5")
    seen = data.profiles.matrix().toarray()
    for people, reported in zip(groups.members.values(), groups.frame["similarity"], strict=True):
        expected = np.corrcoef(seen[[data.people.number(person) for person in people]])[0, 1]
        assert reported == pytest.approx(expected, abs=1e-6)
        assert expected >= 0.3


def test_a_shortfall_is_noted():
    groups = formed(build(generate(3, 20, 30)), "random")
    assert groups.frame["size"].to_list() == [2, 2, 2, 3]
    assert "no more of the 1,000" in groups.notes[0]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("similar:size=6,alike=1", "No groups of the kind"),
        ("random:size=400", "No groups of the kind"),
        ("real", "lists no groups"),
        ("random:count=0", "count must be"),
        ("simlar", "Did you mean 'similar'"),
    ],
)
def test_groups_that_cannot_be_formed(films, spec, message):
    with pytest.raises(SetteeError, match=message):
        formed(films, spec)


def test_many_people_are_never_all_compared():
    data = build(generate(150_000, 50, 300_000))
    tracemalloc.start()
    groups = formed(data, "divergent:size=2,count=20,ratings=2")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(groups.members) == 20
    assert peak < 200 * 2**20


def test_usual_groups_pass_over_a_crowd_with_one_rating_each(films):
    crowd = pl.DataFrame({"person": [f"p{n}" for n in range(1000)], "item": "1", "rating": 4.0})
    rows = pl.concat([films.table("ratings").drop("time"), crowd], how="vertical_relaxed")
    assert default_groups(films) == ["random"]
    assert default_groups(build(Tables({"ratings": rows}))) == ["random:ratings=10"]
