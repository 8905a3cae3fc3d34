"""Who lives in each of a log's households."""

import polars as pl

from settee.data import Dataset


def list_households(data: Dataset) -> dict[str, list[str]]:
    """Everyone who has watched in each household. A shared account stands for its members."""
    logins = data.table("views").select("household", login="person").drop_nulls().unique()
    accounts = data.table("groups").remove(pl.col("group").is_in(data.people.names.implode()))
    people = (
        logins.join(accounts, left_on="login", right_on="group", how="left")
        .select("household", person=pl.coalesce("person", "login"))
        .filter(pl.col("person").is_in(data.people.names.implode()))
    )
    return dict(people.group_by("household").agg(pl.col("person").unique().sort()).rows())
