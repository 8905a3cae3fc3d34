"""Strategies alone: each side starts from the same generated scores."""

from functools import partial

import numpy as np

from benchmarks.harness import Row, Side, Work, within

K, GROUPS, BLOCK, PEER_GROUPS = 10, 2048, 128, 128
ITEMS = 3706

# Each of grouprec's aggregators with its options, by the spec that defines the same rule.
SAME = {
    "additive": ("ADD", {}),
    "average": ("AVG", {}),
    "multiplicative": ("MUL", {}),
    "least-misery": ("LMS", {}),
    "most-pleasure": ("MPL", {}),
    "average-without-misery:threshold=2.5": ("AVGNM", {"threshold": 2.5}),
    "borda": ("BDC", {}),
    "fairness:turns=cyclic,ties=first": ("FAI", {}),
    "gfar": ("GFAR", {}),
    "ep-fuzzda": ("EPFuzzDA", {}),
    "greedy-lm": ("GreedyLM", {}),
    "greedy-var": ("PAR", {}),
    "sp-greedy": ("SPGreedy", {"delta": 3 / ITEMS}),
    "ltp": ("LTP", {}),
    "sdaa": ("SDAA", {"avoid_repeats": True}),
    "siaa": ("SIAA", {"avoid_repeats": True, "b": 0.2}),
}
REMEMBERING = "ltp", "sdaa", "siaa"  # these are timed and compared over two evenings
ONLY_OURS = (
    *("approval", "consensus", "copeland", "ef-greedy", "footrule", "median", "most-respected"),
    *("plurality", "satisfaction-weighted", "seq-pav", "xpo"),
    *("strongly-support-grumpiest", "weakly-support-grumpiest"),
)


def ratings(groups, members, items):
    """Like predictions: an item's own quality, and each member's taste."""
    noise = np.random.default_rng(0).standard_normal((groups, members + 1, items), np.float32)
    return 3.5 + 0.4 * noise[:, :1] + 0.5 * noise[:, 1:]


def ours(spec, shape, groups=GROUPS, items=ITEMS, evenings=1):
    from settee.data import Scale
    from settee.evaluation.protocols.sequence.seasons import play
    from settee.strategies import STRATEGIES, Panel
    from settee.support.threads import in_parallel

    strategy = STRATEGIES.parse(spec)
    blocks = np.split(ratings(groups, 4, items), groups // min(groups // 4, BLOCK))

    def lists(block):
        panel = Panel.of(block, Scale(1, 5))
        if evenings > 1:
            panel = play(panel, strategy, evenings - 1, K)
        return strategy.select(panel, K).items

    return Work(lambda: list(in_parallel(lists, blocks)), np.concatenate)


def grouprec(spec, shape, evenings):
    from grouprec import aggregators

    name, options = SAME[spec]
    tables = ratings(PEER_GROUPS, 4, ITEMS).astype(float)

    def lists(table):
        aggregator = aggregators.get(name, **options)
        return [aggregator.aggregate(table, K) for _ in range(evenings)][-1]

    return Work(lambda: list(map(lists, tables)), np.array, (PEER_GROUPS, GROUPS))


def beside_grouprec(spec):
    evenings = 2 if spec in REMEMBERING else 1
    return Row(
        f"strategy-{spec.partition(':')[0]}",
        partial(ours, spec, evenings=evenings),
        (Side("grouprec", partial(grouprec, spec, evenings=evenings)),),
        {"4x3706": 2.0},
        # Settee ties what differs by single-precision rounding, which now and then swaps two picks.
        agree=within(0, share=0.98),
        family=("strategies", 5),
    )


def beside_average(spec):
    size = {"groups": 208, "items": 10_000}
    average = Side("Settee's average", partial(ours, "average", **size), peer=False)
    name = f"cost-{spec.partition(':')[0]}"
    return Row(name, partial(ours, spec, **size), (average,), {"4x10000": 1 / 100})


def ballots():
    return np.random.default_rng(0).random((5, 2000))


def copeland(shape):
    import settee

    items = list(map(str, range(2000)))
    table = {n: dict(zip(items, row, strict=True)) for n, row in enumerate(ballots().tolist())}

    def by_item(picks):
        return np.array(picks.scores)[np.argsort(np.array(picks.items, int))]

    return Work(lambda: settee.decide(table, "copeland"), by_item)


def pref_voting(shape):
    from pref_voting.profiles import Profile

    rankings = np.argsort(-ballots(), axis=1).tolist()
    return Work(
        lambda: Profile(rankings).copeland_scores(),
        lambda scores: np.array([scores[item] for item in sorted(scores)]),
    )


ROWS = [
    *map(beside_grouprec, SAME),
    Row("copeland", copeland, (Side("pref_voting", pref_voting),), {"5x2000": 500.0}, within(0)),
    *(beside_average(spec) for spec in (*SAME, *ONLY_OURS) if spec != "average"),
]
