"""Every sentence of every reason is checked against the printed table, for every strategy."""

import re
from dataclasses import dataclass

import numpy as np
import pytest

import settee
from settee.strategies import LONG_TERM, STRATEGIES

SPECS = [*STRATEGIES, LONG_TERM]
NAMES = ["Ada", "Bo", "Cy"]
WHO = r"((?:Ada|Bo|Cy|both|everyone)(?:(?:, | and )(?:Ada|Bo|Cy))*)"
NUMBER, ITEM = r"(-?[\d,]+(?:\.\d+)?)", r"(i\d+)"


@dataclass
class Row:
    """One pick, read back from the text of a table that lists every candidate."""

    figures: dict  # title -> each member's printed figure
    ratings: dict  # title -> each member's rating: the figure itself, or what is in brackets
    listed: list  # the titles in the strategy's order
    place: int
    weights: np.ndarray
    slack: float  # how far rounding can move a printed figure

    def __post_init__(self):
        self.title = self.listed[self.place]
        self.own = self.figures[self.title]
        self.rated = self.ratings.get(self.title)
        earlier = self.listed[: self.place]
        self.left = np.array([own for name, own in self.figures.items() if name not in earlier])
        self.later = np.array([self.figures[name] for name in self.listed[self.place :]])

    def who(self, text):
        every = text in ("both", "everyone")
        return np.array([every or name in text for name in NAMES[: len(self.own)]])

    def near(self, text, value, terms=1):
        return abs(float(text.replace(",", "")) - value) <= self.slack * (terms + 1) + 0.005 * value

    def leads(self, merit, terms=1):
        """Whether nothing further down the list has a higher merit."""
        return merit(self.own) >= max(map(merit, self.later)) - 2 * self.slack * terms

    def mean(self, figures):
        return self.weights @ figures / len(figures)

    def is_first(self, text, joint):
        who = self.who(text)
        ties = (self.left == self.own).sum(axis=0)[who] > 1
        exact = self.slack < 0.1  # a model's figures may differ by less than is printed
        is_tie_right = ties.all() if joint else not (exact and ties.any())
        return (self.own == self.left.max(axis=0))[who].all() and is_tie_right

    def gives_way(self, text):
        who, loss = self.who(text), self.left.max(axis=0) - self.own
        return (loss[who] > 0).all() and (self.own[who] < self.own.max()).all()

    def points(self, figures):
        every = np.array(list(self.figures.values()))
        return self.weights @ ((every < figures).sum(0) + ((every == figures).sum(0) - 1) / 2)

    def net_wins(self):
        every = np.array(list(self.figures.values()))
        return np.sign((np.sign(self.own - every) @ self.weights).round(6)).sum()

    def trails(self, text):
        """A member who is said to be behind is one of several, and after the first pick only."""
        return 0 < self.who(text).sum() < len(self.own) or len(self.own) == 1

    def has_more_say(self, text, percent):
        usual = self.weights[self.who(text)].sum() / self.weights.sum()
        return self.trails(text) and round(100 * usual) < int(percent) <= 100


def only_exact(check):
    """A count of ranks cannot be redone from rounded figures."""
    return lambda row, *found: row.slack > 0.1 or check(row, *found)


def approvals(row, floor, count):
    least, most = ((row.rated > float(floor) + edge).sum() for edge in (0.006, -0.006))
    return least <= (len(row.own) if count == "everyone" else int(count.split()[0])) <= most


def firsts(row, text):
    clauses = re.findall(rf"(the|a joint|the joint) (?:first choice|best left) for {WHO}", text)
    top_ten = re.findall(rf"in the top ten for {WHO}", text)
    above = (np.array(list(row.figures.values())) > row.own).sum(axis=0)
    return (
        (clauses or top_ten)
        and ("first choice" in text) <= (row.place == 0)
        and all(row.is_first(who, "joint" in kind) for kind, who in clauses)
        and all((above[row.who(who)] < 10).all() for who in top_ten)
    )


def average(row, figure):
    return row.near(figure, row.mean(row.own))


