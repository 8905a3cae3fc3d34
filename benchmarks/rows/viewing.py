"""The TV study beside Surprise, and how the import of a log grows. The panel is simulated."""

from functools import partial

import numpy as np

from benchmarks.harness import Row, Side, Work


def panel(shape, homes):
    from settee.datasets.simulation import simulate
    from settee.ingest import write_tables

    write_tables(simulate(homes), shape.folder / f"panel-{homes}")
    return shape.folder / f"panel-{homes}"


def study(shape):
    """From the raw logs to the precision of all 13 pipelines, popularity and the default."""
    import settee

    folder = panel(shape, 1000)
    save_pipeline(settee.read(folder), shape.folder / "pipeline.npz")
    return Work(lambda: str(settee.evaluate(settee.read(folder), "tv")))


def save_pipeline(data, path):
    """Surprise is handed CF-Avg's ratings ready-made, and is asked for each prediction once."""
    from settee.evaluation.protocols.tv.split import LogSplit, paper_ratings

    split = LogSplit.of(data, 0.2)
    past, offers = paper_ratings(split.past), split.offers
    numbers = past.people.numbers
    members = [[numbers.get(name, -1) for name in names] for names in offers.groups.values()]
    wanted = {
        (person, item)
        for group, on_air in zip(offers.group.tolist(), offers.on_air.tolist(), strict=True)
        for person in members[group]
        for item in on_air
    }
    rows = {"person": past.ratings.who, "item": past.ratings.item, "rating": past.ratings.rating}
    np.savez(path, **rows, wanted=sorted(wanted))


def surprise_pipeline(shape):
    import pandas as pd
    from surprise import Dataset, KNNWithMeans, Reader

    saved = dict(np.load(shape.folder / "pipeline.npz"))
    wanted = saved.pop("wanted").tolist()
    ratings = Dataset.load_from_df(pd.DataFrame(saved), Reader(rating_scale=(0, 1)))
    train = ratings.build_full_trainset()

    def run():
        knn = KNNWithMeans(k=50, sim_options={"name": "pearson"}, verbose=False).fit(train)
        return [knn.predict(person, item).est for person, item in wanted]

    return Work(run)


def importing(homes, shape):
    import settee
    from settee.ingest import write_tables

    folder = panel(shape, homes)
    return Work(lambda: write_tables(settee.read(folder), shape.folder / "imported"))


ROWS = [
    Row(
        "tv-study",
        study,
        (Side("Surprise", surprise_pipeline),),
        {"1,000 homes": 1},
        megabytes={"1,000 homes": 2000},
    ),
    # Ten times the log may take twelve times as long.
    Row(
        "import-log",
        partial(importing, 1000),
        (Side("100 homes", partial(importing, 100), peer=False),),
        {"1,000 homes": 1 / 12},
    ),
]
