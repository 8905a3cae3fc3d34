"""A small neural group model, after AGREE (Cao et al. 2018), against Settee's own.

Run: python examples/attentive_groups.py [DATA]

It needs `pip install torch`. DATA needs groups and their history, as the Mafengwo folder has.
With no DATA it runs on a simulated TV panel.
"""

import sys
from dataclasses import dataclass

import torch
from torch import nn

import settee
from settee.datasets.simulation import simulate
from settee.testing import check_model


class Network(nn.Module):
    """A group's vector is its own embedding plus an attention-weighted mean of its members'."""

    def __init__(self, data, factors):
        super().__init__()
        # Row 0 is all zeros, for a guest, an unlisted group or padding: hence each `+ 1`.
        self.people = nn.Embedding(len(data.people) + 1, factors, padding_idx=0)
        self.groups = nn.Embedding(len(data.groups) + 1, factors, padding_idx=0)
        for table in (self.people, self.groups):
            table.weight.data *= 0.1
        self.attention = nn.Sequential(nn.Linear(factors, 16), nn.Tanh(), nn.Linear(16, 1))
        self.items = nn.Linear(factors, len(data.items))
        self.numbers = data.groups.numbers

    def forward(self, groups, members):
        vectors = self.people(members + 1)
        say = self.attention(vectors).masked_fill(members[..., None] < 0, -1e9).softmax(dim=1)
        return self.items(self.groups(groups + 1) + (say * vectors).sum(dim=1))

    @torch.no_grad()
    def score_groups(self, groups, items):
        """The one method that Settee calls."""
        numbers = torch.tensor([self.numbers.get(name, -1) for name in groups.ids])
        return self(numbers, torch.tensor(groups.members).long()).numpy()[:, items]


@dataclass(frozen=True)
class AttentiveGroups:
    factors: int = 32
    steps: int = 300
    name = "attentive"

    def fit(self, data, seed):
        torch.manual_seed(seed)
        network = Network(data, self.factors)
        optimiser = torch.optim.AdamW(network.parameters(), 0.02, weight_decay=0.1)
        members = [torch.tensor(data.membership[g]).long() for g in range(len(data.groups))]
        members = nn.utils.rnn.pad_sequence(members, batch_first=True, padding_value=-1)

        def draw(rows):
            batch = rows.take(torch.randint(len(rows), (512,)).numpy())
            return torch.tensor(batch.who).long(), torch.tensor(batch.item).long()

        for _ in range(self.steps):  # a softmax over the catalogue, for groups and for people
            (groups, chosen), (people, rated) = draw(data.history), draw(data.ratings)
            alone = network(torch.full_like(people, -1), people[:, None])
            loss = nn.functional.cross_entropy(network(groups, members[groups]), chosen)
            loss += nn.functional.cross_entropy(alone, rated)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        return network


if __name__ == "__main__":
    data = settee.read(*sys.argv[1:] or [simulate(homes=50, days=30)])
    check_model(AttentiveGroups(steps=5), data)
    protocol = "tv" if "guide" in data.frames else "choice"
    print(settee.evaluate(data, protocol, models=[AttentiveGroups(), "group-gf", "auto"]))
