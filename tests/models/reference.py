"""Each model as slowly and plainly as it can be written. A profile is `{item: rating}`."""

from math import isnan, sqrt

import numpy as np

ZERO = 1e-7  # smaller similarities are rounding error


def profiles_of(profiles):
    """Settee's Profiles as dicts by item number. NaN means seen but unrated."""
    cells = list(zip(profiles.items.tolist(), profiles.ratings.tolist(), strict=True))
    return [dict(cells[profiles.starts[r] : profiles.starts[r + 1]]) for r in range(len(profiles))]


def rated(profile):
    return {item: rating for item, rating in profile.items() if not isnan(rating)}


def mean(profile):
    return sum(profile.values()) / len(profile)


def deviations(profile):
    gaps = {item: rating - mean(profile) for item, rating in profile.items()}
    return {item: gap if abs(gap) > ZERO * abs(mean(profile)) else 0 for item, gap in gaps.items()}


def cosine(a, b):
    lengths = sqrt(sum(x * x for x in a.values()) * sum(y * y for y in b.values()))
    return sum(a[item] * b[item] for item in a if item in b) / lengths if lengths else 0


def similarity_of(a, b, kind):
    a, b = deviations(a), deviations(b)
    if kind == "cosine":
        return cosine(a, b)
    common = [item for item in a if item in b]
    return cosine({i: a[i] for i in common}, {i: b[i] for i in common}) if len(common) > 1 else 0


def ranked(similarities, own=None):
    """`(who, similarity)` where it is positive, best first, and the first of equals first."""
    found = [(who, s) for who, s in enumerate(similarities) if s > ZERO and who != own]
    return sorted(found, key=lambda pair: -np.float32(pair[1]))


def voters(found, people, item, k, neighbours):
    pool = found[:k] if neighbours == "fixed" else found
    return [(who, s) for who, s in pool if item in people[who]][:k]


def user_knn(people, profile, items, own=None, k=50, similarity="cosine", neighbours="per-item"):
    """Predictions for `items`. `people` lists everyone's profile, and `own` is this one's place.

    A known rating is predicted like any other. With no ratings, it gives damped item means.
    """
    people, profile = [rated(person) for person in people], rated(profile)
    if not profile:
        everything = [rating for person in people for rating in person.values()]
        damping = [sum(everything) / len(everything)] * 20
        return [np.mean([p[item] for p in people if item in p] + damping) for item in items]
    found = ranked([similarity_of(profile, person, similarity) for person in people], own)
    gaps = [deviations(person) for person in people]
    predictions = []
    for item in items:
        asked = voters(found, people, item, k, neighbours)
        shift = sum(s * gaps[who][item] for who, s in asked) / (sum(s for _, s in asked) or 1)
        predictions.append(mean(profile) + shift)
    return predictions


def user_votes(people, profile, items, own, k, neighbours):
    """user-knn on consumed rows."""
    found, k = ranked([cosine(profile, person) for person in people], own), min(k, len(people))
    if not found:
        return popular(people, items)
    return [sum(s for _, s in voters(found, people, item, k, neighbours)) / k for item in items]


def popular(people, items):
    return [sum(item in person for person in people) / len(people) for item in items]


def strength(rating, scale):
    return 0.5 if isnan(rating) else max((rating - scale.low) / scale.span, 0.05)


def item_knn(people, profile, items, k, scale):
    audiences = [{who: 1 for who, person in enumerate(people) if i in person} for i in items]
    nearest = [dict(ranked([cosine(audiences[j], a) for a in audiences], j)[:k]) for j in items]
    say = {i: strength(profile[i], scale) for i in profile if any(i in near for near in nearest)}
    if not say:
        return popular(people, items)
    return [sum(say[i] * near.get(i, 0) for i in say) / sum(say.values()) for near in nearest]


def ease_weights(chosen, regularization):
    """One ridge regression for each item, on all the other items."""
    weights = np.zeros((chosen.shape[1],) * 2)
    for item in range(len(weights)):
        others = np.arange(len(weights)) != item
        inputs = chosen[:, others]
        left = inputs.T @ inputs + regularization * np.eye(others.sum())
        weights[others, item] = np.linalg.solve(left, inputs.T @ chosen[:, item])
    return weights


def als(strengths, start, alpha, regularization, iterations):
    """Scores after exact alternating solves over every cell, from the item factors `start`."""

    def solve(matrix, still):
        ridge = regularization * np.eye(still.shape[1])
        weighted = (still.T * (1 + alpha * row) for row in matrix)
        pairs = zip(weighted, matrix, strict=True)
        return np.array([np.linalg.solve(w @ still + ridge, w @ (row > 0)) for w, row in pairs])

    items = start
    for _ in range(iterations):
        items = solve(strengths.T, solve(strengths, items))
    return solve(strengths, items) @ items.T


def biased_mf(ratings, start, regularization, iterations):
    """Predictions for a matrix with NaN for unknown, from the item factors `start`."""
    centre, spread = np.nanmean(ratings), np.nanstd(ratings) or 1
    standard = (ratings - centre) / spread

    def solve(matrix, biases, factors):
        answers = []
        for row in matrix:
            known = ~np.isnan(row)
            inputs = np.column_stack([np.ones(known.sum()), factors[known]])
            ridge = (5 + regularization * known.sum()) * np.eye(inputs.shape[1])
            ridge[0, 0] /= 1.5**2
            targets = inputs.T @ (row - biases)[known]
            answers.append(np.linalg.solve(inputs.T @ inputs + ridge, targets))
        return np.array(answers)[:, 0], np.array(answers)[:, 1:]

    items = np.zeros(len(start)), start
    for _ in range(iterations):
        items = solve(standard.T, *solve(standard, *items))
    people = solve(standard, *items)
    return centre + spread * (people[0][:, None] + items[0] + people[1] @ items[1].T)
