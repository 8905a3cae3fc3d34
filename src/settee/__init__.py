"""Settee, a group recommender: what should we watch together?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from settee.data import Dataset as Dataset
    from settee.evaluation import Report as Report
    from settee.evaluation import evaluate as evaluate
    from settee.ingest import read as read
    from settee.recommend import Recommender as Recommender
    from settee.recommend import RecommendOptions as RecommendOptions
    from settee.recommend import decide as decide
    from settee.recommend import fit as fit
    from settee.recommend import load as load
    from settee.results import Picks as Picks
    from settee.support.errors import SetteeError as SetteeError

__version__ = "0.2.0"

# Each name is imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "Dataset": "data",
    "Picks": "results",
    "RecommendOptions": "recommend",
    "Recommender": "recommend",
    "Report": "evaluation",
    "SetteeError": "support.errors",
    "decide": "recommend",
    "evaluate": "evaluation",
    "fit": "recommend",
    "load": "recommend",
    "read": "ingest",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'settee' has no attribute {name!r}")
    return getattr(import_module(f"settee.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
