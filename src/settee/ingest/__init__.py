"""Reads the files that people have into a Dataset, and writes tidy files.

discovery finds files -> formats makes each a RawTable -> schema infers a ReadPlan and applies it
(sources has the exports) -> merge puts the ParsedSources on one scale and one catalogue.
"""

from settee.ingest.people import SeveralProfilesError
from settee.ingest.reading import read, read_tables
from settee.ingest.streaming import stream_groups
from settee.ingest.title_lists import read_title_list
from settee.ingest.uploads import read_upload
from settee.ingest.writing import check_output, csv_text, provenance, tidy_files, write_tables

__all__ = [
    "SeveralProfilesError",
    "check_output",
    "csv_text",
    "provenance",
    "read",
    "read_tables",
    "read_title_list",
    "read_upload",
    "stream_groups",
    "tidy_files",
    "write_tables",
]
