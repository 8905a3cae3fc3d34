"""Cut a viewing log at a moment, and derive ratings and groups again from what came before."""

from dataclasses import replace

import numpy as np
import polars as pl

from settee.data import TIME, Dataset, Events, Ids, Tables, build
from settee.support.errors import SetteeError
from settee.viewing import derive_ratings
from settee.viewing.log import find_shared_accounts


def find_moment(data: Dataset, share: float) -> int:
    """The time at which the last `share` of the log's rows begins."""
    starts = data.table("views")["start"].to_physical()
    if starts.is_empty():
        raise SetteeError("This split in time needs a viewing log: a views file.")
    return int(starts.sort()[min(round((1 - share) * len(starts)), len(starts) - 1)])


def truncate_log(data: Dataset, moment: int) -> Dataset:
    """The data as it stood at `moment`. The whole log's ratings and groups would leak the rest."""
    split = pl.lit(moment).cast(TIME)
    views, guide = (
        data.table(name)
        .filter(pl.col("start") < split)
        .with_columns(pl.col("end").clip(None, split))
        for name in ("views", "guide")
    )
    people = data.table("people")
    accounts = find_shared_accounts(views, data.table("groups"), people["person"])
    viewers = pl.concat([views["person"].unique(), accounts["person"]]).implode()
    series = pl.concat([views["series"].drop_nulls(), guide["series"]]).implode()
    frames = {
        "views": views,
        "guide": guide,
        "groups": accounts,
        "people": people.filter(pl.col("person").is_in(viewers)).sort("person"),
        "items": data.catalogue.filter(pl.col("item").is_in(series)).sort("item"),
        "log_rules": data.table("log_rules"),
    }
    return build(derive_ratings(Tables(frames)))


def list_everyone(data: Dataset, *others: str) -> Tables:
    """Tables that add every series and person to a truncated log, with none of their views."""
    people = pl.DataFrame(data.people.names).join(data.table("people"), "person", "left")
    frames = {"items": data.catalogue.sort("item"), "people": people.sort("person")}
    return Tables(frames | {name: data.table(name) for name in others})


def renumber(rows: Events, who: tuple[Ids, Ids], items: tuple[Ids, Ids]) -> Events:
    """Re-index and sort `rows`. `who` and `items` are each an (old, new) pair of id mappings."""
    whom, item = (new.encode(old.names).astype(np.int32) for old, new in (who, items))
    return replace(rows, who=whom[rows.who], item=item[rows.item]).sorted()
