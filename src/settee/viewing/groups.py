"""Give an id to each set of people who watched together."""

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
            group = "+".join(people)
            while group in taken:
                group += "+"
            taken.add(group)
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


def _index_by_members(groups: pl.DataFrame) -> tuple[dict[frozenset[str], str], dict[str, str]]:
    """Map each set of members to its first id, preferring a given id to a generated one."""
    listed = groups.group_by("group", maintain_order=True).agg("person").rows()
    generated = {
        g: frozenset(people) for g, people in listed if g.rstrip("+") == "+".join(sorted(people))
    }
    ranked = sorted(listed, key=lambda row: row[0] in generated)
    ids = {frozenset(people): group for group, people in reversed(ranked)}
    return ids, {group: ids[people] for group, people in generated.items() if ids[people] != group}
