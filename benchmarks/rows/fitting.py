"""`settee.fit` against the fastest library for each model. Reading the data is not timed."""

import numpy as np

from benchmarks.harness import Row, Shape, Side, Work, within

CHECKED = 200  # people, or items, whose answers are compared
ALS = {"factors": 64, "iterations": 15, "regularization": 20.0, "alpha": 5.0}
EASE_RIDGE = 250.0


def _fit(shape: Shape, model: str, answer=lambda rec: ()) -> Work:
    import settee

    data = shape.dataset()
    return Work(lambda: settee.fit(data, model=model), answer)


def _scores(rec) -> np.ndarray:
    return rec.scorer.score(rec.data.profiles.take(np.arange(len(rec.data.people))[:CHECKED]))


def ones(shape: Shape):
    return shape.matrix(np.ones(len(shape.ratings["item"])))


def frame(shape: Shape, person: str, item: str):
    import pandas as pd

    return pd.DataFrame(shape.ratings).rename(columns={"person": person, "item": item})


def lenskit_data(shape: Shape):
    from lenskit.data import from_interactions_df

    return from_interactions_df(frame(shape, "user_id", "item_id"))


def _largest(rows, k: int) -> np.ndarray:
    """Each row's k largest positive values, then zeros. With ties, whose they are may vary."""
    padded = (np.append(row.clip(min=0), np.zeros(k)) for row in rows)
    return np.array([np.sort(row)[::-1][:k] for row in padded])


def _others(similar) -> list[np.ndarray]:
    similar = similar.tocsr()
    rows = (similar[[row]] for row in range(min(CHECKED, similar.shape[0])))
    return [row.data[row.indices != number] for number, row in enumerate(rows)]


def _similaripy(shape: Shape, matrix, k: int, most: int | None = None) -> Work:
    from similaripy import cosine

    height = matrix.shape[0]
    rows = np.arange(most, dtype=np.int32) if most else None
    return Work(
        # It counts each row among its own neighbours.
        lambda: cosine(matrix, k=k + 1, target_rows=rows, verbose=False, num_threads=shape.threads),
        lambda similar: _largest(_others(similar), k),
        (most or height, height),
    )


def user_knn(shape: Shape) -> Work:
    from settee.models.linalg.neighbours import unpack

    def similarities(rec):
        return _largest(unpack(rec.scorer.fixed[:CHECKED])[1], 50)

    return _fit(shape, "user-knn:neighbours=fixed,k=50", similarities)


def similaripy_users(shape: Shape) -> Work:
    person, rating = shape.ratings["person"], shape.ratings["rating"]
    means = np.bincount(person, rating) / np.bincount(person)
    return _similaripy(
        shape, shape.matrix(rating - means[person]), 50, 10_000 if shape.name == "10m" else None
    )


def item_knn(shape: Shape) -> Work:
    return _fit(shape, "item-knn:k=100", lambda rec: _largest(_others(rec.scorer.similar.T), 100))


def similaripy_items(shape: Shape) -> Work:
    return _similaripy(shape, ones(shape).T.tocsr(), 100)


def _confidence(shape: Shape):
    """What Settee's als makes of the ratings."""
    low, high = shape.scale
    strength = ((shape.ratings["rating"] - low) / (high - low)).clip(0.05, 1)
    return shape.matrix(1 + ALS["alpha"] * strength)


def _error(shape: Shape, scores: np.ndarray) -> list[float]:
    """Factors from two random starts differ, so compare how well they solve the same problem."""
    confidence = _confidence(shape)[:CHECKED].toarray()
    return [(confidence.clip(min=1) * ((confidence > 0) - scores) ** 2).sum()]


def _fits_as_well(ours: np.ndarray, theirs: np.ndarray) -> tuple[bool, str]:
    ratio = ours[0] / theirs[0]
    return abs(ratio - 1) < 0.05, f"{ratio:.3f} of its weighted error"


def als(shape: Shape) -> Work:
    options = ",".join(f"{option}={value}" for option, value in ALS.items())
    return _fit(shape, f"als:{options}", lambda rec: _error(shape, _scores(rec)))


def implicit_als(shape: Shape) -> Work:
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    threadpool_limits(1, "blas")  # as implicit asks: it has threads of its own
    confidence = _confidence(shape)
    options = ALS | {"alpha": 1.0, "num_threads": shape.threads, "random_state": 0}

    def fit():
        model = AlternatingLeastSquares(**options)
        model.fit(confidence, show_progress=False)
        return model

    return Work(fit, lambda m: _error(shape, m.user_factors[:CHECKED] @ m.item_factors.T))


