"""The top ten by average for 1,000 groups of four, leaving out what any member has rated."""

import numpy as np

from benchmarks.harness import Row, Shape, Side, Work, within
from benchmarks.rows import fitting

GROUPS, K = 1000, 10
_PEER_CELLS = 40_000_000  # ratings x groups that LensKit is timed on; it reads them all each time


def _padded(scores) -> np.ndarray:
    return np.append(scores, np.zeros(K - len(scores)))


def _batch(shape: Shape, model: str, count: int = GROUPS) -> Work:
    import settee

    rec = settee.fit(shape.dataset(), model=model)
    groups = {str(n): list(map(str, members)) for n, members in enumerate(shape.groups(count))}

    def scores(picks):
        table = np.zeros((count, K))
        table[picks["group"].cast(int), picks["rank"] - 1] = picks["score"]
        return table

    return Work(lambda: rec.recommend_many(groups, K), scores)


def user_knn(shape: Shape) -> Work:
    return _batch(shape, "user-knn:k=50")


def lenskit_user_knn(shape: Shape) -> Work:
    from lenskit.data import ItemList, RecQuery
    from lenskit.knn import UserKNNScorer

    data, ratings = fitting.lenskit_data(shape), shape.matrix()
    model = UserKNNScorer(max_nbrs=50)
    model.train(data)
    everything = ItemList(item_nums=np.arange(data.item_count), vocabulary=data.items)
    groups = shape.groups(min(max(_PEER_CELLS // ratings.nnz, 10), 100))
    rows = {person: data.user_row(person) for person in np.unique(groups).tolist()}

    def best(members: list[int]) -> np.ndarray:
        total = np.zeros(data.item_count)
        for person in members:
            query = RecQuery(user_id=person, user_items=rows[person])
            scores = model(query, everything).scores()
            total += np.nan_to_num(scores, nan=model.user_means[person])
            total[ratings.indices[ratings.indptr[person] : ratings.indptr[person + 1]]] = -np.inf
        top = np.sort(np.partition(total, -K)[-K:])[::-1] / len(members)
        return _padded(top[np.isfinite(top)])

    return Work(lambda: [best(g) for g in groups.tolist()], np.array, (len(groups), GROUPS))


def ease(shape: Shape) -> Work:
    return _batch(shape, f"ease:regularization={fitting.EASE_RIDGE}")


def grouprec_ease(shape: Shape) -> Work:
    from grouprec.aggregators import AverageAggregator
    from grouprec.backends import EASE
    from grouprec.data import Dataset
    from grouprec.pipeline import GroupRecommender

    rec = GroupRecommender(EASE(fitting.EASE_RIDGE), AverageAggregator())
    rec.fit(Dataset(fitting.frame(shape, "user", "item")))
    rated = shape.matrix()
    groups = shape.groups(GROUPS if shape.size[1] < 5000 else 200).tolist()
    seen = [np.unique(rated[members].indices).tolist() for members in groups]

    def scores(lists):
        return [_padded(rec.group_scores(g)[best]) for g, best in zip(groups, lists, strict=True)]

    return Work(
        lambda: [rec.recommend(g, K, exclude=items) for g, items in zip(groups, seen, strict=True)],
        scores,
        (len(groups), GROUPS),
    )


def default(shape: Shape) -> Work:
    return _batch(shape, "auto")


def _threads(name: str, ours, shape: str = "1m") -> Row:
    one = Side("one thread", ours, peer=False, threads=1)
    return Row(f"threads-{name}", ours, (one,), {shape: 1.7}, within(0))


_GROUPREC = (Side("grouprec", grouprec_ease),)
ROWS = [
    # Where two neighbours are equally similar, LensKit's choice between them is not Settee's.
    Row(
        "groups-user-knn",
        user_knn,
        (Side("LensKit", lenskit_user_knn),),
        fitting.targets(30),
        within(1e-4, share=0.99),
        megabytes={"1m": 400},
    ),
    Row("groups-ease", ease, _GROUPREC, fitting.targets(10, "sparse"), within(1e-4)),
    Row("groups-default", default, _GROUPREC, {"1m": 2}),
    _threads("user-knn", user_knn),
    _threads("default", lambda shape: _batch(shape, "auto", 5 * GROUPS)),
    _threads("fit-als", fitting.als, "10m"),
]
