import numpy as np
import pytest
from hypothesis import given

from settee import decide
from settee.strategies import LONG_TERM, STRATEGIES
from tests.strategies.reference import Reference
from tests.strategies.tables import situations

SPECS = [
    *(name for name in STRATEGIES if name != "footrule"),
    LONG_TERM,
    "consensus:relevance=0.5,disagreement=variance",
    "fairness:turns=cyclic,ties=first",
    "gfar:top=3",
    "most-respected:member=u0",
    "siaa:recency=0.8",
    "ef-greedy:top=2",
    "weakly-support-grumpiest:base=average",
]


@given(situations())
def test_every_rule_agrees_with_its_plain_form(situation):
    reference = Reference(**situation)
    for spec in SPECS:
        assert decide(strategy=spec, **situation).items == reference.run(spec), spec


@given(situations())
def test_footrule_finds_a_closest_order(situation):
    reference = Reference(**situation)
    order = decide(strategy="footrule", **situation | {"k": None}).items
    distance = sum(reference.distance(item, place) for place, item in enumerate(order))
    assert distance == reference.least_footrule()


@pytest.mark.slow
@pytest.mark.parametrize("levels", [3, 10, 1000])
@pytest.mark.parametrize("spec", SPECS)
def test_short_cuts_on_long_tables_change_nothing(spec, levels):
    """Long enough for the scans, the bets and the early end of Copeland's league to come in."""
    quadratic = spec.startswith(("copeland", "borda", "plurality", "sp-", "strongly", "weakly"))
    ratings = np.random.default_rng(levels).integers(levels, size=(3, 90 if quadratic else 530))
    table = {f"u{u}": {f"i{i}": int(x) for i, x in enumerate(row)} for u, row in enumerate(ratings)}
    situation = {"table": table, "scale": (0, levels - 1), "k": 3, "past": [["i5"], ["i1", "i7"]]}
    assert decide(strategy=spec, **situation).items == Reference(**situation).run(spec)
