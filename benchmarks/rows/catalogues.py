"""The default on large catalogues, where it scores only a shortlist. The ratings are generated."""

from functools import partial

import numpy as np

from benchmarks.harness import Row, Shape, Side, Work
from benchmarks.rows.scaling import saved

_PEOPLE, _RATINGS = 45_000, 450_000
_GROUPS, _BATCH = 50, 1000
_EVERY_ITEM = 101  # a list this long is chosen without a shortlist


def _recommender(shape: Shape, items: int):
    """The same number of people and ratings, over this many items."""
    import settee
    from settee.data import build
    from settee.data.generated import generate

    path = shape.folder / f"{items}.settee"
    if not path.exists():
        settee.fit(build(generate(_PEOPLE, items, _RATINGS))).save(path)
    return settee.load(path)


def answers(shape: Shape, items: int = 300_000, k: int = 10, among: int | None = None) -> Work:
    rec, rng = _recommender(shape, items), np.random.default_rng(0)
    groups = [(rng.choice(_PEOPLE, 4, replace=False) + 1).tolist() for _ in range(_GROUPS)]
    listed = among and (rng.choice(items, among, replace=False) + 1).tolist()
    return Work(
        lambda: [rec.recommend(group, k, among=listed).items[:10] for group in groups],
        lambda lists: np.array(lists, int),
    )


def batch(shape: Shape, k: int = 10, count: int = _BATCH) -> Work:
    import settee

    rec, groups = settee.load(saved(shape)), shape.groups(count).astype(str).tolist()

    def top_ten(picks):
        return picks.filter(picks["rank"] <= 10)["item"].cast(int).to_numpy().reshape(-1, 10)

    return Work(lambda: rec.recommend_many(groups, k), top_ten, (count, _BATCH))


def _holds_top_ten(ours: np.ndarray, exact: np.ndarray) -> tuple[bool, str]:
    share = (exact[:, :, None] == ours[: len(exact), None]).any(axis=2).mean()
    return bool(share >= 0.95), f"{share:.1%} of the exact top ten"


def _exact(work) -> tuple[Side]:
    return (Side("every item scored", work, peer=False),)


_SMALLER = (Side("30,000 items", partial(answers, items=30_000), peer=False),)
ROWS = [
    Row("catalogue-growth", answers, _SMALLER, {"300k": 1 / 2.5}),
    Row("catalogue-twenty", partial(answers, among=20), _SMALLER, {"300k": 1}),
    Row(
        "catalogue-shortlist",
        answers,
        _exact(partial(answers, k=_EVERY_ITEM)),
        {"300k": None},
        _holds_top_ten,
    ),
    Row(
        "catalogue-groups",
        batch,
        _exact(partial(batch, k=_EVERY_ITEM, count=200)),
        {"sparse": 5},
        _holds_top_ten,
    ),
]
