"""Pack all that the service knows as tidy CSV files in a ZIP archive."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

from settee.data import Tables, extend
from settee.data.overlay import flatten
from settee.ingest import csv_text, tidy_files
from settee.service.erasure import compact
from settee.service.live import Live
from settee.service.rooms import archive
from settee.support.budget import checkpoint


def pack(live: Live) -> bytes:
    data, packed = compact(flatten(live.snapshot().data)), io.BytesIO()
    # Listing everyone tells a reader that ids such as 7 and 007 are no typing mistakes.
    data = extend(data, Tables({"people": data.people.names.to_frame("person")}))
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as zipped:
        for name, content in tidy_files(data):
            checkpoint()
            zipped.writestr(name, content)
        with live.database.reading() as connection:
            for name, rows in archive.export(connection, data):
                checkpoint()
                zipped.writestr(name, csv_text(rows))
    return packed.getvalue()
