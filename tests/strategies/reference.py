"""Every rule as slow, plain Python in exact fractions, written from its definition alone."""

import math
import statistics
from fractions import Fraction
from functools import partialmethod
from itertools import combinations

import numpy as np

HALF = Fraction(1, 2)


def exact(number):
    return Fraction(str(number))


def mean(values):
    values = list(values)
    return Fraction(sum(values)) / len(values)


def first_best(items, key):
    return max(items, key=key)  # max keeps the first of equals


class Reference:
    """Each method is named after its rule, and gives the list."""

    def __init__(self, table, scale, k, weights=None, past=None):
        self.r = {u: {i: exact(x) for i, x in row.items()} for u, row in table.items()}
        self.members, self.every = list(table), list(next(iter(table.values())))
        self.low, self.high = map(exact, scale)
        self.past = past or []
        self.earlier = [i for evening in self.past for i in evening]
        self.items = [i for i in self.every if i not in self.earlier]
        self.k = min(k, len(self.items))
        self.given = weights or dict.fromkeys(table, 1)
        self.w = {u: self.given[u] / mean(self.given.values()) for u in table}

    def run(self, spec):
        name, _, options = spec.partition(":")
        pairs = (option.split("=") for option in options.split(",") if option)
        options = {key: exact(value) if value[0].isdigit() else value for key, value in pairs}
        return getattr(self, name.replace("-", "_"))(**options)

    def at(self, fraction):
        return self.low + exact(fraction) * (self.high - self.low)

    def column(self, i):
        return [self.r[u][i] for u in self.members]

    def gain(self, u, i):
        return self.r[u][i] - min(self.low, 0)

    def votes(self, vote):
        return sum(self.w[u] * vote(u) for u in self.members)

    def mean(self, i):
        return self.votes(lambda u: self.r[u][i]) / len(self.members)

    def product(self, i):
        # The given weights are whole, and raise the product to a power that keeps its order.
        return math.prod(self.gain(u, i) ** self.given[u] for u in self.members)

    def best_of(self, u, left):
        return [i for i in left if self.r[u][i] == max(self.r[u][j] for j in left)]

    def ideal(self, u, items, count):
        return sum(sorted((self.gain(u, i) for i in items), reverse=True)[:count])

    def ranked(self, merit, items=None):
        return sorted(self.items if items is None else items, key=merit, reverse=True)[: self.k]

    def grown(self, choose):
        picks = []
        for _ in range(self.k):
            picks.append(choose([i for i in self.items if i not in picks], picks))
        return picks

    def greedy(self, gain):
        def choose(left, picks):
            most = max(gain(i, picks) for i in left)
            tied = [i for i in left if gain(i, picks) == most]
            return tied[0] if most > 0 else first_best(tied, self.mean)

        return self.grown(choose)

    def average(self):
        return self.ranked(self.mean)

    additive = average

    def multiplicative(self):
        return self.ranked(self.product)

    def least_misery(self):
        return self.ranked(lambda i: min(self.column(i)))

    def most_pleasure(self):
        return self.ranked(lambda i: max(self.column(i)))

    def median(self):
        return self.ranked(lambda i: statistics.median(self.column(i)))

    def most_respected(self, member=None):
        return self.ranked(self.r[member or first_best(sorted(self.members), self.w.get)].get)

    def average_without_misery(self):
        return self.ranked(
            self.mean, [i for i in self.items if min(self.column(i)) >= self.at(0.4)]
        )

    def approval(self):
        return self.ranked(lambda i: self.votes(lambda u: self.r[u][i] > self.at(0.5)))

    def points(self, u, i):
        own, others = self.r[u][i], [self.r[u][j] for j in self.items if j != i]
        return sum(x < own for x in others) + HALF * others.count(own)

    def borda(self):
        return self.ranked(lambda i: self.votes(lambda u: self.points(u, i)))

    def copeland(self):
        def beats(a, b):
            return self.votes(lambda u: self.r[u][a] > self.r[u][b]) > self.votes(
                lambda u: self.r[u][a] < self.r[u][b]
            )

        return self.ranked(lambda a: sum(beats(a, b) - beats(b, a) for b in self.items))

    def consensus(self, relevance=Fraction(4, 5), disagreement="pairwise"):
        def merit(i):
            span = self.high - self.low
            x = [(rating - self.low) / span for rating in self.column(i)]
            pairwise = mean([abs(a - b) for a, b in combinations(x, 2)] or [0])
            apart = pairwise if disagreement == "pairwise" else statistics.pvariance(x)
            return relevance * (self.mean(i) - self.low) / span + (1 - relevance) * (1 - apart)

        return self.ranked(merit)

    def plurality(self):
        return self.grown(
            lambda left, _: first_best(
                left, lambda i: self.votes(lambda u: i in self.best_of(u, left))
            )
        )

    def fairness(self, turns="snake", ties="others"):
        order = self.members + self.members[::-1] if turns == "snake" else self.members

        def choose(left, picks):
            chooser = order[(len(self.earlier) + len(picks)) % len(order)]

            def for_others(i):
                others = [self.r[u][i] for u in self.members if u != chooser]
                return (min(others), sum(others)) if others and ties == "others" else 0

            return first_best(self.best_of(chooser, left), for_others)

        return self.grown(choose)

    def mood(self, u, picks):
        decay, assimilation, mood = Fraction(4, 5), Fraction(1, 5), 0
        for i in self.earlier + picks:
            x = self.r[u][i] - self.at(0.5)
            felt = x * abs(x) + (decay * mood - x * abs(x)) * assimilation
            mood = (decay * mood + felt) / (1 + decay)
        return mood

    def supporting(self, offers, base):
        def choose(left, picks):
            moods = {u: self.mood(u, picks) for u in self.members}
            grumpiest = [u for u in self.members if moods[u] == min(moods.values())]
            if len(grumpiest) < len(self.members):
                left = [i for i in left if any(i in offers(u, left) for u in grumpiest)]
            return first_best(left, self.mean if base == "average" else self.product)

        return self.grown(choose)

    def strongly_support_grumpiest(self, base=None):
        return self.supporting(self.best_of, base)

    def weakly_support_grumpiest(self, base=None):
        def offers(u, left):
            return [i for i in left if self.r[u][i] >= self.at(0.75)] or self.best_of(u, left)

        return self.supporting(offers, base)

    def share(self, u, evening):
        shown = self.past[: self.past.index(evening)] if evening in self.past else self.past
        unshown = [i for i in self.every if not any(i in before for before in shown)]
        most = self.ideal(u, unshown, len(evening))
        return sum(self.gain(u, i) for i in evening) / most if most else Fraction(1)

    def satisfaction_weighted(self, by="mood"):
        def shares(u, picks):
            return sum(had(u, i, evening) for evening in [*self.past, picks] for i in evening)

        def had(u, i, evening):
            own = list(self.r[u].values())
            if len(set(own)) == 1:
                gap = self.share(u, evening) - mean(self.share(v, evening) for v in self.r)
                return HALF + 0.04 * math.tanh(gap / 0.04)
            return mean((x < self.r[u][i]) + HALF * (x == self.r[u][i]) for x in own)

        def choose(left, picks):
            s = {u: (self.mood if by == "mood" else shares)(u, picks) for u in self.members}
            high, low = max(s.values()), min(s.values())
            if high == low:
                return first_best(left, self.product)
            say = {u: 1 + (high - s[u]) / (high - low) for u in s}
            if by == "share":
                urgency = 10 / math.sqrt(len(self.earlier) + len(picks))
                say = {u: Fraction(0.01 + math.exp(urgency * (low - s[u]))) for u in s}
            return first_best(left, lambda i: self.votes(lambda u: say[u] * self.r[u][i]))

        return self.grown(choose)

    def gfar(self, top=20):
        top, p = min(int(top), len(self.items)), {}
        for u, own in self.r.items():
            best = sorted(self.items, key=own.get, reverse=True)[:top]
            b = {i: top - 1 - sum(own[j] > own[i] for j in best) for i in best}
            p[u] = {i: Fraction(b.get(i, 0), sum(b.values()) or 1) for i in self.items}
        return self.greedy(
            lambda i, picks: self.votes(lambda u: p[u][i] * math.prod(1 - p[u][j] for j in picks))
        )

    def apportion(self, value, earlier, evenings):
        def gain(i, picks):
            got = {u: Fraction(sum(value(u, j) for j in earlier + picks), evenings) for u in self.r}
            total = sum(got.values()) + max(0, sum(value(u, i) for u in self.r))
            owed = {u: self.w[u] / len(self.r) * total - got[u] for u in self.r}
            return sum(
                min(x, max(0, owed[u])) if (x := value(u, i)) >= 0 else min(0, x - owed[u])
                for u in self.r
            )

        return self.greedy(gain)

    def ep_fuzzda(self):
        return self.apportion(self.gain, [], 1)

    def ltp(self):
        return self.apportion(lambda u, i: self.r[u][i], self.earlier, len(self.past) or 1)

    def balancing(self, fairness, relevance):
        def merit(picks):
            utility = {
                u: sum(self.gain(u, i) for i in picks) / (self.ideal(u, self.items, self.k) or 1)
                for u in self.members
            }
            welfare = self.votes(utility.get) / len(utility)
            return relevance * welfare + (1 - relevance) * fairness(utility.values())

        return self.grown(lambda left, picks: first_best(left, lambda i: merit([*picks, i])))

    def greedy_lm(self, relevance=HALF):
        return self.balancing(min, relevance)

    def greedy_var(self, relevance=Fraction(4, 5)):
        return self.balancing(lambda values: 1 - statistics.pvariance(values), relevance)

    def covering(self, rivals, top):
        def serves(i, u):
            return sum(x > self.r[u][i] for x in rivals(self, u, i)) < top

        def merit(i, picks):
            newly = self.votes(lambda u: serves(i, u) and not any(serves(j, u) for j in picks))
            return newly, self.mean(i)

        return self.grown(lambda left, picks: first_best(left, lambda i: merit(i, picks)))

    sp_greedy = partialmethod(covering, lambda self, u, i: map(self.r[u].get, self.items), top=3)
    ef_greedy = partialmethod(covering, lambda self, u, i: self.column(i), top=1)

    def seq_pav(self):
        def approves(u, i):
            return self.r[u][i] > self.at(0.5)

        return self.greedy(
            lambda i, picks: self.votes(
                lambda u: Fraction(approves(u, i), 1 + sum(approves(u, j) for j in picks))
            )
        )

    def sdaa(self):
        if not self.past:
            return self.average()
        sat = {u: self.share(u, self.past[-1]) for u in self.members}
        gap = max(sat.values()) - min(sat.values())
        least = [u for u in sat if sat[u] == min(sat.values())]
        return self.ranked(
            lambda i: (1 - gap) * self.mean(i) + gap * mean(self.r[u][i] for u in least)
        )

    def siaa(self, recency=Fraction(1, 5)):
        if not self.past:
            return self.average()
        sat = {u: [self.share(u, evening) for evening in self.past] for u in self.members}
        best = max(own[-1] for own in sat.values())
        say = {u: (1 - recency) * (1 - mean(s)) + recency * (best - s[-1]) for u, s in sat.items()}
        if not any(say.values()):
            return self.average()
        return self.ranked(lambda i: self.votes(lambda u: say[u] * self.r[u][i]))

    def xpo(self):
        tops = {
            i
            for own in self.r.values()
            for i in self.ranked(lambda j, own=own: (own[j], self.mean(j)))
        }

        def level(i):
            rivals = (self.column(j) for j in tops if self.column(j) != self.column(i))
            return sum(all(a >= b for a, b in zip(x, self.column(i), strict=True)) for x in rivals)

        lowest = sorted(map(level, tops))[self.k - 1]
        front = [i for i in self.items if i in tops and level(i) <= lowest]
        views = [[float(self.w[u] * self.r[u][i]) for i in front] for u in self.members]
        views.sort(key=lambda view: view[::-1])
        found = dict.fromkeys(front, 0)
        for draw in np.random.default_rng(0).dirichlet(np.ones(len(views)), 200):
            totals = draw @ views
            for i, total in zip(front, totals, strict=True):
                found[i] += total >= sorted(totals)[-self.k] - 1e-10
        return self.ranked(lambda i: (found[i], self.mean(i)), front)

    def distance(self, i, place):
        return self.votes(lambda u: abs(len(self.items) - 1 - self.points(u, i) - place))

    def least_footrule(self):
        """The least total distance of any order, over every set of items for the first places."""
        least = {frozenset(): 0}
        for place in range(len(self.items)):
            cost = {i: self.distance(i, place) for i in self.items}
            sets = map(frozenset, combinations(self.items, place + 1))
            least = {s: min(least[s - {i}] + cost[i] for i in s) for s in sets}
        return least[frozenset(self.items)]
