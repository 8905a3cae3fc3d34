"""Top-k and rank helpers on the last axis. Values within rounding error tie; -inf is excluded."""

from collections.abc import Callable, Iterable

import numpy as np

from settee.support.arrays import Bools, Floats, Ints

_LANES = 256
_MAX_TIES = 64  # ties beyond k that are cheaper to sort than to thin out
_NETWORK_VOICES = 8


def tolerance(values: Floats) -> Floats:
    """The tolerance for ties. For float32 it is only relative, as scores may be tiny."""
    size: Floats = np.abs(values)
    return size * 5e-7 if values.dtype == np.float32 else (size + 1) * 1e-11


def at_least(values: Floats, bound: Floats | float) -> Bools:
    bound = np.asarray(bound, values.dtype)
    return values >= bound - tolerance(bound)


def above(values: Floats, bound: Floats | float) -> Bools:
    bound = np.asarray(bound, values.dtype)
    return values > bound + tolerance(np.where(np.isfinite(bound), bound, 0))


def additive_mask(allowed: Bools) -> Floats:
    """0 where `allowed` and -inf elsewhere. Adding it is several times faster than `np.where`."""
    minus_infinity = np.float32(-np.inf).view(np.int32)
    return (~allowed * minus_infinity).view(np.float32)


def is_max(values: Floats) -> Bools:
    """Mark every value tied for the maximum."""
    return at_least(values, values.max(axis=-1, keepdims=True))


def any_voice(marks: Bools) -> Bools:
    """Groups x items: what is marked for any voice."""
    marked: Bools = np.logical_or.reduce(marks, axis=1)
    return marked


def largest(values: Floats, k: int) -> Floats:
    """The k largest values (all, if there are fewer), with the least of them first."""
    cut = max(values.shape[-1] - k, 0)
    return np.partition(values, cut, axis=-1)[..., cut:]


def sum_of_best(values: Floats, k: int) -> Floats:
    leading = largest(values, k)
    total: Floats = np.sum(leading, axis=-1, where=np.isfinite(leading), dtype=float)
    return total


def masked_mean(values: Floats, marks: Bools) -> Floats:
    """Groups x voices x 1: each voice's mean over the group's marked items."""
    counts = np.maximum(marks.sum(axis=1), 1)[:, None, None]
    means: Floats = np.sum(values, -1, float, keepdims=True, where=marks[:, None]) / counts
    return means


