"""A LensKit scorer under Settee's strategies. Run: python examples/with_lenskit.py [DATA]

It needs `pip install lenskit`. With no DATA it runs on generated ratings.
"""

import sys
from dataclasses import dataclass

import pandas as pd
from lenskit.data import ItemList, RecQuery, from_interactions_df
from lenskit.knn import ItemKNNScorer

import settee
from settee.data.generated import generate
from settee.testing import check_model


@dataclass(frozen=True)
class LensKitItemKNN:
    neighbours: int = 20

    def fit(self, data):
        rated = data.profiles.rated()
        rows = {"user_id": rated.rows, "item_id": rated.items, "rating": rated.ratings}
        scorer = ItemKNNScorer(max_nbrs=self.neighbours, min_nbrs=3, save_nbrs=500)
        scorer.train(from_interactions_df(pd.DataFrame(rows)))
        return LensKitScorer(scorer)


@dataclass(frozen=True)
class LensKitScorer:
    scorer: ItemKNNScorer
    on_scale = True  # its scores are predicted ratings

    def score(self, profiles, items):
        rated, candidates = profiles.rated(), ItemList(item_ids=items)
        # Where LensKit has no prediction it gives NaN, which Settee fills.
        return [
            self.scorer(self._query(rated, row), candidates).scores() for row in range(len(rated))
        ]

    def _query(self, rated, row):
        cells = slice(rated.starts[row], rated.starts[row + 1])
        history = ItemList(item_ids=rated.items[cells], rating=rated.ratings[cells].copy())
        return RecQuery(user_items=history)


if __name__ == "__main__":
    data = settee.read(*sys.argv[1:] or [generate()])
    check_model(LensKitItemKNN(), data)
    rec = settee.fit(data, model=LensKitItemKNN())
    print(rec.recommend(list(data.people)[:3], k=5, strategy="fairness"))
