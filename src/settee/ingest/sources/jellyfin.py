"""A backup from Jellyfin's Playback Reporting plug-in: nine fields, no header, local time."""

from settee.ingest.formats.delimited import DIALECTS, Dialect
from settee.ingest.sources.base import ExportColumns, films_and_episodes, source, where
from settee.ingest.values.sheet import Sheet

_FIELDS = "DateCreated UserId ItemId ItemType ItemName Method Client Device PlayDuration"
DIALECTS += [
    Dialect(
        mark,
        quoted=mark != "\t",  # saved again by a spreadsheet
        pattern=rf'"?\w[^{mark}]*({mark} ?"?[0-9a-f-]{{32,36}}"?){{2}}{mark}',
        headings=tuple(_FIELDS.split()),
    )
    for mark in "\t,;"
]


@source("Jellyfin", "DateCreated", "UserId", "ItemType", "ItemName", "PlayDuration")
def playback(sheet: Sheet) -> ExportColumns:
    is_film, name = films_and_episodes(sheet, "ItemType"), sheet.text("ItemName")
    series = name.str.extract(r"(?i)^(.+?) \p{Pd} s\d+e\d+").fill_null(
        name.str.extract("^(.+?) - ")
    )
    return {
        "person": sheet.text("UserId"),
        "title": where(is_film, name, series.fill_null(name)),
        "kind": where(is_film, "film", "series"),
        "episode": where(~is_film, name, None),
        "start": sheet.times("DateCreated", per=()),
        "seconds": sheet.numbers("PlayDuration"),
    }
