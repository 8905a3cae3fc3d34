"""Picks for any number of groups, as Parquet parts, in bounded memory. A stopped run resumes."""

import io
import json
import math
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from xxhash import xxh3_64

from settee import bundle
from settee.ingest import stream_groups
from settee.recommend import Recommender, RecommendOptions, load
from settee.support.errors import SetteeError, counted, quoted
from settee.support.executor import executor
from settee.support.files import StrPath, as_path, check_folder, new_file
from settee.support.progress import track

# Beside the parts are only empty files, which readers of a folder of Parquet pass over.
_JOB, FINISHED = "_job-", "_SUCCESS"
_ROWS_A_PART = 8_000  # of the groups file: a few seconds' work, which is all that a kill can cost
_LEFT_BY_A_KILL = re.compile(rf"\.(part-\d+\.parquet|{_JOB}\w+|{FINISHED})\.\w+\.partial")
_NO_CANDIDATE = "Nothing is left to pick: every item is seen, ruled out or not on air."
_MEMBERS = pl.Schema({"group": pl.String, "person": pl.String})


@dataclass(frozen=True)
class Summary:
    out: str
    groups: int
    bad_groups: int
    parts: int
    parts_resumed: int
    causes: dict[str, str]  # why each bad group was left out

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        picks = f"picks for {counted(self.groups, 'group')} in {counted(self.parts, 'part')}"
        text = f"{self.out}: {picks}."
        if self.parts_resumed:
            text += f" An earlier run had finished {self.parts_resumed:,} of the parts."
        if self.bad_groups:
            text += f" Left out {counted(self.bad_groups, 'bad group')}."
        return text


def run(
    model: StrPath,
    groups: StrPath,
    out: StrPath,
    k: int = 10,
    *,
    scheduler: str | None = None,
    options: RecommendOptions | None = None,
    **keywords: object,
) -> Summary:
    """Write `recommend_many` for each group in the file `groups`. Call it again to resume."""
    rec = load(model)
    options = RecommendOptions.of(options, **keywords)
    if options.at is not None:  # so that "now" is one moment for every part
        options = replace(options, at=rec.schedule.moment(options.at))
    rec.recommend_many([], k, options=options)  # a wrong option is no group's fault: fail on it now
    with TemporaryDirectory(prefix="settee-") as scratch, executor(scheduler) as run_each:
        shares, digest = _shared_out(as_path(groups), Path(scratch))
        given = {name: value for name, value in vars(options).items() if value is not None}
        job = {"model": bundle.fingerprint(model), "groups": digest, "k": k, **given}
        folder = _claim(as_path(out), job)
        parts = [folder / f"part-{number:05}.parquet" for number in range(len(shares))]
        due = {part: share for part, share in zip(parts, shares, strict=True) if not part.exists()}
        fresh = load(model)  # with nothing cached on it to send to the workers
        results = run_each(_picks, (fresh, k, options), map(_members, due.values()))
        for part, content in zip(due, track(results, "Recommending", len(due)), strict=True):
            _write(part, content)
    done, causes = _tally(parts)
    if not done:
        for entry in [*parts, *folder.glob(f"{_JOB}*")]:
            entry.unlink()  # so that the folder is free for the mended job
        group, cause = next(iter(causes.items()))
        raise SetteeError(f"No group in {groups} has picks. Group {quoted(group)}: {cause}")
    _write(folder / FINISHED, b"")
    return Summary(str(out), done, len(causes), len(parts), len(parts) - len(due), causes)


def _shared_out(groups: Path, scratch: Path) -> tuple[list[Path], str]:
    """Deal the rows into a file for each part, so that a group's rows meet wherever they stood.

    The digest tells whether two runs dealt the same rows the same way.
    """
    count = math.ceil(sum(map(len, stream_groups(groups))) / _ROWS_A_PART)
    if not count:
        raise SetteeError(f"{groups} lists no groups. It needs the columns group and person.")
    shares = [scratch / f"{number}.csv" for number in range(count)]
    for share in shares:
        share.write_text("group,person\n")
    digests = [xxh3_64() for _ in shares]
    for rows in stream_groups(groups):
        dealt = rows.select(*_MEMBERS, part=pl.col("group").hash() % count)
        for (number,), hand in dealt.group_by("part"):
            text = hand.drop("part").write_csv(include_header=False).encode()
            digests[number].update(text)
            with shares[number].open("ab") as file:
                file.write(text)
    return shares, xxh3_64(b"".join(digest.digest() for digest in digests)).hexdigest()


def _members(share: Path) -> pl.DataFrame:
    return pl.read_csv(share, schema=_MEMBERS)


def _claim(out: Path, job: dict[str, Any]) -> Path:
    """The output folder: new, or holding an earlier run of this very job."""
    digest = xxh3_64(json.dumps(job, sort_keys=True, default=str).encode()).hexdigest()
    mark = f"{_JOB}{digest}"
    begun = (out / mark).is_file()
    if not begun and any(out.glob(f"{_JOB}*")):
        raise SetteeError(
            f"{out} holds the picks of another model, other groups or other options. "
            "Choose another folder, or delete that one."
        )

    folder = out if begun else check_folder(out, _is_debris)
    for entry in filter(_is_debris, folder.glob(".*")):
        entry.unlink()
    _write(folder / mark, b"")
    return folder


def _is_debris(entry: Path) -> bool:
    return bool(_LEFT_BY_A_KILL.fullmatch(entry.name))


def _write(path: Path, content: bytes) -> None:
    with new_file(path, is_ours=lambda _: True) as scratch:  # `_claim` has vouched for the folder
        scratch.write_bytes(content)


def _picks(shared: tuple[Recommender, int, RecommendOptions], members: pl.DataFrame) -> bytes:
    """One part. It carries its own bad groups, so that picks and causes land together."""
    rec, k, options = shared
    bad: dict[str, str] = {}
    picks = rec.recommend_many(
        members, k, on_error=lambda group, error: bad.update({group: str(error)}), options=options
    )
    served = picks["group"].unique()
    others = members["group"].filter(~members["group"].is_in(served.implode()))
    bad = {group: bad.get(group, _NO_CANDIDATE) for group in others.unique(maintain_order=True)}
    tally = {"groups": len(served), "bad": bad}
    part = io.BytesIO()
    picks.write_parquet(part, metadata={"settee": json.dumps(tally)})
    return part.getvalue()


def _tally(parts: list[Path]) -> tuple[int, dict[str, str]]:
    """How many groups have picks, and why each of the others has none."""
    tallies = [json.loads(pl.read_parquet_metadata(part)["settee"]) for part in parts]
    causes = {group: cause for tally in tallies for group, cause in tally["bad"].items()}
    return sum(tally["groups"] for tally in tallies), causes
