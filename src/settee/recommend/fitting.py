"""`settee.fit` and `settee.load`."""

from dataclasses import replace

from settee import bundle
from settee.data import Dataset
from settee.models import Model
from settee.models.default.ranker import known_choices
from settee.recommend.approaches import check_approach
from settee.recommend.recommender import Recommender
from settee.support.errors import SetteeError, check_seed
from settee.support.files import StrPath


def fit(
    data: Dataset,
    *,
    model: str | Model = "auto",
    approach: str = "auto",
    validation: object = None,
    seed: int = 0,
) -> Recommender:
    """Fit `model` to `data`, ready to recommend for groups by `approach`.

    `validation` is a `group,item` table of held-out choices for the learned ranker.
    """
    if not isinstance(data, Dataset):
        raise SetteeError(f"fit takes a Dataset, not a {type(data).__name__}: use settee.read.")
    if not len(data.items):
        raise SetteeError("This data has no items. It needs ratings, or at least a catalogue.")
    check_approach(approach)
    check_seed(seed)
    if validation is not None:
        data = _with_validation(data, validation)
        known_choices(data)  # an unknown group is refused now, not after the fit
    rec = Recommender.fit(data, model, approach, int(seed))
    if validation is not None and rec.ranker is None:
        unused = 'The validation rows were not used: only the approach "learned" reads them.'
        return replace(rec, fit_notes=(*rec.fit_notes, unused))
    return rec


def load(path: StrPath) -> Recommender:
    """A saved Recommender. Its arrays are memory-mapped, so processes share them."""
    rec = bundle.read(path)
    if not isinstance(rec, Recommender):
        raise SetteeError(f"{path} does not hold a Recommender.")
    if isinstance(rec.scorer, bundle.Outdated):
        rec = rec.refit(rec.data)
    elif isinstance(rec.ranker, bundle.Outdated):
        rec = replace(rec, ranker=None).using(rec.asked_approach)
    else:
        return rec.with_data(rec.data) if rec.fitted_items < len(rec.data.items) else rec
    refitted = (
        "This model was saved with other features than this version of Settee has, so it was "
        "fitted again from the data that it holds. Save it again to skip that wait."
    )
    return replace(rec, fit_notes=(*rec.fit_notes, refitted))


def _with_validation(data: Dataset, validation: object) -> Dataset:
    from settee.ingest import read_tables

    rows = read_tables(history=validation)["history"].select("group", "item")
    return replace(data, frames={**data.frames, "validation": rows})
