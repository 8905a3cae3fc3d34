"""The smallest model: two methods, and no subclass. Run: python examples/own_model.py"""

import settee
from settee.data.generated import generate
from settee.testing import check_model


class Newest:
    """Everyone prefers recent films."""

    def fit(self, data):
        self.years = data.catalogue["year"].to_numpy()

    def score(self, profiles, items):
        return [self.years[items]] * len(profiles)


if __name__ == "__main__":
    data = settee.read(generate())
    check_model(Newest(), data)
    print(settee.fit(data, model=Newest()).recommend(["1", "2", "3"], k=5))
