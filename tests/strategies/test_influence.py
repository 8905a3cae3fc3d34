import numpy as np
import polars as pl
import pytest

from settee import SetteeError, decide
from settee.data import NOBODY, Ids, Tables
from settee.strategies.influence import SocialGraph

TABLE = {"Ada": {"A": 10, "B": 4}, "Bo": {"A": 2, "B": 9}, "Cy": {"A": 6, "B": 6}}


def rows(columns, *values):
    return pl.DataFrame(values, columns.split(), orient="row")


def social_graph(people=None, relations=None, activity=(1, 1, 1)):
    frames = {"people": people, "relations": relations}
    tables = Tables({name: frame for name, frame in frames.items() if frame is not None})
    return SocialGraph(
        Ids.of("person", TABLE), tables["people"], tables["relations"], np.array(activity).take
    )


def test_no_data_means_no_effect():
    effects = social_graph(
        relations=rows("person other kind", ("Ada", "Bo", "partner"))
    ).for_groups(np.array([[0, 1, NOBODY]]))
    assert set(vars(effects).values()) == {None}


def test_influence_moves_what_the_strategy_sees_but_not_satisfaction():
    swayed = decide(
        TABLE,
        "most-respected:member=Bo",
        people=rows("person assertiveness", ("Bo", 0.25)),
        relations=rows("person other strength", ("Bo", "Ada", 0.8), ("Bo", "Cy", 0.4)),
    )
    assert swayed.scores == pytest.approx(
        [9 + 0.75 * (0.8 * -5 + 0.4 * -3) / 2, 2 + 0.75 * (0.8 * 8 + 0.4 * 4) / 2]
    )
    assert swayed.ratings["Bo"] == [9, 2]
    assert swayed.satisfaction == decide(TABLE).instead(["B", "A"]).satisfaction


def test_moods_spread_to_everyone_at_once():
    picks = decide(
        TABLE,
        satisfaction={"decay": 0, "assimilation": 0},
        people=rows("person susceptibility", ("Ada", 1.0), ("Bo", 0.5)),
        relations=rows("person other strength", ("Ada", "Bo", 1.0)),
    ).instead(["A"])
    ada, bo = 4.5**2, -(3.5**2)
    assert picks[0].satisfaction == pytest.approx(
        {"Ada": ada + (bo - ada) / 2, "Bo": bo + 0.5 * (ada - bo) / 2, "Cy": 0.25}
    )


def test_a_tie_holds_both_ways_unless_each_way_has_its_row():
    people = rows("person assertiveness", ("Ada", 0.0), ("Bo", 0.0), ("Cy", 0.0))
    ties = [("Ada", "Bo", "Partner", None), ("Ada", "Cy", None, 0.2), ("Cy", "Ada", "rival", None)]
    relations = rows("person other kind strength", *ties)
    influence = social_graph(people, relations).for_groups(np.array([[0, 1, 2]])).influence[0]
    assert influence == pytest.approx(np.array([[0.45, 0.45, 0.1], [0.45, 0.55, 0], [0, 0, 1]]))


def test_weights_from_the_file_from_roles_and_from_activity():
    people = rows("person role weight", ("Ada", "child", None), ("Bo", "pet", 3.0))
    found, group = social_graph(people, activity=(10, 30, 0)), np.array([[0, 1, NOBODY]])
    assert found.for_groups(group).weights.tolist() == [[1, 3, 1]]
    assert found.for_groups(group, "roles").weights.tolist() == [[0.5, 3, 1]]
    assert found.for_groups(group, "activity").weights.tolist() == [[10, 30, 20]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"people": rows("person assertiveness", ("Ada", 3))}, "assertiveness"),
        ({"people": rows("person age", ("Ada", -1))}, "age"),
        ({"people": rows("person age", ("ada", 7))}, "'Ada'"),
        ({"people": rows("person role", ("Ada", "chlid")), "weights": "roles"}, "'child'"),
        ({"weights": "roles"}, "role column"),
        ({"weights": "activty"}, "'activity'"),
    ],
)
def test_bad_descriptions(options, message):
    with pytest.raises(SetteeError, match=message):
        decide(TABLE, **options)