AVERAGES = rf"(?:It averages|Its weighted average is) {NUMBER}"
# What each kind of sentence claims. None marks one that names only the rule's own bookkeeping,
# which tests/strategies holds to plain reference forms, and that quotes no figure of the table.
CLAIMS = {
    AVERAGES: average,
    rf"{AVERAGES}, and nobody rates it below {NUMBER}": lambda row, mean, floor: (
        average(row, mean) and row.rated.min() >= float(floor) and row.leads(row.mean)
    ),
    rf"{AVERAGES}, and everyone agrees": lambda row, mean: (
        average(row, mean) and not np.ptp(row.own)
    ),
    rf"{AVERAGES}, and its \w+ run from {NUMBER} to {NUMBER}": lambda row, mean, low, high: (
        average(row, mean) and (float(low), float(high)) == (row.own.min(), row.own.max())
    ),
    rf"Its (?:weighted )?\w+ add up to {NUMBER}": lambda row, total: (
        row.near(total, row.weights @ row.own, 3) and row.leads(row.mean)
    ),
    rf"Its (?:weighted )?ratings multiply to {NUMBER}": lambda row, product: np.isclose(
        float(product.replace(",", "")), np.prod(row.own**row.weights), rtol=0.01
    ),
    "Nothing left does better when everyone's figures are multiplied together": lambda row: (
        np.prod((row.own + row.slack) ** row.weights)
        >= np.prod((row.later - row.slack).clip(0) ** row.weights, axis=1).max()
    ),
    rf"Its middle \w+ is {NUMBER}": lambda row, middle: (
        row.near(middle, np.median(row.own)) and row.leads(np.median)
    ),
    rf"(?:Nobody rates it|Nobody's match is) below {NUMBER}": lambda row, low: (
        float(low) == row.own.min() and row.leads(np.min, 0)
    ),
    rf"It gets {NUMBER} from {WHO}": lambda row, high, who: (
        (row.own[row.who(who)] == float(high)).all() and row.leads(np.max, 0)
    ),
    rf"{WHO} decides, and gives it {NUMBER}": lambda row, who, figure: (
        row.own[row.who(who)] == float(figure) == row.later[:, row.who(who)].max()
    ),
    rf"It is rated above {NUMBER} by (everyone|\d of the \d)(?:, including .+)?": approvals,
    "Nobody likes anything that is left, so the average decides": lambda row: (
        row.rated.max() <= 3.006 and row.leads(row.mean)
    ),
    rf"Everyone's own order gives it {NUMBER} of {NUMBER} (?:weighted )?points": only_exact(
        lambda row, points, most: (
            np.isclose(float(points), row.points(row.own), atol=0.06)
            and int(most) == len(row.own) * (len(row.figures) - 1)
        )
    ),
    r"In one-against-one votes, it wins (\d+ more|\d+ fewer|as many) \w+ it loses": only_exact(
        lambda row, margin: (
            row.net_wins()
            == (
                0
                if margin == "as many"
                else int(margin.split()[0]) * (1 if "more" in margin else -1)
            )
        )
    ),
    rf"It wins this round with {NUMBER} of \d (?:weighted )?votes": only_exact(
        lambda row, votes: row.near(votes, row.weights @ (row.own == row.left.max(axis=0)))
    ),
    rf"It is {WHO}'s turn to choose": lambda row, who: (row.own == row.left.max(axis=0))[
        row.who(who)
    ].all(),
    rf"{WHO} (?:is|are) least satisfied so far, and nothing left is better for (?:one of )?them": (
        lambda row, who: (row.own == row.later.max(axis=0))[row.who(who)].any()
    ),
    rf"{WHO} \w+ least satisfied so far, and it is the group's best of what .+ {NUMBER} or more": (
        lambda row, who, floor: row.rated[row.who(who)].max() >= float(floor) - 0.006
    ),
    rf"{WHO} .+ so far, so (\d+)% of the say is theirs": Row.has_more_say,
    rf"{WHO} (?:\w+ least satisfied|ha\w+ had least|gave way).*, so .*say.*": (Row.trails),
    rf"The list has done least for {WHO} so far, which counts here": Row.trails,
    rf"The list shares things out, and so far it owes most to {WHO}": Row.trails,
    rf"So far the list is least likely to hold a hit for {WHO}": Row.trails,
    rf"It is the first pick that is meant for {WHO}": None,
    r"(?:Everyone has had a pick|Nobody is owed .+), so the average decides": (
        lambda row: row.leads(row.mean)
    ),
    r"Nothing left is (?:just right|near the top) for .+, so the average decides": (
        lambda row: row.leads(row.mean)
    ),
    "Nobody is behind so far": None,
    "Nothing left is likelier to be a hit": None,
    "It is good for the group, and keeps the list fair to each person": None,
    "It gives as much as it can while keeping the shares even": None,
    "Putting it here keeps the list closest to everyone's own order": None,
    r"When the say is shared out at random, it makes the list \d+% of the time": None,
    r"It ties with (\d+) others(?:, so the average decides)?": (
        lambda row, count: int(count) < len(row.figures)
    ),
    rf"It ties with {ITEM}(?:, so the average decides)?": (
        lambda row, other: other in row.figures and other != row.title
    ),
    r"(?:It|Even so, it) is (.*(?:first choice|best left|top ten) for .+)": firsts,
    rf"(?:It|Even so, it) suits {WHO} best": lambda row, who: (
        row.who(who) == (row.own == row.own.max())
    ).all(),
    r"(?:It|Even so, it) suits everyone equally": lambda row: not np.ptp(row.own),
    rf"{WHO} give way": Row.gives_way,
    rf"{WHO} gives way \({NUMBER}, against {NUMBER} for {ITEM}\)": lambda row, who, own, top, it: (
        row.gives_way(who)
        and row.own[row.who(who)] == float(own)
        and row.figures[it][row.who(who)] == float(top) == row.left[:, row.who(who)].max()
    ),
    rf"It is like {ITEM}, which {WHO} liked": None,  # tests/recommend checks these two
    rf"{WHO} (?:has|have) watched it before": None,
}