def near_top_k(values: Floats, k: int) -> Bools:
    """Mark a small superset of the top k, including all ties, without a full sort."""
    *rows, count = values.shape
    lanes, peaks = max(_LANES, 4 * k), values
    if (depth := count // lanes) > 1:  # k lanes each hold a value as high as the kth lane's peak
        peaks = values[..., : depth * lanes].reshape(*rows, depth, lanes).max(axis=-2)
    floor = np.maximum(largest(peaks, k)[..., :1], np.finfo(values.dtype).min / 2)
    return at_least(values, floor)


def pack_columns(chosen: Bools) -> Ints:
    """The chosen columns of each row, in order, padded with -1. There is at least one slot."""
    rows, columns = np.divmod(np.flatnonzero(chosen), chosen.shape[1])
    counts = np.bincount(rows, minlength=len(chosen))
    filled = np.arange(counts.max(initial=1)) < counts[:, None]
    packed = np.full(filled.shape, -1)
    packed[filled] = columns
    return packed


def clear_columns(marks: Bools, columns: Ints) -> Bools:
    """A copy of groups x items, with each group's padded `columns` unmarked."""
    left = marks.copy()
    left[np.nonzero(columns >= 0)[0], columns[columns >= 0]] = False
    return left


def gather(values: Floats, columns: Ints) -> Floats:
    """Each group's own `columns`, from groups x items or groups x voices x items."""
    count = values.shape[-1]
    starts = np.arange(0, values.size, count).reshape(*values.shape[:-1], 1)
    wanted = np.maximum(columns, 0)
    return values.take(starts + (wanted if values.ndim == 2 else wanted[:, None]))


def top_k(merit: Floats, k: int, tiebreak: Callable[[], Floats] | None = None) -> Ints:
    """The columns of each row's k best, padded with -1. Ties go by `tiebreak`, then by column."""
    near = near_top_k(merit, k)
    if np.count_nonzero(near) > len(near) * (2 * k + _MAX_TIES):
        cut = largest(merit, k)[:, :1]
        clear = above(merit, cut)
        order = tiebreak() if tiebreak else -np.arange(merit.shape[1], dtype=float)
        near &= clear | near_top_k(order + additive_mask(at_least(merit, cut) & ~clear), k)
    columns = pack_columns(near)
    values = gather(merit, columns) + additive_mask(columns >= 0)
    rows, places = np.arange(len(merit))[:, None], np.argsort(-values, axis=1)
    columns, falling = columns[rows, places], values[rows, places]
    level = at_least(falling[:, 1:], falling[:, :-1]) & (columns[:, 1:] >= 0)
    if level.any():
        tiers = np.cumsum(np.hstack([rows < 0, ~level]), axis=1)
        then = [-ranks(gather(tiebreak(), columns))] if tiebreak else []
        columns = columns[rows, np.lexsort([columns, *then, tiers])]
    ordered = columns[:, :k]
    picked = np.full((len(merit), k), -1)
    picked[:, : ordered.shape[1]] = ordered
    return picked


def top_one(merit: Floats, tiebreaks: Iterable[Floats] = ()) -> Ints:
    """The column of each row's best. The `tiebreaks` are drawn only while there is a tie."""
    tied, keys = is_max(merit), iter(tiebreaks)
    while np.count_nonzero(tied) > len(tied) and (key := next(keys, None)) is not None:
        tied &= is_max(key + additive_mask(tied))
    first: Ints = tied.argmax(axis=-1)
    return first


def ranks(values: Floats) -> Floats:
    """How many values are lower, plus half of the others that are equal.

    >>> ranks(np.array([0.3, 9, 0.1 + 0.2])).tolist()
    [0.5, 2.0, 0.5]
    """
    count = values.shape[-1]
    order = _rising_order(values.reshape(-1, count))
    rising = values.take(order)
    opens_tier = np.ones(rising.shape, bool)
    opens_tier[:, 1:] = ~at_least(rising[:, :-1], rising[:, 1:])
    places = np.tile(np.arange(count, dtype=values.dtype), len(order))
    if len(repeats := np.flatnonzero(~opens_tier)):
        # Each run of repeats forms a tier with the value just before it.
        runs = np.flatnonzero(np.diff(repeats, prepend=-2) > 1)
        lengths = np.diff(runs, append=len(repeats))
        leaders = repeats[runs] - 1
        places[leaders] += lengths / 2
        places[repeats] = np.repeat(places[leaders], lengths)
    found = np.empty_like(places)
    found[order.ravel()] = places
    return found.reshape(values.shape)


def _rising_order(rows: Floats) -> Ints:
    """Each row's cells from lowest to highest, as positions in the flattened array."""
    cells = np.arange(rows.size).reshape(rows.shape)
    if rows.dtype != np.float32:
        return np.argsort(rows, axis=1) + cells[:, :1]
    # A value and its position fit one integer, and a plain sort takes half the time of argsort.
    bits = rows.view(np.int32)
    cells |= (bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64) << 32
    cells.sort(axis=1)
    return cells & 0xFFFFFFFF


def sort_voices(values: Floats) -> Floats:
    """Sort groups x voices x items along the voices."""
    voices = values.shape[1]
    if voices > _NETWORK_VOICES:
        return np.sort(values, axis=1)
    values = values.copy()
    for sweep in range(voices):  # an odd-even network: whole rows at once, not item by item
        low, high = values[:, sweep % 2 : voices - 1 : 2], values[:, sweep % 2 + 1 :: 2]
        low[:], high[:] = np.minimum(low, high), np.maximum(low, high)
    return values


def weighted_sum(weights: Floats, values: Floats) -> Floats:
    """Groups x items: the sum over voices of `weights` times `values`."""
    total: Floats = (weights[:, None].astype(values.dtype) @ values)[:, 0]
    return total
