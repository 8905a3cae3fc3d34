"""What the service keeps: the rows sent to it, the current model, and the rooms."""

from settee.service.store.database import UNAVAILABLE, Database

__all__ = ["UNAVAILABLE", "Database"]