def printed(picks):
    """The figures and the bracketed ratings in each row of the text table, by title."""
    figures, ratings = {}, {}
    for line in picks.table().splitlines():
        if row := re.match(r" *\d+  (i\d+) +(.+)", line):
            cells = re.findall(r"~?(-?[\d.,]+(?:e[-+]\d+)?)(?: \(([-\d.]+)\))?", row[2])
            cells = cells[-len(picks.members) :]
            figures[row[1]] = np.array([float(figure) for figure, _ in cells])
            ratings[row[1]] = np.array([float(rating or figure) for figure, rating in cells])
    return figures, ratings


def check(picks, candidates, weights, slack):
    figures, ratings = printed(picks)
    figures = printed(picks.instead(candidates))[0] | figures
    weights = np.array([weights.get(name, 1.0) for name in picks.members])
    for place, pick in enumerate(picks):
        row = Row(figures, ratings, picks.titles, place, weights / weights.mean(), slack)
        for sentence in re.split(r"\. (?=[A-Z])", pick.reason.removesuffix(".")):
            found = [
                (claim, m) for text, claim in CLAIMS.items() if (m := re.fullmatch(text, sentence))
            ]
            assert found, f"No check knows this sentence: {sentence}"
            claim, match = found[0]
            assert claim is None or claim(row, *match.groups()), f"{sentence}\n{picks}"


@pytest.mark.parametrize("spec", SPECS)
def test_sentences_about_known_ratings_are_true(spec):
    rng = np.random.default_rng(0)
    for trial in range(12):
        names, items = NAMES[: 2 + trial % 2], [f"i{n}" for n in range(rng.integers(3, 8))]
        table = {name: {item: int(rng.integers(1, 6)) for item in items} for name in names}
        weights = {"Ada": 2} if trial % 3 == 2 else {}
        past = [items[:1]] if trial % 4 > 1 else None
        picks = settee.decide(table, spec, scale=(1, 5), weights=weights, past=past)
        check(picks, items[bool(past) :], weights, slack=0.01)


@pytest.fixture(scope="module", params=["auto", "user-knn"])
def rec(request, films):
    rows = films.table("ratings")
    rows = rows.with_columns(
        rows["person"].replace(["1", "2", "3"], NAMES), item="i" + rows["item"]
    )
    return settee.fit(settee.read(ratings=rows), model=request.param)


@pytest.mark.parametrize("spec", SPECS)
def test_sentences_about_a_models_matches_are_true(rec, spec):
    for names, count, k, past in (NAMES, 60, 5, None), (NAMES[:2], 8, None, [["i7"]]):
        candidates = rec.recommend(names, count, exclude="i7").items
        picks = rec.recommend(names, k, strategy=spec, among=candidates, past=past)
        check(picks, candidates, {}, slack=0.5)


@pytest.mark.parametrize("model", ["auto", "ease", "biased-mf"])
@pytest.mark.parametrize(("spec", "merit"), [("average", np.mean), ("least-misery", np.min)])
def test_the_order_follows_from_the_matches(fit_films, model, spec, merit):
    picks = fit_films(model).recommend(["1", "2", "3"], None, strategy=spec)
    matches = np.array(list(picks.match.values()))
    assert matches.min() >= 0
    assert matches.max() <= 100
    assert (np.diff(merit(matches, axis=0)) <= 1e-3).all()


def test_a_tie_is_called_a_tie():
    table = {"Ada": {"A": 5, "B": 3, "C": 1}, "Bo": {"A": 3, "B": 5, "C": 1}}
    first, second, third = settee.decide(table)
    assert ("It ties with B." in first.reason, "It ties with A." in second.reason) == (True, True)
    assert "ties" not in third.reason
    assert "It ties with B." in settee.decide(table, k=1)[0].reason


def test_a_member_with_few_ratings_has_guesses(rec):
    picks = rec.recommend(["Ada"], 2, guests={"Kit": {"i7": 5}})
    assert [pick.estimated for pick in picks] == [["Kit"], ["Kit"]]
    assert picks.table().count("~") == 3  # both figures, and the legend
