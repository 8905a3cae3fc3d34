"""A guest's own export, as votes."""

from settee.data import Dataset
from settee.ingest import read_upload
from settee.service.rooms.room import Vote
from settee.support.errors import SetteeError


def imported_votes(content: bytes, file: str, guest: str, data: Dataset) -> tuple[list[Vote], int]:
    """The votes, and how many of the export's rows were of no use."""
    tables, scale = read_upload(content, file, data, guest), data.scale
    votes = [
        Vote(item, "imported", None if rating is None else (rating - scale.low) / scale.span)
        for item, rating in tables["ratings"].select("item", "rating").rows()
    ]
    if not votes:
        raise SetteeError("None of the titles in that file is in this catalogue.")
    return votes, sum(tables.report.skipped.values())
