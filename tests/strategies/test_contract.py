from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from settee.strategies import LONG_TERM, STRATEGIES, KnownRatings, OneShot, Traits, contract
from settee.strategies.contract import CHECKS, check_strategy, sample_panel

SPECS = [*STRATEGIES, LONG_TERM]


def test_there_are_29():
    assert len([rule for rule in STRATEGIES.values() if "settee." in rule.__module__]) == 29


@pytest.mark.parametrize("check", CHECKS)
@settings(max_examples=10)
@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(1, 12), st.integers(1, 6))
def test_each_declared_property_holds(check, seed, members, items, k):
    panel = sample_panel(np.random.default_rng(seed), members, items)
    assert [spec for spec in SPECS if not check(STRATEGIES.parse(spec), panel, k)] == []


@pytest.mark.slow
@pytest.mark.parametrize("spec", SPECS)
def test_the_public_contract(spec):
    check_strategy(spec)


@pytest.mark.parametrize("name", STRATEGIES)
def test_weights_and_the_past_matter_where_declared(name):
    rule, panel = STRATEGIES.parse(name), sample_panel(np.random.default_rng(0), 4, 30)
    lists = rule.select(panel, 5).items.tolist()
    level = replace(panel, weights=np.ones_like(panel.weights))
    assert (rule.select(level, 5).items.tolist() != lists) == rule.traits.weighted
    fresh = replace(panel, past=None)
    assert (rule.select(fresh, 5).items.tolist() != lists) == rule.traits.remembers


@pytest.mark.parametrize("spec", SPECS)
def test_a_long_single_precision_batch_equals_its_groups_one_by_one(spec):
    rng = np.random.default_rng(1)
    panel = sample_panel(rng, 4, 700)
    panel = replace(
        panel, opinions=KnownRatings(rng.uniform(1, 10, (8, 4, 700)).astype(np.float32))
    )
    panel.allowed[2, 3:] = False
    assert contract.well_formed(STRATEGIES.parse(spec), panel, 5)
    assert contract.batches(STRATEGIES.parse(spec), panel, 5)


@pytest.mark.parametrize(
    ("merit", "traits", "complaint"),
    [
        (lambda panel: panel.scores[:, 0], Traits(), "anonymous"),
        (lambda panel: panel.total(), Traits(), "weighted"),
        (lambda panel: -panel.scores.min(axis=1), Traits(pareto=True), "pareto"),
        (lambda panel: panel.scores.min(axis=1) * np.nan, Traits(), "finite"),
        (lambda panel: panel.scores.min(axis=1) - panel.scores.mean((0, 1)), Traits(), "block"),
    ],
)
def test_a_broken_strategy_is_caught(merit, traits, complaint):
    members = {"merit": lambda self, panel: merit(panel), "traits": traits}
    broken = dataclass(frozen=True)(type("Broken", (OneShot,), members))
    with pytest.raises(AssertionError, match=complaint):
        check_strategy(broken())
