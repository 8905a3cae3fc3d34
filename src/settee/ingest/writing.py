"""Writes a folder of tidy CSV files that reads back as the same Dataset."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, get_args

import polars as pl

from settee.data import Dataset, Feedback, ReadReport, Scale, Tables
from settee.ingest.formats.files import File
from settee.ingest.schema.headings import REQUIRED
from settee.ingest.values import cells
from settee.support.errors import SetteeError
from settee.support.files import StrPath, check_folder, new_folder
from settee.support.progress import track

MANIFEST, ALIASES = "settee-data.json", "aliases.csv"
_FORMAT = 1
_TIME = "%Y-%m-%dT%H:%M:%S%.fZ"
_OF_A_LOG = ("ratings", "history", "groups", "views", "guide")


def tables_of(data: Dataset | Tables) -> Tables:
    """Get the tidy tables, without those that are derived from a log when it is read."""
    if isinstance(data, Tables):
        return data
    frames = {name: data.table(name) for name in (*REQUIRED, "test")}
    return Tables(frames, data.report, data.scale, data.feedback)


def csv_text(frame: pl.DataFrame) -> str:
    """Format CSV in which no spreadsheet finds a formula, and that reads back unchanged."""
    return _spreadsheet_safe(frame).write_csv(datetime_format=_TIME)


def check_output(folder: StrPath) -> None:
    """Fail now if `write_tables` would refuse this folder."""
    check_folder(folder, partial(_is_ours, _checksums(Path(folder))))


def write_tables(
    data: Dataset | Tables, folder: StrPath, beside: Mapping[str, bytes] | None = None
) -> dict[str, int]:
    """Write the folder whole, in place of one that Settee wrote, and give each file's rows.

    `beside` holds other files to put there. An alias file that is there already is kept.
    """
    tables, folder = tables_of(data), Path(folder)
    kept = {ALIASES: (folder / ALIASES).read_bytes()} if (folder / ALIASES).is_file() else {}
    with new_folder(folder, partial(_is_ours, _checksums(folder))) as scratch:
        for name, content in tidy_files(tables, kept | dict(beside or {})):
            (scratch / name).write_bytes(content)
    return {f"{name}.csv": len(tables[name]) for name in _names_written(tables)}


def tidy_files(
    data: Dataset | Tables, beside: Mapping[str, bytes] | None = None
) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each file of a tidy folder. The manifest comes last."""
    tables, checksums = tables_of(data), {}
    names = _names_written(tables)
    texts = (
        (n, csv_text(_without_unused(tables[n], n))) for n in track(names, "Writing", len(names))
    )
    for name, content in chain(
        ((f"{n}.csv", text.encode()) for n, text in texts), (beside or {}).items()
    ):
        checksums[name] = hashlib.sha256(content).hexdigest()
        yield name, content
    manifest = {
        "format": _FORMAT,
        "scale": tables.scale and [float(tables.scale.low), float(tables.scale.high)],
        "feedback": tables.feedback,
        "notes": provenance(tables.report),
        "files": dict(sorted(checksums.items())),
    }
    yield MANIFEST, (json.dumps(manifest, indent=2) + "\n").encode()


def provenance(report: ReadReport) -> list[str]:
    """Pick the notes that say the data is simulated or generated, which every copy must keep."""
    return [note for note in report.notes if re.match(r"This \w+ is (simulated|generated)", note)]


def _names_written(tables: Tables) -> list[str]:
    always = _OF_A_LOG if "views" in tables or "guide" in tables else ("items",)
    return [name for name in REQUIRED if name in tables or name in always]


def apply_manifest(manifest: File, tables: Tables) -> Tables:
    """Set the scale and the kind of feedback that their folder's manifest states."""
    facts = _read_manifest(manifest)
    if facts.get("format") != _FORMAT or facts.get("feedback") not in (None, *get_args(Feedback)):
        raise SetteeError(
            f"{manifest.name} is damaged, or from a newer Settee. Upgrade, or delete it."
        )
    notes = facts["notes"] if isinstance(facts.get("notes"), list) else []
    tables = replace(tables, report=tables.report.note(*map(str, notes)))
    scale = None if facts.get("scale") is None else Scale.parse(facts["scale"])
    if facts.get("feedback") == "consumed" and tables["ratings"]["rating"].count():
        return tables  # ratings were added since
    return replace(tables, scale=scale, feedback=facts.get("feedback"))


def _read_manifest(manifest: File) -> dict[str, Any]:
    try:
        facts = json.loads(manifest.read(2**20))
    except (ValueError, RecursionError):
        return {}
    return facts if isinstance(facts, dict) else {}


def _checksums(folder: Path) -> dict[str, Any]:
    facts = _read_manifest(File.at(folder / MANIFEST)) if (folder / MANIFEST).is_file() else {}
    return files if isinstance(files := facts.get("files"), dict) else {}


def _is_ours(checksums: dict[str, Any], entry: Path) -> bool:
    if not entry.is_file():
        return False
    if entry.name in (MANIFEST, ALIASES):
        return bool(checksums)
    return entry.name in checksums and _checksum(entry) == checksums[entry.name]


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _without_unused(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """Drop the optional columns that are empty."""
    needed = {*REQUIRED[name], "end", "rating" if rows.is_empty() else ""}
    return rows.select(values for values in rows if values.count() or values.name in needed)


def _spreadsheet_safe(frame: pl.DataFrame) -> pl.DataFrame:
    zoned = pl.selectors.datetime(time_zone="*").dt.convert_time_zone("UTC")
    frame = frame.with_columns(zoned, (pl.selectors.categorical() | pl.selectors.enum()).cast(str))
    frame = frame.with_columns(cells.escape_formulas(pl.selectors.string()))
    headings = pl.select(cells.escape_formulas(pl.lit(pl.Series(frame.columns, dtype=pl.String))))
    return frame.rename(dict(zip(frame.columns, headings.to_series(), strict=True)))
