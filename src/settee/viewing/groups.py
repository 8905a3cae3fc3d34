"""Give an id to each set of people who watched together."""

from collections.abc import Container

import polars as pl

from settee.viewing.log import ViewingLog


def name_groups(
    views: pl.DataFrame, declared: pl.DataFrame, log: ViewingLog
) -> tuple[pl.DataFrame, pl.DataFrame, dict[str, str]]:
    """Use a `declared` group's id for its members, or else generate one, such as Ada+Bo.

    Returns the `groups` table, the views with their `group`, and the declared id that now
    replaces each id that was generated earlier.
    """
    ids, renamed = _index_by_members(pl.concat([log.accounts, declared]))
    found = views.select("members").unique().sort("members")["members"]
    names = log.people.names.to_list()
    taken = {*declared["group"].to_list(), *names}
    new, named = [], []
    for numbers in found.to_list():
        people = [names[number] for number in numbers]
        group = ids.get(frozenset(people))
        if group is None:
            taken.add(group := generate_id(people, taken))
            new += [(group, person) for person in people]
        named.append(group)
    naming = pl.DataFrame([found, pl.Series("group", named, pl.String)])
    occasions = views.join(naming.with_row_index("order"), "members")
    # Guests can bring one group to one episode in two homes.
    occasions = occasions.sort("order", "time", "episode").unique(
        ["order", "episode"], keep="first", maintain_order=True
    )
    groups = pl.concat([declared, pl.DataFrame(new, declared.schema, orient="row")])
    return groups, occasions, renamed


def generate_id(people: list[str], *taken: Container[str]) -> str:
    group = "+".join(people)
    while any(group in names for names in taken):
        group += "+"
    return group


def is_generated(group: str, people: list[str]) -> bool:
    return group.rstrip("+") == "+".join(sorted(people))


def find_renamed(groups: pl.DataFrame) -> dict[str, str]:
    """Map each generated id to the declared id, if any, that has the same members."""
    return _index_by_members(groups)[1]


def _index_by_members(groups: pl.DataFrame) -> tuple[dict[frozenset[str], str], dict[str, str]]:
    """Map each set of members to its first id, preferring a given id to a generated one."""
    listed = groups.group_by("group", maintain_order=True).agg("person").rows()
    generated = {
        group: frozenset(people) for group, people in listed if is_generated(group, people)
    }
    ranked = sorted(listed, key=lambda row: row[0] in generated)
    ids = {frozenset(people): group for group, people in reversed(ranked)}
    return ids, {group: ids[people] for group, people in generated.items() if ids[people] != group}
