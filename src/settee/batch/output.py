"""A batch's output folder: its parts, the mark of its job, and the summary of what it holds."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl
from xxhash import xxh3_64

from settee.support.errors import SetteeError, counted, some_of
from settee.support.files import check_folder, new_file

# Beside the parts are only empty files, which readers of a folder of Parquet pass over.
_JOB, FINISHED = "_job-", "_SUCCESS"
_MOST_CAUSES = 20  # that are printed
_LEFT_BY_A_KILL = re.compile(rf"\.(part-\d+\.parquet|{_JOB}\w+|{FINISHED})\.[\w-]+\.partial")


@dataclass(frozen=True)
class Summary:
    """What a finished batch wrote, and which groups it left out."""

    out: str
    groups: int
    bad_groups: int
    parts: int
    parts_resumed: int
    causes: dict[str, str]  # why each bad group was left out
    rows_skipped: int = 0  # of households' own rows

    def to_dict(self) -> dict[str, object]:
        return asdict(self)

    def __str__(self) -> str:
        picks = f"picks for {counted(self.groups, 'group')} in {counted(self.parts, 'part')}"
        text = f"{self.out}: {picks}."
        if self.parts_resumed:
            text += f" An earlier run had finished {self.parts_resumed:,} of the parts."
        if self.bad_groups:
            text += f" Left out {counted(self.bad_groups, 'group')}."
        if self.rows_skipped:
            text += f" Skipped {counted(self.rows_skipped, 'row')}: incomplete, impossible,"
            text += " repeated, or about an item or a channel that the model lacks."
        return text

    def describe_causes(self) -> list[str]:
        """A line for each of the commonest causes, with some of the groups that it left out."""
        groups = defaultdict[str, list[str]](list)
        for group, cause in self.causes.items():
            groups[cause].append(group)
        causes = sorted(groups, key=lambda cause: -len(groups[cause]))
        lines = [f"Left out {some_of(groups[cause])}: {cause}" for cause in causes[:_MOST_CAUSES]]
        if rest := len(causes) - len(lines):
            lines.append(f"--json also lists {counted(rest, 'other cause')}.")
        return lines


def claim_folder(out: Path, job: Mapping[str, object]) -> Path:
    """Check that the folder is new or holds an earlier run of this very job, and mark it so."""
    digest = xxh3_64(json.dumps(job, sort_keys=True, default=str).encode()).hexdigest()
    mark = f"{_JOB}{digest}"
    begun = (out / mark).is_file()
    if not begun and any(out.glob(f"{_JOB}*")):
        raise SetteeError(
            f"{out} holds the picks of another model, other options, or input that has changed. "
            "Choose another folder, or delete that one."
        )
    folder = out if begun else check_folder(out, _is_debris)
    for entry in filter(_is_debris, folder.glob(".*")):
        entry.unlink()
    write_file(folder / mark, b"")
    return folder


def release_folder(folder: Path) -> None:
    """Empty the folder of a job that cannot succeed, so that the mended job can use it."""
    for entry in [*folder.glob("part-*.parquet"), *folder.glob(f"{_JOB}*")]:
        entry.unlink()


def write_file(path: Path, content: bytes) -> None:
    with new_file(path, is_ours=lambda _: True) as scratch:  # `claim_folder` has vouched for it
        scratch.write_bytes(content)


def encode_part(picks: pl.DataFrame, bad: Mapping[str, str], skipped: int) -> bytes:
    """A part carries its own bad groups, so that picks and causes are written together."""
    tally = {"groups": picks["group"].n_unique(), "bad": bad, "skipped": skipped}
    part = io.BytesIO()
    picks.write_parquet(part, metadata={"settee": json.dumps(tally)})
    return part.getvalue()


def summarise(out: Path, parts: list[Path], resumed: int) -> Summary:
    tallies = list(map(_read_tally, parts))
    causes = {group: cause for tally in tallies for group, cause in tally["bad"].items()}
    groups = sum(tally["groups"] for tally in tallies)
    skipped = sum(tally.get("skipped", 0) for tally in tallies)
    return Summary(str(out), groups, len(causes), len(parts), resumed, causes, skipped)


def find_repeated_group(parts: list[Path]) -> str | None:
    """A group that is in two parts, with picks or without. Only a hash of each id is held."""

    def groups(part: Path) -> pl.Series:
        served = pl.read_parquet(part, columns=["group"], glob=False)["group"].unique()
        return served.append(pl.Series(list(_read_tally(part)["bad"]), dtype=pl.String))

    hashes = pl.concat(groups(part).hash() for part in parts).sort()
    repeated = hashes.filter(hashes == hashes.shift()).head(100).implode()
    if not len(repeated[0]):
        return None
    names = pl.concat(ids.filter(ids.hash().is_in(repeated)) for ids in map(groups, parts))
    return next(iter(names.filter(names.is_duplicated())), None)


def _read_tally(part: Path) -> Any:
    return json.loads(pl.read_parquet_metadata(part)["settee"])


def _is_debris(entry: Path) -> bool:
    return bool(_LEFT_BY_A_KILL.fullmatch(entry.name))
