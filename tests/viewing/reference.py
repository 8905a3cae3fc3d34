"""The rules of `derive_ratings`, one minute at a time."""

from collections import Counter, defaultdict
from itertools import combinations, groupby


def by_the_minute(views, guide, shortest):
    """Shares by (person, series), and by (frozenset of people, series)."""
    views = [view for view in views if view[1] < view[2]]
    minutes = defaultdict(set)
    at_home = defaultdict(lambda: defaultdict(set))
    available = set()
    first, last = min(view[1] for view in views), max(view[2] for view in views)
    for _, start, end, episode, series in guide:
        if set(range(start, end)) & set(range(first, last)):
            available.add((series, episode))
    for person, start, end, home, channel, episode, series in views:
        for minute in range(start, end):
            if episode:
                showing = [(series, episode)]
                available.add((series, episode))
            else:
                showing = [(s, e) for c, a, b, e, s in guide if c == channel and a <= minute < b]
            for shown in showing:
                minutes[person, shown].add(minute)
                if home:
                    at_home[home, shown][person].add(minute)

    listed = {series for *_, series in guide}

    def needed(person, series):
        own = [
            seen for (who, shown), seen in minutes.items() if (who, shown[0]) == (person, series)
        ]
        if series in listed or sum(map(len, own)) < shortest:
            return shortest
        runs = (groupby(enumerate(sorted(seen)), lambda at: at[1] - at[0]) for seen in own)
        return min(shortest, max(len(list(run)) for each in runs for _, run in each) / 2)

    watched = {
        (p, shown) for (p, shown), seen in minutes.items() if len(seen) >= needed(p, shown[0])
    }
    together = set()
    for (_, shown), people in at_home.items():
        parties = [{person} for person in people]
        for one, other in combinations(people, 2):
            least = min(needed(one, shown[0]), needed(other, shown[0]))
            if len(people[one] & people[other]) >= max(least, 1):
                linked = [party for party in parties if party & {one, other}]
                parties = [party for party in parties if party not in linked]
                parties.append(set().union(*linked))
        together |= {(frozenset(party), shown) for party in parties if len(party) > 1}

    episodes = Counter(series for series, _ in available)
    return [  # the logs drawn are too short for anyone to come back
        {
            (who, series): round(count / (episodes[series] if series in listed else count + 4), 5)
            for (who, series), count in Counter((who, shown[0]) for who, shown in seen).items()
        }
        for seen in (watched, together)
    ]
