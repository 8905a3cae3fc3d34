"""Several strategies' picks from one table, side by side."""

from collections import Counter
from collections.abc import Sequence

from settee.results.display import Column, grid, inert, shortened
from settee.results.picks import Picks

_WIDTH, _NARROWEST = 100, 16


def side_by_side(results: Sequence[Picks]) -> str:
    """A row for each strategy, then the most common first pick and how alike tastes are."""
    places = max(map(len, results))
    most = max(_NARROWEST, _WIDTH // max(places, 1))
    columns = [Column("Strategy", [picks.strategy for picks in results], left=True)]
    for place in range(places):
        titles = [picks.titles[place] if place < len(picks) else "" for picks in results]
        columns.append(Column(str(place + 1), [shortened(t, most) for t in titles], left=True))
    lines = grid(columns)
    for title, count in Counter(picks.titles[0] for picks in results if picks).most_common(1):
        lines.append(f"{inert(title)} comes first under {count} of {len(results)} strategies.")
    return "\n".join([*lines, inert(results[0].tastes)])
