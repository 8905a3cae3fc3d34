"""Masthoff's (2004) worked examples, against the published figures.

Run: python examples/masthoff.py
"""

import sys

import settee

ITEMS = "ABCDEFGHIJ"
RATINGS = {
    "Peter": [10, 4, 3, 6, 10, 9, 6, 8, 10, 8],
    "Jane": [1, 9, 8, 9, 7, 9, 6, 9, 3, 8],
    "Mary": [10, 5, 2, 7, 9, 8, 5, 6, 7, 6],
}
# Each item's score, to one decimal. A dash marks an item that the rule drops.
PUBLISHED = {
    "additive": "21 18 13 22 26 26 17 23 20 22",
    "average": "7 6 4.3 7.3 8.7 8.7 5.7 7.7 6.7 7.3",
    "multiplicative": "100 180 48 378 630 648 180 432 210 384",
    "borda": "17 10 4.5 15.5 19 20.5 6 15.5 14.5 12.5",
    "copeland": "7 -6 -9 1 8 5 -6 0 3 -3",
    "approval:threshold=5": "2 1 1 3 3 3 2 3 2 3",
    "least-misery": "1 4 2 6 7 8 5 6 3 6",
    "most-pleasure": "10 9 8 9 10 9 6 9 10 8",
    "average-without-misery:threshold=4": "- 6 - 7.3 8.7 8.7 5.7 7.7 - 7.3",
}


def show(label, cells, note=""):
    print(f"{label:<35}" + "".join(f"{cell:>5}" for cell in cells) + f"  {note}".rstrip())


table = {name: dict(zip(ITEMS, row, strict=True)) for name, row in RATINGS.items()}
show("", ITEMS)
for name, row in RATINGS.items():
    show(name, row)
print()
differences = 0
for strategy, published in PUBLISHED.items():
    picks = settee.decide(table, strategy, k=len(ITEMS), scale=(1, 10))
    scores = {pick.item: f"{round(pick.score, 1):g}" for pick in picks}
    found = [scores.get(item, "-") for item in ITEMS]
    agrees = found == published.split()
    differences += not agrees
    show(strategy, found, "as published" if agrees else f"published: {published}")
print()
for strategy in ("plurality", "fairness", "most-respected:member=Jane"):
    show(strategy, settee.decide(table, strategy, k=len(ITEMS)).items, "in order")
sys.exit(differences)
