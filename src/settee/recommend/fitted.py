"""The state that a request reads: the data, the fitted scorers, and indexes built on first use."""

from dataclasses import dataclass

import polars as pl

from settee.catalogue.names import ItemNames
from settee.data import Dataset
from settee.models import MODELS, Scorer, fallback_ratings
from settee.models.base import PaddedScorer
from settee.models.default.ranker import Ranker
from settee.models.group_models import GroupModelScorer
from settee.recommend.approaches import Scorers
from settee.recommend.indexes import ItemIndexes
from settee.recommend.known_ratings import KnownRatingsScorer, Missing
from settee.strategies.influence import SocialGraph
from settee.support.arrays import Floats
from settee.support.lazy import lazy
from settee.viewing import Schedule
from settee.viewing.households import Logins, add_logins


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """A Dataset with its fitted scorers. `Recommender` adds the calls that users make."""

    data: Dataset
    model: str
    scorer: Scorer
    fitted_items: int
    seed: int
    asked_approach: str = "auto"
    ranker: Ranker | None = None
    fit_notes: tuple[str, ...] = ()
    rater: Scorer | None = None  # None until ratings are first needed

    @property
    def approach(self) -> str:
        """The approach in use: what `auto` chose, if it was left to choose."""
        if self.asked_approach != "auto":
            return self.asked_approach
        if self.ranker is not None or self.is_group_model:
            return "learned"
        return "members+history" if len(self.data.history) else "members"

    @property
    def is_group_model(self) -> bool:
        """Whether the model scores whole groups, and so takes the place of the learned ranker."""
        return isinstance(self.scorer, GroupModelScorer)

    @property
    def missing(self) -> Missing | None:
        """How a table of known ratings treats an empty cell. None for a model."""
        scorer = self.scorer.scorer if isinstance(self.scorer, PaddedScorer) else self.scorer
        return scorer.missing if isinstance(scorer, KnownRatingsScorer) else None

    @property
    def scorers(self) -> Scorers:
        ranker = self.scorer.ranker if isinstance(self.scorer, GroupModelScorer) else self.ranker
        in_use = ranker if self.approach == "learned" else None
        return Scorers(self.scorer, lambda: self.rating_predictor, in_use)

    @lazy
    def rating_predictor(self) -> Scorer:
        """The scorer itself if it predicts ratings, else a fallback fitted on first use."""
        return self.rater or fallback_ratings(self.data, self.scorer)

    @lazy
    def popularity(self) -> Scorer:
        """Ranks for a group that has no voice: no history, under the `history` approach."""
        return MODELS.parse("popular").fit(self.data)

    @property
    def is_default(self) -> bool:
        return self.model.partition(":")[0] == "auto"

    @lazy
    def indexes(self) -> ItemIndexes:
        return ItemIndexes(self.data, self.scorer)

    @property
    def item_names(self) -> ItemNames:
        return self.indexes.names

    @property
    def age_limits(self) -> Floats | None:
        return self.indexes.age_limits

    @lazy
    def social_graph(self) -> SocialGraph:
        return SocialGraph.of(self.data)

    @lazy
    def watchlists(self) -> pl.DataFrame:
        return self._encode_pairs("watchlist")

    @lazy
    def blocked(self) -> pl.DataFrame:
        return self._encode_pairs("blocked")

    def share_indexes(self, later: "FittedModel") -> None:
        """Give `later`, whose data extends this data, the indexes that still hold for it."""
        old, new, built, shared = self.data, later.data, vars(self), vars(later)

        def same(*tables: str) -> bool:
            return all(old.frames.get(name) is new.frames.get(name) for name in tables)

        shared["indexes"] = self.indexes.extended(new, later.scorer)
        for name, table in (
            ("schedule", "guide"),
            ("watchlists", "watchlist"),
            ("blocked", "blocked"),
        ):
            if name in built and same(table) and old.items is new.items:
                shared[name] = built[name]
        if "social_graph" in built and same("people", "relations") and old.people is new.people:
            shared["social_graph"] = self.social_graph.with_ratings(new)
        if "households" in built and "views" in old.frames:
            added = new.frames["views"][len(old.frames["views"]) :]
            shared["households"] = add_logins(self.households, added)

    def _encode_pairs(self, table: str) -> pl.DataFrame:
        """A table of person and item, as numbers."""
        rows, people, items = self.data.table(table), self.data.people, self.data.items
        pairs = {"person": people.encode(rows["person"]), "item": items.encode(rows["item"])}
        return pl.DataFrame(pairs).filter(pl.all_horizontal(pl.all() >= 0))

    @lazy
    def households(self) -> Logins:
        return add_logins({}, self.data.table("views"))

    @lazy
    def schedule(self) -> Schedule:
        return Schedule.of(self.data)