def ease(shape: Shape) -> Work:
    return _fit(shape, f"ease:regularization={EASE_RIDGE}", _scores)


def lenskit_ease(shape: Shape) -> Work:
    from lenskit.knn.ease import EASEScorer

    data = lenskit_data(shape)

    def fit():
        model = EASEScorer(regularization=EASE_RIDGE)
        model.train(data)
        return model

    return Work(fit, lambda model: ones(shape)[:CHECKED] @ model.weights)


def grouprec_ease(shape: Shape) -> Work:
    from grouprec.backends import EASE
    from grouprec.data import Dataset

    data = Dataset(frame(shape, "user", "item"))
    return Work(lambda: EASE(EASE_RIDGE).fit(data), lambda m: m.score(data.users[:CHECKED]))


def _held_out(shape: Shape) -> tuple[Shape, dict[str, np.ndarray]]:
    is_test = np.random.default_rng(0).random(len(shape.ratings["item"])) < 0.2
    is_test[np.unique(shape.ratings["person"], return_index=True)[1]] = False
    train = Shape(shape.name, shape.folder)
    vars(train).update(size=shape.size, ratings={k: v[~is_test] for k, v in shape.ratings.items()})
    return train, {column: values[is_test] for column, values in shape.ratings.items()}


def _rmse(predicted, test: dict[str, np.ndarray]) -> list[float]:
    return [np.sqrt(np.mean((np.asarray(predicted) - test["rating"]) ** 2))]


def biased_mf(shape: Shape) -> Work:
    train, test = _held_out(shape)
    people, items = test["person"].tolist(), test["item"].tolist()
    return _fit(train, "biased-mf", lambda rec: _rmse(rec.predict(people, items), test))


def surprise_svd(shape: Shape) -> Work:
    from surprise import SVD, Dataset, Reader

    train, test = _held_out(shape)
    rows = frame(train, "person", "item")[["person", "item", "rating"]]
    data = Dataset.load_from_df(rows, Reader(rating_scale=shape.scale)).build_full_trainset()
    pairs = list(zip(test["person"].tolist(), test["item"].tolist(), strict=True))
    return Work(
        lambda: SVD(n_factors=31, random_state=0).fit(data),
        lambda model: _rmse([model.predict(*pair).est for pair in pairs], test),
    )


def _no_less_accurate(ours: np.ndarray, theirs: np.ndarray) -> tuple[bool, str]:
    return ours[0] <= theirs[0] * 1.01, f"held-out RMSE {ours[0]:.3f} against {theirs[0]:.3f}"


def default(shape: Shape) -> Work:
    return _fit(shape, "auto")


def targets(at_a_million: float, *without: str) -> dict[str, float | None]:
    """The stated ratio on a million ratings, and no slower than the peer on the larger shapes."""
    small = dict.fromkeys(("5x20", "ml-latest-small", "tv"))
    shapes = small | {"1m": at_a_million, "10m": 1, "sparse": 1}
    return {shape: target for shape, target in shapes.items() if shape not in without}


ROWS = [
    Row(
        "fit-user-knn", user_knn, (Side("similaripy", similaripy_users),), targets(3), within(1e-4)
    ),
    Row(
        "fit-item-knn",
        item_knn,
        (Side("similaripy", similaripy_items),),
        dict.fromkeys(targets(2), 2) | {"5x20": None},
        within(1e-4),
    ),
    Row("fit-als", als, (Side("implicit", implicit_als),), targets(3), _fits_as_well),
    # Nobody's EASE holds the sparse shape's 100,000 x 100,000 weights.
    Row(
        "fit-ease",
        ease,
        (
            Side("LensKit", lenskit_ease, skips=("ml-latest-small",)),
            Side("grouprec", grouprec_ease),
        ),
        targets(5, "sparse"),
        within(1e-3),
    ),
    Row(
        "fit-biased-mf",
        biased_mf,
        (Side("Surprise", surprise_svd),),
        dict.fromkeys(("ml-latest-small", "1m")),
        _no_less_accurate,
    ),
    Row(
        "fit-default",
        default,
        (),
        dict.fromkeys(("5x20", "1m", "10m", "sparse")),
        megabytes={"10m": 4000},
    ),
]
