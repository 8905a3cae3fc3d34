"""The database: the journal of written rows, and the current model."""

from settee.service.store.database import UNAVAILABLE, Database

__all__ = ["UNAVAILABLE", "Database"]
