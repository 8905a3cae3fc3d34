"""The HTTP API and the pages for phones, over one Recommender and one database."""

from settee.service.app import create_app
from settee.service.settings import Settings

__all__ = ["Settings", "create_app"]
