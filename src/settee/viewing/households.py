"""Who lives in each of a log's households."""

from collections.abc import Iterable

import polars as pl

from settee.data import Dataset

Logins = dict[str, frozenset[str]]  # by household: the people and shared accounts that watch there


def add_logins(known: Logins, views: pl.DataFrame) -> Logins:
    """Add the logins of these views to their households."""
    pairs = views.select("household", "person").drop_nulls()
    new: Logins = {}
    for home, login in (pairs.unique() if len(pairs) > 100 else pairs).iter_rows():
        if login not in (logins := new.get(home) or known.get(home, frozenset())):
            new[home] = logins | {login}
    return known | new if new else known


def list_residents(data: Dataset, logins: Iterable[str]) -> list[str]:
    """List the people behind these logins. A shared account stands for its members."""
    people = set()
    for login in logins:
        if login in data.people:
            people.add(login)
        elif login in data.groups:
            people.update(data.people.decode(data.membership[data.groups.number(login)]))
    return sorted(people)
