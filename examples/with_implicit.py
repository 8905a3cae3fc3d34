"""implicit's ALS under Settee's strategies. Run: python examples/with_implicit.py [DATA]

It needs `pip install implicit`. With no DATA it runs on generated ratings.
"""

import sys
from dataclasses import dataclass

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import settee
from settee.data.generated import generate
from settee.testing import check_model


@dataclass(frozen=True)
class ImplicitALS:
    factors: int = 32

    def fit(self, data, seed):
        with threadpool_limits(1, "blas"):  # implicit has threads of its own
            als = AlternatingLeastSquares(self.factors, 10.0, alpha=5.0, random_state=seed)
            als.fit(csr_matrix(data.profiles.matrix()), show_progress=False)
        return ImplicitScorer(als)


@dataclass(frozen=True)
class ImplicitScorer:
    als: AlternatingLeastSquares

    def score(self, profiles, items):
        # Folding in every profile serves members, guests and merged profiles alike.
        people = self.als.recalculate_user(np.arange(len(profiles)), csr_matrix(profiles.matrix()))
        return people @ self.als.item_factors[items].T


if __name__ == "__main__":
    data = settee.read(*sys.argv[1:] or [generate()])
    check_model(ImplicitALS(), data)
    rec = settee.fit(data, model=ImplicitALS())
    print(rec.recommend(list(data.people)[:3], k=5, strategy="least-misery"))
