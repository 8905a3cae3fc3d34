"""Viewing logs and TV guides: who watched what with whom, and what is on."""

from settee.viewing.cleaning import describe_series
from settee.viewing.ratings import derive_ratings
from settee.viewing.schedule import Schedule
from settee.viewing.times import parse_time, to_utc
from settee.viewing.updates import add_views
from settee.viewing.xmltv import read_xmltv

__all__ = [
    "Schedule",
    "add_views",
    "derive_ratings",
    "describe_series",
    "parse_time",
    "read_xmltv",
    "to_utc",
]
