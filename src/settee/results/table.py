"""Lays picks out as a table, with each voice's figure in a column."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

import numpy as np

from settee.results.display import Column, PicksTable
from settee.results.selection import Selection
from settee.strategies import STRATEGIES
from settee.strategies.wording import format_number, join_names
from settee.support.arrays import Floats

_MOST_MEMBERS = 8  # more are summed up, not given a column each
_SUMMARIES: dict[str, Callable[..., Floats]] = {
    "Lowest": np.min,
    "Mean": np.mean,
    "Highest": np.max,
}
_GUESS = "~"


def lay_out(selection: Selection, reasons: Sequence[str]) -> PicksTable:
    context, picked = selection.context, selection.columns.tolist()
    caption = f"{STRATEGIES.spec(selection.strategy)} for {join_names(context.members)}"
    columns = [
        Column("#", [str(rank) for rank in range(1, len(picked) + 1)]),
        Column("Title", [context.title(column) for column in picked], left=True),
    ]
    details = [context.details(column) for column in picked]
    for name in details[0] if details else ():
        columns.append(Column(name.title(), [_detail(row[name]) for row in details], left=True))
    if context.private or not picked:
        return PicksTable(caption, [], columns, reasons)
    if context.is_table:
        caption += f" (ratings from {context.panel.scale})"
        scores = selection.slate.scores[0, : len(picked)].tolist()
        columns.append(Column("Score", [format_number(score) for score in scores]))
    return PicksTable(caption, list(_legend(selection)), columns + _voices(selection), reasons)


def _legend(selection: Selection) -> Iterator[str]:
    context = selection.context
    if not context.is_table:
        whom = "the group" if selection.has_one_voice else "each person"
        top = "top marks" if selection.scores_are_ratings else "the best match on offer"
        yield f"The match says how well each pick suits {whom}, from 0 to 100. 100 is {top}."
    if selection.shows_ratings:
        yield f"In brackets is the rating that they would give it, from {context.panel.scale}."
    if context.panel.influence is not None and not selection.has_one_voice:
        yield "These are their figures once they have swayed each other."
    if selection.guessed.any() and not selection.has_one_voice:
        yield f"{_GUESS} marks a guess."


def _voices(selection: Selection) -> list[Column]:
    """A column for each voice; for a large group, its lowest, mean and highest."""
    context, figures, picked = selection.context, selection.figures, selection.columns
    scores = figures.scores[:, picked]
    ratings = context.panel.ratings[0][:, picked] if selection.shows_ratings else None
    guessed = np.zeros(scores.shape, bool)
    if selection.has_one_voice:
        heads = ["Match"]
    elif len(context.members) > _MOST_MEMBERS:
        heads, scores = list(_SUMMARIES), _summarised(scores)
        ratings = None if ratings is None else _summarised(ratings)
    else:
        heads = [*context.members, "Together"][: len(scores)]  # the group's history comes last
        guessed[: len(context.members)] = selection.guessed
    columns = []
    for row, head in enumerate(heads):
        marks = [_GUESS * guess for guess in guessed[row].tolist()]
        cells = [mark + figures.text(score) for mark, score in zip(marks, scores[row], strict=True)]
        if ratings is not None:
            own = context.panel.scale.clip(ratings[row])
            cells = [f"{cell} ({rating:.2f})" for cell, rating in zip(cells, own, strict=True)]
        columns.append(Column(head, cells, heat=(figures.match(scores[row]) / 100).tolist()))
    return columns


def _summarised(values: Floats) -> Floats:
    return np.array([summary(values, axis=0) for summary in _SUMMARIES.values()])


def _detail(value: object) -> str:
    return f"{value:%H:%M %Z}".strip() if isinstance(value, datetime) else str(value or "")
