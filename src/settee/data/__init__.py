"""The Dataset and its parts. Ids are text in `Tables`, and integers from `Dataset` on."""

from settee.data.build import build, check_spellings, extend
from settee.data.dataset import Dataset
from settee.data.events import NO_TIME, Events
from settee.data.groups import Groups, Membership
from settee.data.ids import Ids, as_id
from settee.data.profiles import NOBODY, Profiles
from settee.data.report import ReadReport
from settee.data.scale import Scale
from settee.data.tables import SCHEMAS, TIME, Feedback, Tables, merge_rows

__all__ = [
    "NOBODY",
    "NO_TIME",
    "SCHEMAS",
    "TIME",
    "Dataset",
    "Events",
    "Feedback",
    "Groups",
    "Ids",
    "Membership",
    "Profiles",
    "ReadReport",
    "Scale",
    "Tables",
    "as_id",
    "build",
    "check_spellings",
    "extend",
    "merge_rows",
]
